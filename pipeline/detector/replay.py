"""Runs labelled history through a detector, learning each label when it would have arrived."""

from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

import numpy as np

from pipeline.detector.detector import Detector, Scored
from pipeline.intake.batches import NO_LABEL, Events, Rows
from scoring import cases as case_columns
from scoring import engine, ragged
from scoring.building import short_hash
from scoring.cases import IMPORTED, LIVE, NOT_FORCED, Cases
from scoring.lessons import COMPLETE, LESSON, TRAINED
from scoring.ragged import Array, Ragged

_FEW_PARTS: Final = 12
_LESSONS_A_TURN: Final = 16_384


class Taught(NamedTuple):
    """Lessons, each with the row of its case."""

    cases: Cases
    lessons: Array


class Prepared(NamedTuple):
    """What can be worked out of a batch before those ahead of it are scored."""

    rows: Rows
    clock: Array
    own: Taught  # with the lessons that fall due within the batch
    later: Array
    forgotten: Array | None


class Round(NamedTuple):
    """A batch laid out for the kernel: the earlier cases whose labels fall due, then its own."""

    events: Events
    cases: Cases
    due: Array  # lessons, in the order to learn them
    later: Array  # lessons on its own cases, whose labels come after its last event
    forgotten: Array | None

    @property
    def first(self) -> int:
        return len(self.cases.facts) - len(self.events)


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
        batch = self.lay_out(self.prepare(rows))
        return self.play(batch, when_scored), Taught(batch.cases, batch.due)

    def prepare(self, rows: Rows) -> Prepared:
        new, forgotten = self.detector.cases_of(rows.events, self._origin)
        lessons = self._lessons(rows, forgotten)
        clock = self._advance(rows.events.times)
        at_once = np.isnan(rows.labelled_at[lessons["case"]]) & (self.delay == 0)
        arrival = np.where(at_once, 0, np.searchsorted(clock, lessons["time"]))
        lessons["due"] = np.maximum(lessons["case"] + 1, arrival)
        later = arrival == len(clock)
        own = Taught(new, lessons.compress(~later))
        return Prepared(rows, clock, own, _by_time(lessons.compress(later)), forgotten)

    def lay_out(self, prepared: Prepared) -> Round:
        """The round must be played before the next is laid out."""
        rows, clock, own, later, forgotten = prepared
        earlier = self._take_pending(clock[-1] if len(clock) else -np.inf)
        for _, waited in earlier:
            waited["due"] = np.searchsorted(clock, waited["time"])
        cases, now = _joined([*earlier, own])
        now["due"] += len(cases.facts) - len(rows.events)
        now = _sorted(now, np.lexsort((now["time"], now["due"])))
        return Round(rows.events, cases, now, later, forgotten)

    def play(self, batch: Round, when_scored: Callable[[Scored], None] | None = None) -> Scored:
        events, cases, due, later, forgotten = batch
        before_last = due["due"].searchsorted(len(cases.facts))
        undo = self.detector.weigh(cases, batch.first, due[:before_last])
        new = _between(cases, batch.first, len(cases.facts))
        scored = self.detector.conclude(events, new, forgotten, undo)
        if when_scored:
            when_scored(scored)
        if before_last < len(due):
            self.detector.learn(cases, due[before_last:])
        if len(later):
            self._hold(_compact(new, later))
        return scored

    def finish(self) -> Iterator[Taught]:
        """Learn the labels that arrive after the last event, some at each turn."""
        while self.pending:
            cases, lessons = self.pending.pop(0)
            for start in range(0, len(lessons), _LESSONS_A_TURN):
                taught = _compact(cases, lessons[start : start + _LESSONS_A_TURN])
                self.detector.learn(*taught)
                yield taught

    def _hold(self, waiting: Taught) -> None:
        """Each batch visits every pending part, so past a few, parts of like size are merged."""
        pending = self.pending
        while len(pending) >= _FEW_PARTS and len(pending[-1].lessons) <= 2 * len(waiting.lessons):
            cases, lessons = _joined([_compact(*pending.pop()), waiting])
            waiting = Taught(cases, _by_time(lessons))
        pending.append(waiting)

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


def second_opinion(plain: Detector, played: Round) -> Array:
    """The facts of a round's events under a plain model, which shares the readings of history."""
    cases = played.cases._replace(facts=_copy(played.cases.facts))
    new = _between(cases, played.first, len(cases.facts))
    new.facts["adjustment"], new.facts["forced"] = 0, NOT_FORCED
    engine.replay(plain.model, cases, played.first, _copy(played.due), None)
    plain.decide(played.events, new)
    return new.facts


def _copy(records: Array) -> Array:
    """`copy` goes field by field, and is several times slower."""
    return records.view(np.uint8).copy().view(records.dtype)


def _by_time(lessons: Array) -> Array:
    return _sorted(lessons, lessons["time"].argsort(kind="stable"))


def _sorted(lessons: Array, order: Array) -> Array:
    return lessons if (order[1:] > order[:-1]).all() else lessons.take(order)


def _compact(cases: Cases, lessons: Array) -> Taught:
    """The lessons with few cases besides their own. A dense run of cases needs no copy."""
    own, rows = _copy(lessons), lessons["case"].copy()
    start, stop = rows.min(), rows.max() + 1
    if stop - start > 2 * len(rows):
        own["case"] = np.arange(len(rows))
        return Taught(case_columns.take(cases, rows), own)
    own["case"] -= start
    return Taught(_between(cases, start, stop), own)


def _between(cases: Cases, start: int, stop: int) -> Cases:
    columns = (
        Ragged(data[offsets[start] : offsets[stop]], offsets[start : stop + 1] - offsets[start])
        for data, offsets in cases[1:]
    )
    return Cases(cases.facts[start:stop], *columns)


def _joined(parts: list[Taught]) -> Taught:
    if len(parts) == 1:
        return parts[0]
    first = 0
    for cases, lessons in parts:
        lessons["case"] += first
        first += len(cases.facts)
    lessons = np.concatenate([part.lessons.view(np.uint8) for part in parts]).view(LESSON)
    return Taught(case_columns.concatenate([part.cases for part in parts]), lessons)
