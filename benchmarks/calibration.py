"""Are probabilities, metrics and decisions true, whichever way the labels come?

python -m benchmarks.calibration [--data ../shared/data] [PART ...]
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Final

import click
import numpy as np
from msgspec.structs import replace

from benchmarks.labelling import worlds
from benchmarks.labelling.habits import HABITS
from benchmarks.labelling.scorecard import measure
from benchmarks.labelling.worlds import Day, World
from benchmarks.report import show
from pipeline.detector.detector import Detector
from pipeline.detector.replay import Replay
from pipeline.settings.detector import DetectorSettings
from scoring.cases import ALLOW, log_odds
from scoring.days import DAY
from scoring.outcomes.quality import quality

DAYS, IMPORTED, WINDOW = 150, 4000, 30
STREAMS: Final = {
    name: partial(
        worlds.message_world,
        base_rate=rate,
        days=DAYS,
        daily=daily,
        imported=IMPORTED,
        dialect=dialect,
    )
    for name, rate, daily, dialect in (
        ("0.2%", 0.002, 4800, worlds.TERSE),
        ("2%", 0.02, 1200, worlds.TERSE),
        ("20%", 0.2, 1200, worlds.TERSE),
        ("wordy", 0.005, 2400, worlds.WORDY),
    )
}
PARTS: Final = (*STREAMS, "handbook", "wave", "costs")
# A run has only four windows, so telling 85% coverage from 90% takes many more runs.
MORE_FOR_COVERAGE: Final = 4
WAVE: Final = 20_000  # events
# The configured base rate is the default 10%, so it is wrong in every run.
MESSAGES: Final = DetectorSettings(false_alarm_cost=1, quality_days=WINDOW, entity_capacity=1 << 14)
PAYMENTS: Final = replace(MESSAGES, base_rate=0.005, miss_cost=4, entity_capacity=1 << 16)
JULY: Final = 1530403200  # where handbook's figures start

Table = dict[str, dict[str, float]]


def compare_habits(
    name: str, world_of: Callable[[int], World], settings: DetectorSettings, runs: int
) -> None:
    scores: Table = {}
    metrics: Table = {}
    for title, habit in HABITS.items():
        seeds = range(runs * (MORE_FOR_COVERAGE if habit.estimates else 1))
        card = measure(((seed, world_of(seed)) for seed in seeds), settings, habit, corrected=True)
        naive = measure([(0, world_of(0))], settings, habit, corrected=False)
        figures = ("mean probability", "claimed precision", "true precision", "log loss")
        scores[title] = {figure: card[figure] for figure in (*figures, "true recall")}
        scores[title] |= {f"uncorrected {figure}": naive[figure] for figure in figures}
        if habit.estimates:
            figures = ("precision error", "recall shown", "recall error", "coverage")
            metrics[title] = {figure: card[figure] for figure in (*figures, "recall on labels")}
    show(f"{name}: scores", scores)
    show(f"{name}: metrics", metrics)


def compare_waves(runs: int) -> None:
    waves: Table = {}
    for before in (0.002, 0.02):
        for labelled in (IMPORTED, 10 * IMPORTED):
            ratios = [wave(seed, before, labelled) for seed in range(runs)]
            row = {"lowest": min(ratios), "mean": float(np.mean(ratios)), "highest": max(ratios)}
            waves[f"{before:.1%} to {10 * before:.0%}, {labelled:,} labels"] = row
    show("wave: estimate ÷ truth", waves)


def wave(seed: int, before: float, labelled: int) -> float:
    """The estimated base rate over the true one, after a tenfold jump that no label reaches."""
    random = np.random.default_rng(seed)
    detector = Detector("wave", MESSAGES, key=seed + 1)
    history = worlds.messages(random, labelled, 0.5, worlds.START)
    Replay(detector, training=True).step(worlds.rows_of(*history))
    for day, rate in enumerate((before, before, 10 * before), start=1):
        detector.score(worlds.messages(random, WAVE, rate, worlds.START + day * DAY).events)
    return quality(detector.model).base_rate / (10 * before)


def costs(days: list[Day], false_alarm_cost: float, since: float) -> dict[str, float]:
    """A miss costs its amount. The fixed threshold is chosen knowing every label."""
    settings = replace(PAYMENTS, miss_cost=0, miss_cost_share=1, false_alarm_cost=false_alarm_cost)
    replay = Replay(Detector("costs", settings, key=1), delay=7 * DAY)
    facts = np.concatenate([replay.step(worlds.rows_of(*day))[0].cases.facts for day in days])
    judged = facts["time"] >= since
    facts, bad = facts[judged], np.concatenate([day.truth for day in days])[judged] > 0
    nothing = facts["amount"][bad].sum()
    of_blocking = np.where(bad, -facts["amount"], false_alarm_cost)
    return {
        "doing_nothing": nothing,
        "best_fixed_threshold": nothing + of_blocking[np.argsort(-log_odds(facts))].cumsum().min(),
        "by_amount": nothing + of_blocking[facts["decision"] != ALLOW].sum(),
    }


@click.command(help=__doc__)
@click.option("--runs", default=8, help="Seeds for each row. Handbook takes half as many.")
@click.option("--data", type=Path, default="../shared/data", help="For handbook and costs.")
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(runs: int, data: Path, parts: tuple[str, ...]) -> None:
    for part in parts or PARTS:
        if part in STREAMS:
            compare_habits(part, STREAMS[part], MESSAGES, runs)
        elif part == "wave":
            compare_waves(runs)
        else:
            days = list(worlds.days_of(data / "handbook.jsonl.gz"))
            if part == "handbook":
                world_of = partial(worlds.file_world, days=days, imported_days=WINDOW)
                compare_habits(part, world_of, PAYMENTS, (runs + 1) // 2)
            else:
                by_cost = {str(cost): costs(days, cost, JULY) for cost in (2, 10, 50)}
                show("false alarm cost", by_cost)


if __name__ == "__main__":
    main()
