"""Drives a detector through a world, a day at a time, with the labels that a habit gives it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks.labelling.habits import Habit
from benchmarks.labelling.worlds import Day, World
from pipeline.detector.detector import Detector
from pipeline.detector.replay import Replay, Taught
from pipeline.settings.detector import DetectorSettings
from scoring import cases as case_columns
from scoring import engine
from scoring.cases import IMPORTED, Cases
from scoring.days import DAY
from scoring.lessons import ASSUMED, LESSON, TRAINED
from scoring.ragged import Array
from scoring.text.model import text_receipts


class Simulation:
    """With `corrected` off, all labels are learnt alike, and their share is the base rate."""

    def __init__(
        self, settings: DetectorSettings, habit: Habit, seed: int, corrected: bool = True
    ) -> None:
        settings = replace(settings, assume_legit_after=habit.assume_legit_after)
        self.detector = Detector("simulated", settings, key=seed + 1)
        self._habit, self._corrected = habit, corrected
        self._random = np.random.default_rng([seed, 1])
        self._due: defaultdict[int, list[Taught]] = defaultdict(list)
        self._record: list[Record] = []
        self._ledger: dict[int, np.void] = {}

    def run(self, world: World) -> Iterator[int]:
        """Yields the number of each day of the stream when it is over."""
        if self._habit.imports:
            self._train_on(world)
        else:
            self._learn_nothing_from(world)
        first = today = _day_of(world.days[0])
        for day in world.days:
            while today < _day_of(day):
                self._learn(self._due.pop(today, []))
                yield today - first
                today += 1
            self._score(day)
        self._learn(self._due.pop(today, []))
        yield today - first

    def record(self) -> "Record":
        return Record(*map(np.concatenate, zip(*self._record, strict=True)))

    def _train_on(self, world: World) -> None:
        training = Replay(self.detector, training=True)
        for rows in world.history:
            training.delay = self._habit.usual_delay * DAY if rows.timed else 0.0
            training.step(rows)
        list(training.finish())

    def _learn_nothing_from(self, world: World) -> None:
        for rows in world.history:
            self.detector.score(rows.events, IMPORTED)

    def _score(self, day: Day) -> None:
        model = self.detector.model
        if not self._corrected:
            good, bad = model.learnt.labels.counts[:2] + 1
            policy = model.policy._replace(base_rate=bad / (good + bad), track_base_rate=False)
            self.detector.model = model._replace(policy=policy)
        cases = self.detector.score(day.events).cases
        labelled = np.zeros(len(day.truth), np.bool_)
        for chosen, days_late, source, channel in self._habit.label(
            self._random, cases.facts, day.truth
        ):
            lessons = np.zeros(len(day.truth), LESSON)
            lessons["label"], lessons["source"], lessons["channel"] = day.truth, source, channel
            lessons["time"] = day.events.times + days_late * DAY
            self._post(cases, lessons, np.flatnonzero(chosen & (~labelled | (channel == ASSUMED))))
            labelled |= chosen
        self._record.append(Record(cases.facts, day.truth, labelled))

    def _post(self, cases: Cases, lessons: Array, rows: Array) -> None:
        arrivals = (lessons["time"][rows] // DAY).astype(np.int64)
        for arrival in np.unique(arrivals).tolist():
            due = rows[arrivals == arrival]
            self._due[arrival].append(Taught(case_columns.take(cases, due), lessons[due]))

    def _learn(self, parts: list[Taught]) -> None:
        if not parts:
            return
        cases = case_columns.concatenate([part.cases for part in parts])
        lessons = np.concatenate([part.lessons.view(np.uint8) for part in parts]).view(LESSON)
        lessons["case"] = np.arange(len(lessons))
        if not self._corrected:
            cases.facts["origin"], lessons["channel"], lessons["source"] = IMPORTED, TRAINED, 0
        lessons = lessons.take(lessons["time"].argsort(kind="stable"))
        if self._habit.assume_legit_after:
            self._take_back(cases)
        self.detector.learn(cases, lessons)
        if self._habit.assume_legit_after:
            self._ledger |= zip(cases.facts["id"][lessons["case"]].tolist(), lessons, strict=True)

    def _take_back(self, cases: Cases) -> None:
        """As the learner does, before it teaches a complaint again among the matured sample."""
        ids = cases.facts["id"].tolist()
        rows = np.array([row for row, hashed in enumerate(ids) if hashed in self._ledger], np.int64)
        if len(rows):
            earlier = np.array([self._ledger.pop(ids[row]) for row in rows], LESSON)
            earlier["case"] = np.arange(len(rows))
            model, again = self.detector.model, case_columns.take(cases, rows)
            tokens = text_receipts(model.learnt.text, model.scratch.text, again)
            engine.unlearn(model, again, earlier, tokens)


class Record(NamedTuple):
    facts: Array
    truth: Array
    labelled: Array  # sooner or later


def _day_of(day: Day) -> int:
    return int(day.events.times[0] // DAY)
