"""Joins labels to their events and teaches them. One process at a time holds the lease to."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Final

import msgspec
import numpy as np

from pipeline.detector.detector import Detector, Scored
from pipeline.detector.notes import NoteChanges
from pipeline.detector.replay import Taught
from pipeline.detector.undo import Undo
from pipeline.intake.batches import BAD, NO_LABEL, Events, Label
from pipeline.intake.events import select
from pipeline.learning.archive import Archive, lacking
from pipeline.learning.ledger import Ledger, Receipts
from pipeline.learning.verdicts import UNCHANGED, VERDICT, settle
from pipeline.replica import journal
from pipeline.replica.entries import Entry, Learning, activity_of
from pipeline.replica.patches import Changes
from pipeline.replica.replica import Replica
from scoring import cases as case_columns
from scoring import ragged
from scoring.building import short_hash
from scoring.cases import ALLOW, IMPORTED, LIVE, Cases
from scoring.hashing import hash_strings
from scoring.history.entities import label_user
from scoring.lessons import LESSON
from scoring.ragged import Array
from state.store import Piece

LEASE_SECONDS: Final = 5.0


class Told(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A label as it reached the learner."""

    label: Label
    channel: int
    time: float


class Draft:
    """What a turn of learning has done to the held detector, and has yet to commit."""

    def __init__(self, detector: Detector) -> None:
        self.detector, self.changes = detector, Changes(detector.model)
        self.log: list[Entry] = []
        self.pieces: list[Piece] = []
        self.undo: Undo | None = None
        self.outcomes: Counter[str] = Counter()

    def count(self, labels: Array) -> None:
        bad = int(np.count_nonzero(labels == BAD))
        self.outcomes.update(bad=bad, good=len(labels) - bad)


