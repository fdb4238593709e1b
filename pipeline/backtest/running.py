"""Runs the rows through a detector and through plain naive Bayes, side by side."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Final, NamedTuple

import msgspec
import numpy as np

from pipeline.detector.detector import Detector, Scored
from pipeline.detector.replay import Replay, Round, second_opinion
from pipeline.intake.batches import Rows
from pipeline.settings.detector import DetectorSettings
from scoring.cases import log_odds
from scoring.ragged import Array

KEY: Final = 0x9E3779B97F4A7C15  # fixed, so that every run gives the same scores


class Scores(NamedTuple):
    log_odds: Array
    decisions: Array


class Run(NamedTuple):
    """A few numbers for each row, in the order of the replay."""

    labels: Array
    times: Array
    amounts: Array
    label_dated: Array  # whether the file says when the label came
    scores: Scores
    plain: Scores | None
    rule_hits: dict[str, Array]


class _Tally:
    """Keeps what each played round adds to the run."""

    def __init__(self, plain: Detector | None, on_scored: Callable[[Scored], None]) -> None:
        self._plain, self._on_scored, self._count = plain, on_scored, 0
        self._told = [(np.zeros(0, np.int8), np.zeros(0), np.zeros(0), np.zeros(0, bool))]
        nothing = Scores(np.zeros(0), np.zeros(0, np.uint8))
        self._scores, self._plain_scores = [nothing], [nothing]
        self._rule_hits: dict[str, list[Array]] = {}

    def add(self, rows: Rows, played: Round, scored: Scored) -> None:
        if self._plain:
            self._plain_scores.append(_scores_of(second_opinion(self._plain, played)))
        self._scores.append(_scores_of(scored.cases.facts))
        times, amounts = rows.events.times.copy(), rows.events.amounts.copy()
        self._told.append((rows.labels, times, amounts, ~np.isnan(rows.labelled_at)))
        for rule in scored.adjustments:
            hits = self._count + np.flatnonzero(rule.applies)
            self._rule_hits.setdefault(rule.name, []).append(hits)
        self._count += len(times)
        self._on_scored(scored)

    def run(self) -> Run:
        labels, times, amounts, dated = _columns(self._told)
        plain = Scores(*_columns(self._plain_scores)) if self._plain else None
        hits = {name: np.concatenate(parts) for name, parts in self._rule_hits.items()}
        return Run(labels, times, amounts, dated, Scores(*_columns(self._scores)), plain, hits)


def run(
    batches: Iterable[Rows],
    ours: Replay,
    plain: Detector | None,
    on_scored: Callable[[Scored], None],
) -> Run:
    """While the kernel plays a round, a second thread reads ahead and tallies the round before.

    Reading holds the interpreter, so it is started just as the kernel is about to release it.
    """
    tally, unread = _Tally(plain, on_scored), map(ours.prepare, batches)
    with ThreadPoolExecutor(1) as beside:
        prepared, played, tallied = next(unread, None), None, None
        while prepared is not None:
            batch = ours.lay_out(prepared)
            ahead = beside.submit(next, unread, None)
            if tallied:
                tallied.result()
            tallied = beside.submit(tally.add, *played) if played else None
            played = prepared.rows, batch, ours.play(batch)
            prepared = ahead.result()
    if tallied:
        tallied.result()
    if played:
        tally.add(*played)
    return tally.run()


def new_detector(name: str, settings: DetectorSettings, plain: bool = False) -> Detector:
    return Detector(
        name, msgspec.structs.replace(settings, model="plain") if plain else settings, KEY
    )


def _scores_of(facts: Array) -> Scores:
    return Scores(log_odds(facts), facts["decision"].copy())


def _columns(parts: Iterable[tuple[Array, ...]]) -> list[Array]:
    return [np.concatenate(column) for column in zip(*parts, strict=True)]
