"""Events in, scored cases out."""

import hashlib
import time
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from pipeline.detector.notes import Notes
from pipeline.detector.undo import LiveState, Undo, put_back
from pipeline.intake.batches import Events
from pipeline.intake.events import EventDecoder
from pipeline.rules.adjustments import Adjustment
from pipeline.rules.lists import apply_lists
from pipeline.settings.detector import DetectorSettings
from scoring import engine, ragged
from scoring.building import CONTENT_FIELD, USER_FIELD, build_cases, entity_keys, short_hash
from scoring.cases import LIVE, Cases
from scoring.kinds import MOST_KINDS
from scoring.lessons import LESSON
from scoring.model import new_model
from scoring.ragged import Array, Ragged

NO_LESSONS: Final = np.zeros(0, LESSON)
MOST_FIELD_NAMES: Final = 4096


class Scored(NamedTuple):
    events: Events
    cases: Cases
    adjustments: Sequence[Adjustment]
    forgotten: Array | None  # marks the events of forgotten users, which must leave no trace
    undo: Undo


class Detector:
    def __init__(self, name: str, settings: DetectorSettings, key: int) -> None:
        self.name, self.settings = name, settings
        plain = settings.model == "plain"
        self.model = new_model(settings.policy(), key, plain, settings.entity_capacity)
        self.notes = Notes()
        self.card_key = hashlib.sha256(b"cards" + key.to_bytes(8)).digest()
        self.decoder = EventDecoder(settings.fields, self.card_key)
        self.field_names: dict[int, str] = {}
        self.learn_field_names([USER_FIELD, CONTENT_FIELD])
        self._live = LiveState(self.model.live)

    def score(self, events: Events, origin: int = LIVE) -> Scored:
        """Score a batch. Its events become history, unless the result is given to `undo`."""
        cases, forgotten = self.cases_of(events, origin)
        return self.conclude(events, cases, forgotten, self.weigh(cases))

    def conclude(self, events: Events, cases: Cases, forgotten: Array | None, undo: Undo) -> Scored:
        """Decide the cases that have been weighed."""
        return Scored(events, cases, self.decide(events, cases), forgotten, undo)

    def undo(self, undo: Undo) -> None:
        self._live.restore(undo)

    def undo_decisions(self, undo: Undo) -> None:
        """The events stay history, and are as yet undecided."""
        put_back(undo.budgets)

    def cases_of(self, events: Events, origin: int) -> tuple[Cases, Array | None]:
        forgotten = self.forgotten(events.users, events.times)
        users = events.users if forgotten is None else _blanked(events.users, forgotten)
        self.learn_field_names(list(events.entities))
        cases = build_cases(
            self.model.key,
            ids=events.ids,
            times=events.times,
            users=users,
            texts=events.texts,
            details=events.details,
            amounts=events.amounts,
            currencies=events.currencies,
            entities=events.entities,
        )
        if origin != LIVE:
            cases.facts["origin"] = origin
        return cases, forgotten

    def weigh(self, cases: Cases, first: int = 0, lessons: Array = NO_LESSONS) -> Undo:
        """Find the evidence of the cases from `first` on, learning lessons as they fall due."""
        activity = engine.new_undo(cases.mentions)
        undo = self._live.save(activity[cases.mentions.offsets[first] :], len(cases.facts) - first)
        engine.replay(self.model, cases, first, lessons, activity)
        return undo

    def learn(self, cases: Cases, lessons: Array) -> None:
        self.weigh(cases, len(cases.facts), lessons)

    def decide(self, events: Events, cases: Cases) -> list[Adjustment]:
        """Lists have their say first, then rules, then the costs."""
        adjustments, notes, key = [], self.notes, self.model.key
        if notes.blocked.moments or notes.allowed.moments:
            adjustments += apply_lists(notes, key, events, cases, time.time())
        if self.settings.rules:
            from pipeline.rules.applying import apply_rules  # slow to import

            adjustments += apply_rules(self.settings.rules, key, events, cases)
        checked = events.bayes_factors != 1
        if checked.any():
            adjustments.append(Adjustment("Bayes factor", checked, np.log(events.bayes_factors)))
        for adjustment in adjustments:
            cases.facts["adjustment"] += adjustment.log_odds
        engine.decide_all(self.model, cases.facts)
        return adjustments

    def user_keys(self, users: Ragged) -> Array:
        return entity_keys(self.model.key, USER_FIELD, users)

    def forgotten(self, users: Ragged, times: Array) -> Array | None:
        """Marks what dates from before its user was forgotten. None where nothing does."""
        if not self.notes.forgotten.moments:
            return None
        marks = self.notes.forgotten.covers(self.user_keys(users), times)
        return marks if marks.any() else None

    def kind_of(self, name: str) -> int:
        """A kind's hash, with its name noted for alerts. 0 for none, or for one too many."""
        name = name.strip().lower()
        hashed = short_hash(self.model.key, name) if name else 0
        if hashed and len(self.notes.kinds) < MOST_KINDS:
            self.notes.kinds[hashed] = name
        return hashed if hashed in self.notes.kinds else 0

    def learn_field_names(self, names: Sequence[str]) -> None:
        for name in names[: MOST_FIELD_NAMES - len(self.field_names)]:
            self.field_names[short_hash(self.model.key, name)] = name


def _blanked(column: Ragged, blank: Array) -> Ragged:
    kept = ragged.take(column, np.flatnonzero(~blank))
    return Ragged(kept.data, ragged.offsets_of(np.where(blank, 0, ragged.lengths_of(column))))
