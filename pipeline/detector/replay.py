"""Runs labelled history through a detector, learning each label when it would have arrived."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pipeline.detector.detector import Detector, Scored
from pipeline.intake.batches import NO_LABEL, Rows
from scoring import cases as case_columns
from scoring import ragged
from scoring.building import short_hash
from scoring.cases import IMPORTED, LIVE, Cases
from scoring.lessons import COMPLETE, LESSON, TRAINED
from scoring.ragged import Array, Ragged


class Taught(NamedTuple):
    """Lessons, each with the row of its case."""

    cases: Cases
    lessons: Array


class Replay:
    """A backtest's labels are complete and its events live. Training's are neither."""

    def __init__(self, detector: Detector, delay: float = 0.0, *, training: bool = False) -> None:
        self.detector, self.delay = detector, delay
        self._origin, self._channel = (IMPORTED, TRAINED) if training else (LIVE, COMPLETE)
        self._source = short_hash(detector.model.key, "import")
        self._clock = -np.inf
        self.pending: list[Taught] = []  # each in the order of its lessons' times

    def step(
        self, rows: Rows, when_scored: Callable[[Scored], None] | None = None
    ) -> tuple[Scored, Taught]:
        """Score the next rows. Also returns what was learnt on the way.

        `when_scored` is called while the model is still the one that scored the last row.
        """
        new, forgotten = self.detector.cases_of(rows.events, self._origin)
        lessons = self._lessons(rows, forgotten)
        clock = self._advance(rows.events.times)
        at_once = np.isnan(rows.labelled_at[lessons["case"]]) & (self.delay == 0)
        arrival = np.where(at_once, 0, np.searchsorted(clock, lessons["time"]))
        lessons["due"] = np.maximum(lessons["case"] + 1, arrival)
        later = arrival == len(clock)

        earlier = self._take_pending(clock[-1] if len(clock) else -np.inf)
        for _, waited in earlier:
            waited["due"] = np.searchsorted(clock, waited["time"])
        cases, now = _joined([*earlier, Taught(new, lessons.compress(~later))])
        first = len(cases.facts) - len(new.facts)
        now["due"] += first
        now = now.take(np.lexsort((now["time"], now["due"])))
        before_last = now["due"].searchsorted(len(cases.facts))
        undo = self.detector.weigh(cases, first, now[:before_last])

        # The kernel wrote to the joined copy.
        new = new._replace(
            facts=cases.facts[first:],
            mentions=new.mentions._replace(
                data=cases.mentions.data[cases.mentions.offsets[first] :]
            ),
        )
        scored = Scored(rows.events, new, self.detector.decide(rows.events, new), forgotten, undo)
        if when_scored:
            when_scored(scored)
        if before_last < len(now):
            self.detector.learn(cases, now[before_last:])
        if later.any():
            waiting = lessons.compress(later)
            self.pending.append(_compact(new, waiting.take(waiting["time"].argsort(kind="stable"))))
        return scored, Taught(cases, now)

    def finish(self) -> list[Taught]:
        """Learn the labels that arrive after the last event."""
        remaining, self.pending = self.pending, []
        for cases, lessons in remaining:
            self.detector.learn(cases, lessons)
        return remaining

    def _lessons(self, rows: Rows, forgotten: Array | None) -> Array:
        known = rows.labels != NO_LABEL
        labelled = np.flatnonzero(known if forgotten is None else known & ~forgotten)
        lessons = np.zeros(len(labelled), LESSON)
        lessons["case"], lessons["label"] = labelled, rows.labels[labelled]
        stated, delayed = rows.labelled_at[labelled], rows.events.times[labelled] + self.delay
        lessons["time"] = np.where(np.isnan(stated), delayed, stated)
        lessons["source"], lessons["channel"] = self._source, self._channel
        if len(rows.kinds.data):
            kinds = ragged.to_strings(ragged.take(rows.kinds, labelled))
            lessons["kind"] = [self.detector.kind_of(kind) for kind in kinds]
        return lessons

    def _advance(self, times: Array) -> Array:
        """The clock at each event. It takes two events to move it, so one wild date does not."""
        confirmed = np.maximum.accumulate(np.append(self._clock, np.minimum(times[:-1], times[1:])))
        self._clock = confirmed[-1]
        return np.append(confirmed[1:], np.maximum(times[-1:], self._clock))

    def _take_pending(self, until: float) -> list[Taught]:
        due, kept = [], []
        for cases, lessons in self.pending:
            count = np.searchsorted(lessons["time"], until, side="right")
            if count:
                due.append(_compact(cases, lessons[:count]))
            if count < len(lessons):
                kept.append(Taught(cases, lessons[count:]))
        self.pending = kept
        return due


def _compact(cases: Cases, lessons: Array) -> Taught:
    """The lessons with few cases besides their own. A dense run of cases needs no copy."""
    places, rows = np.arange(len(lessons)), lessons["case"].copy()
    own = lessons.take(places)  # `copy` goes field by field, and is several times slower
    start, stop = rows.min(), rows.max() + 1
    if stop - start > 2 * len(rows):
        own["case"] = places
        return Taught(case_columns.take(cases, rows), own)
    own["case"] -= start
    columns = (
        Ragged(data[offsets[start] : offsets[stop]], offsets[start : stop + 1] - offsets[start])
        for data, offsets in cases[1:]
    )
    return Taught(Cases(cases.facts[start:stop], *columns), own)


def _joined(parts: list[Taught]) -> Taught:
    if len(parts) == 1:
        return parts[0]
    first = 0
    for cases, lessons in parts:
        lessons["case"] += first
        first += len(cases.facts)
    lessons = np.concatenate([part.lessons.view(np.uint8) for part in parts]).view(LESSON)
    return Taught(case_columns.concatenate([part.cases for part in parts]), lessons)
