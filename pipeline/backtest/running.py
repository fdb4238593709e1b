"""Runs the rows through a detector and through plain naive Bayes, side by side."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Final, NamedTuple

import msgspec
import numpy as np

from pipeline.detector.detector import Detector, Scored
from pipeline.detector.replay import Replay
from pipeline.intake.batches import Rows
from pipeline.settings.detector import DetectorSettings
from scoring.cases import log_odds
from scoring.ragged import Array

KEY: Final = 0x9E3779B97F4A7C15  # fixed, so that every run gives the same scores
_BATCHES_AHEAD: Final = 4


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


class Lane:
    """One model on a thread of its own. Kernels release the interpreter, so reading goes on."""

    def __init__(self, replay: Replay, on_scored: Callable[[Scored], None] | None = None) -> None:
        self._replay, self._on_scored = replay, on_scored
        self.thread = ThreadPoolExecutor(1)
        self._started: deque[Future[None]] = deque()
        self._parts = [Scores(np.zeros(0), np.zeros(0, np.uint8))]
        self._count = 0
        self.rule_hits: dict[str, list[Array]] = {}

    def feed(self, rows: Rows) -> None:
        self._started.append(self.thread.submit(self._step, rows))
        if len(self._started) > _BATCHES_AHEAD:
            self._started.popleft().result()

    def scores(self) -> Scores:
        for step in self._started:
            step.result()
        return Scores(*map(np.concatenate, zip(*self._parts, strict=True)))

    def _step(self, rows: Rows) -> None:
        scored, _ = self._replay.step(rows)
        facts = scored.cases.facts
        self._parts.append(Scores(log_odds(facts), facts["decision"].copy()))
        for rule in scored.adjustments:
            hits = self._count + np.flatnonzero(rule.applies)
            self.rule_hits.setdefault(rule.name, []).append(hits)
        self._count += len(facts)
        if self._on_scored:
            self._on_scored(scored)


def run(
    batches: Iterable[Rows],
    ours: Replay,
    plain: Replay | None,
    on_scored: Callable[[Scored], None] | None = None,
) -> Run:
    lanes = [Lane(ours, on_scored), *([Lane(plain)] if plain else [])]
    told = [(np.zeros(0, np.int8), np.zeros(0), np.zeros(0), np.zeros(0, bool))]
    try:
        for rows in batches:
            for lane in lanes:
                lane.feed(rows)
            times, amounts = rows.events.times.copy(), rows.events.amounts.copy()
            told.append((rows.labels, times, amounts, ~np.isnan(rows.labelled_at)))
        scores = [lane.scores() for lane in lanes]
    finally:
        for lane in lanes:
            lane.thread.shutdown(cancel_futures=True)
    labels, times, amounts, dated = map(np.concatenate, zip(*told, strict=True))
    hits = {name: np.concatenate(parts) for name, parts in lanes[0].rule_hits.items()}
    return Run(labels, times, amounts, dated, scores[0], scores[1] if plain else None, hits)


def new_replay(name: str, settings: DetectorSettings, delay: float, plain: bool = False) -> Replay:
    if plain:
        settings = msgspec.structs.replace(settings, model="plain")
    return Replay(Detector(name, settings, KEY), delay)
