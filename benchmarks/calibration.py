"""Are probabilities, metrics and decisions true, whichever way the labels come?

python -m benchmarks.calibration [--runs 8] [--data ../shared/data]
"""

import math
from pathlib import Path
from typing import Final

import click
import numpy as np
from msgspec.structs import replace

from benchmarks.labelling import worlds
from benchmarks.labelling.habits import HABITS
from benchmarks.labelling.scorecard import Scorecard, measure
from benchmarks.labelling.worlds import Day, World
from benchmarks.report import show
from pipeline.detector.detector import Detector
from pipeline.detector.replay import Replay
from pipeline.settings.detector import DetectorSettings
from scoring.cases import ALLOW, log_odds
from scoring.days import DAY
from scoring.outcomes.quality import quality

DAILY_EVENTS: Final = {0.002: 4800, 0.02: 1200, 0.2: 1200}  # by base rate
DAYS, IMPORTED, WINDOW = 150, 4000, 30
WAVE: Final = 20_000  # events
# The configured base rate is the default 10%, so it is wrong in every run.
MESSAGES: Final = DetectorSettings(false_alarm_cost=1, quality_days=WINDOW, entity_capacity=1 << 14)
PAYMENTS: Final = replace(MESSAGES, base_rate=0.005, miss_cost=4, entity_capacity=1 << 16)
JULY: Final = 1530403200  # where handbook's figures start

Table = dict[str, dict[str, float]]


def compare_habits(name: str, runs: list[World], settings: DetectorSettings) -> Scorecard:
    scores: Table = {}
    metrics: Table = {}
    overall = Scorecard()
    for title, habit in HABITS.items():
        card = measure(enumerate(runs), settings, habit, corrected=True)
        naive = measure(enumerate(runs[:2]), settings, habit, corrected=False)
        overall.merge(card)
        figures = ("mean probability", "claimed precision", "true precision", "log loss")
        scores[title] = {figure: card[figure] for figure in figures}
        scores[title] |= {f"uncorrected {figure}": naive[figure] for figure in figures}
        if not math.isnan(card["npv error"]) or not math.isnan(card["precision error"]):
            figures = ("precision error", "recall shown", "recall error", "coverage")
            metrics[title] = {figure: card[figure] for figure in figures}
            metrics[title] |= {key: card[key] for key in ("true recall", "recall on labels")}
    show(f"{name}: scores", scores)
    show(f"{name}: metrics", metrics)
    return overall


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
@click.option("--runs", default=8, help="Seeds for each row of made-up messages.")
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Has handbook.jsonl.gz.")
def main(runs: int, data: Path | None) -> None:
    overall = Scorecard()
    for rate, daily in DAILY_EVENTS.items():
        streams = [worlds.message_world(seed, rate, DAYS, daily, IMPORTED) for seed in range(runs)]
        overall.merge(compare_habits(f"{rate:.1%}", streams, MESSAGES))
    waves: Table = {}
    for before in (0.002, 0.02):
        for labelled in (IMPORTED, 10 * IMPORTED):
            ratios = [wave(seed, before, labelled) for seed in range(runs)]
            row = {"lowest": min(ratios), "mean": float(np.mean(ratios)), "highest": max(ratios)}
            waves[f"{before:.1%} to {10 * before:.0%}, {labelled:,} labels"] = row
    show("wave: estimate ÷ truth", waves)
    if data:
        days = list(worlds.days_of(data / "handbook.jsonl.gz"))
        streams = [worlds.file_world(seed, days, WINDOW) for seed in range(3)]
        overall.merge(compare_habits("handbook", streams, PAYMENTS))
        show("false alarm cost", {str(cost): costs(days, cost, JULY) for cost in (2, 10, 50)})
    click.echo(f"90% intervals covered the truth {overall['coverage']:.1%} of the time.")


if __name__ == "__main__":
    main()