class Learner:
    """Valid for one load of its replica, and one tenure of the lease."""

    def __init__(self, replica: Replica, holder: str) -> None:
        self.replica, self.holder = replica, holder
        self.ledger = Ledger(replica.store, replica.shelves.ledger)
        self.archive = Archive(replica.store, replica.shelves)

    async def follow(self) -> None:
        """Index what has been shelved, by anyone."""
        await self.ledger.follow()
        await self.archive.follow()

    async def teach(self, draft: Draft, told: Sequence[Told], carried: Events) -> list[int]:
        """Learn labels in their order. Returns the places of those whose event is not known."""
        # 1. Settle what stands for each event, given the ledger and these labels.
        places = _label_users(draft, told)
        if not len(places):
            return []
        told = [told[place] for place in places.tolist()]
        names = ragged.from_strings([one.label.id for one in told])
        ids, events = np.unique(hash_strings(draft.detector.model.key, names), return_inverse=True)
        before = self.ledger.standing(ids)
        settled = settle(before, events, _verdicts_of(draft.detector, told))
        changed, wanted = settled.places != UNCHANGED, settled.verdicts["label"] != NO_LABEL

        # 2. Take back the labels that fall, and learn those whose events can be had.
        receipts = await self.ledger.take_back(draft.detector, ids[changed])
        offered = np.full(len(ids), -1)
        np.maximum.at(offered, events, [one.label.carried for one in told])
        learnt = np.zeros(len(ids), np.bool_)
        if parts := await self._cases(
            draft, ids[changed & wanted], offered[changed & wanted], carried, receipts
        ):
            cases = case_columns.concatenate(parts)
            found = ids.searchsorted(cases.facts["id"])
            learnt[found] = True
            self._learn_in_turn(draft, cases, settled.verdicts[found], settled.places[found], told)

        # 3. Where a label fell and no other could be learnt, none stands.
        emptied = changed & ~learnt & (before["label"] != NO_LABEL)
        draft.pieces += self.ledger.blank_entries(ids[emptied])
        draft.outcomes["retracted"] += int(np.count_nonzero(emptied & ~wanted))
        draft.outcomes.update(repeated=settled.repeated, overruled=settled.overruled)
        # A retraction waits too, behind the label that it is to cancel.
        early = ~wanted & (self.ledger.find(ids) < 0) & ~self.archive.has(ids)
        unknown: list[int] = places[((changed & wanted & ~learnt) | early)[events]].tolist()
        return unknown

    def learn(self, draft: Draft, taught: Taught) -> None:
        draft.detector.learn(*taught)
        draft.pieces += self.ledger.entries(draft.detector, taught)

    def import_events(self, draft: Draft, scored: Scored) -> Cases:
        """Keep events that came with their labels, except those of forgotten users."""
        draft.undo = scored.undo
        draft.log.append(activity_of(scored))
        kept = journal.of_scored(scored, journal.remembered(scored))
        draft.pieces += journal.shelve(self.replica.shelves.imports, kept)
        return kept.cases

    async def commit(self, draft: Draft, **changes: Any) -> None:
        detector = draft.detector
        if patches := draft.changes.patches():
            draft.log.append(Learning(patches, NoteChanges(kinds=detector.notes.kinds)))
        await self.replica.commit(
            detector, draft.log, draft.undo, pieces=draft.pieces, learner=self.holder, **changes
        )
        if draft.pieces:
            await self.ledger.follow()

    async def _cases(
        self, draft: Draft, ids: Array, offered: Array, carried: Events, receipts: Receipts | None
    ) -> list[Cases]:
        """Each event as it was scored; failing that as its label carries it, or from a receipt."""
        parts = await self.archive.cases(ids)
        if sum(len(cases.facts) for cases in parts) == len(ids):
            return parts
        brought = np.sort(offered[np.isin(ids, lacking(ids, parts)) & (offered >= 0)])
        if len(brought):
            parts.append(
                self.import_events(draft, draft.detector.score(select(carried, brought), IMPORTED))
            )
        if receipts is not None:
            # A receipt has all of an event but its text.
            needed = np.isin(receipts.cases.facts["id"], lacking(ids, parts))
            whole = ragged.lengths_of(receipts.tokens) == 0
            parts.append(case_columns.take(receipts.cases, np.flatnonzero(needed & whole)))
        return [cases for cases in parts if len(cases.facts)]

    def _learn_in_turn(
        self, draft: Draft, cases: Cases, verdicts: Array, places: Array, told: Sequence[Told]
    ) -> None:
        turn = places.argsort()
        lessons, labels = (
            lessons_of(verdicts, turn),
            [told[place] for place in places[turn].tolist()],
        )
        key = draft.detector.model.key
        sources = {name: short_hash(key, name) for name in {one.label.source for one in labels}}
        lessons["source"] = [sources[one.label.source] for one in labels]
        lessons["time"] = [one.time for one in labels]
        self.learn(draft, Taught(cases, lessons))
        draft.count(lessons["label"])
        if self.replica.settings.assume_legit_after:
            facts = cases.facts
            let_through = (facts["origin"] == LIVE) & (facts["decision"] == ALLOW)
            missed = np.flatnonzero(
                let_through & (verdicts["label"] == BAD) & (facts["audited"] == 0)
            )
            draft.pieces += journal.shelve_bare(
                self.replica.shelves.complaints, case_columns.take(cases, missed)
            )


def lessons_of(verdicts: Array, turn: Array) -> Array:
    """A lesson for each case, which has the verdict in its row, in the given order."""
    lessons = np.zeros(len(turn), LESSON)
    lessons["case"] = turn
    for field in VERDICT.names or ():
        lessons[field] = verdicts[field][turn]
    return lessons


def _verdicts_of(detector: Detector, told: Sequence[Told]) -> Array:
    verdicts = np.zeros(len(told), VERDICT)
    verdicts["label"] = [one.label.label for one in told]
    verdicts["channel"] = [one.channel for one in told]
    verdicts["kind"] = [detector.kind_of(one.label.kind) if one.label.kind else 0 for one in told]
    return verdicts


def _label_users(draft: Draft, told: Sequence[Told]) -> Array:
    """Apply the labels that are on users. Returns the places of the others."""
    detector, on_events = draft.detector, np.array([bool(one.label.id) for one in told], np.bool_)
    for place in np.flatnonzero(~on_events).tolist():
        one = told[place]
        users = ragged.from_strings([one.label.user])
        if detector.forgotten(users, np.array([one.time])) is None:
            key = detector.user_keys(users)[0]
            label_user(detector.model.learnt.reputations, key, one.label.label, one.time)
            draft.outcomes["user"] += 1
    return np.flatnonzero(on_events)
