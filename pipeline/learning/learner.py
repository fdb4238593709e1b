"""Joins labels to their events and teaches them. One process at a time holds the lease to."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from pipeline.detector.detector import Detector, Undo
from pipeline.detector.notes import NoteChanges
from pipeline.detector.replay import Taught
from pipeline.intake.batches import BAD, NO_LABEL, Events, Label
from pipeline.intake.events import select
from pipeline.learning import ledger
from pipeline.learning.catalogue import Catalogue
from pipeline.learning.ledger import NOTE, Verdict
from pipeline.replica import journal
from pipeline.replica.entries import Entry, Learning, activity_of
from pipeline.replica.patches import Changes
from pipeline.replica.replica import Replica
from scoring import cases as case_columns
from scoring import ragged
from scoring.building import short_hash
from scoring.cases import IMPORTED, Cases
from scoring.hashing import hash_strings
from scoring.history.entities import label_user
from scoring.lessons import LESSON
from scoring.ragged import Array
from state.store import Piece

LEASE_SECONDS: Final = 5.0


class Told(NamedTuple):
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


class Learner:
    """Valid for one load of its replica, and one tenure of the lease."""

    def __init__(self, replica: Replica, holder: str) -> None:
        self.replica, self.holder = replica, holder
        store, shelves = replica.store, replica.shelves
        self.ledger = Catalogue(store, shelves.ledger, with_notes=True)
        self._events = [Catalogue(store, shelf) for shelf in shelves.of_events]

    async def follow(self) -> None:
        """Index what has been shelved, by anyone."""
        for catalogue in (self.ledger, *self._events):
            await catalogue.follow()

    def has_events(self, ids: Array) -> Array:
        found: Array = np.any([catalogue.find(ids) >= 0 for catalogue in self._events], axis=0)
        return found

    async def teach(self, draft: Draft, told: Sequence[Told], carried: Events) -> list[int]:
        """Learn labels in their order. Returns the places of those whose event is not known."""
        detector = draft.detector
        ids = hash_strings(detector.model.key, ragged.from_strings([one.label.id for one in told]))
        cards = self.ledger.find(ids)
        standing = self.ledger.notes[cards].view(NOTE).tolist()
        verdicts: dict[int, Verdict] = {}
        places: dict[int, list[int]] = {}  # for each id, the labels that change what stands
        for place, (hashed, card) in enumerate(zip(ids.tolist(), cards.tolist(), strict=True)):
            label, channel, _ = told[place]
            if not label.id:
                _label_user(draft, told[place])
                continue
            new = Verdict(label.label, channel, detector.kind_of(label.kind) if label.kind else 0)
            old = verdicts.get(hashed) or (Verdict(*standing[place]) if card >= 0 else Verdict())
            if old.yields_to(new):
                verdicts[hashed] = new
                places.setdefault(hashed, []).append(place)
            elif old.label == NO_LABEL and card < 0 and label.carried < 0:
                places.setdefault(hashed, []).append(place)  # a retraction that may be early
                verdicts[hashed] = new
            else:
                draft.outcomes["repeated" if old.label == new.label else "overruled"] += 1
        if not verdicts:
            return []

        changed = np.fromiter(verdicts, np.uint64, len(verdicts))
        receipts = await self._take_back(draft, changed)
        offered = {i: max(told[place].label.carried for place in of) for i, of in places.items()}
        cases, rows = await self._cases(draft, changed, offered, carried, receipts)
        learnt = [i for i in rows if verdicts[i].label != NO_LABEL]
        self._learn(draft, cases, [(rows[i], verdicts[i], told[places[i][-1]]) for i in learnt])
        # A changed label whose event has gone leaves no label standing, and is reported.
        emptied = sorted(receipts.keys() - learnt)
        draft.pieces += ledger.enter_unlabelled(self.ledger.shelf, np.array(emptied, np.uint64))
        retracted = {i for i in emptied if verdicts[i].label == NO_LABEL}
        draft.outcomes["retracted"] += len(retracted)
        unknown = verdicts.keys() - rows.keys() - retracted
        return sorted(place for i in unknown for place in places[i])

    async def commit(self, draft: Draft, **changes: Any) -> None:
        detector = draft.detector
        if patches := draft.changes.patches():
            draft.log.append(Learning(patches, NoteChanges(kinds=detector.notes.kinds)))
        await self.replica.commit(
            detector, draft.log, draft.undo, pieces=draft.pieces, learner=self.holder, **changes
        )
        if draft.pieces:
            await self.ledger.follow()

    async def _take_back(self, draft: Draft, ids: Array) -> dict[int, bytes | None]:
        """Unlearn the labels that stand for these ids, and return their ledger rows."""
        cards = self.ledger.find(ids)
        stands = (cards >= 0) & (self.ledger.notes[cards].view(NOTE)["label"] != NO_LABEL)
        rows = await self.ledger.rows(cards[stands])
        if kept := [row for row in rows if row]:
            ledger.take_back(draft.detector, ledger.read(kept))
        return dict(zip(ids[stands].tolist(), rows, strict=True))

    async def _cases(
        self,
        draft: Draft,
        ids: Array,
        offered: dict[int, int],
        carried: Events,
        receipts: dict[int, bytes | None],
    ) -> tuple[list[Cases], dict[int, int]]:
        """The best account of each event that can be had, and for each id its row among them."""
        parts: list[Cases] = []
        for catalogue in self._events:
            cards = catalogue.find(ids)
            stored = await catalogue.rows(cards[cards >= 0])
            if kept := [row for row in stored if row]:
                parts.append(journal.read(kept).cases)
                ids = ids[~np.isin(ids, parts[-1].facts["id"])]
        brought = [offered[i] for i in ids.tolist() if offered[i] >= 0]
        if brought:
            parts.append(self._import(draft, select(carried, np.array(brought))))
        old = [row for i in ids.tolist() if offered[i] < 0 and (row := receipts.get(i))]
        if old:
            # A receipt has all of an event but its text.
            cases, _, tokens = ledger.read(old)
            parts.append(case_columns.take(cases, np.flatnonzero(ragged.lengths_of(tokens) == 0)))
        found = [i for part in parts for i in part.facts["id"].tolist()]
        return parts, {i: row for row, i in enumerate(found)}

    def _import(self, draft: Draft, events: Events) -> Cases:
        scored = draft.detector.score(events, IMPORTED)
        draft.undo = scored.undo
        draft.log.append(activity_of(scored))
        kept = journal.of_scored(scored, journal.remembered(scored))
        draft.pieces += journal.shelve(self.replica.shelves.imports, kept)
        return kept.cases

    def _learn(
        self, draft: Draft, parts: list[Cases], labels: list[tuple[int, Verdict, Told]]
    ) -> None:
        if not labels:
            return
        rows, verdicts, told = zip(*labels, strict=True)
        key = draft.detector.model.key
        lessons = np.zeros(len(rows), LESSON)
        lessons["case"], lessons["time"] = rows, [one.time for one in told]
        lessons["source"] = [short_hash(key, one.label.source) for one in told]
        for field, values in zip(Verdict._fields, zip(*verdicts, strict=True), strict=True):
            lessons[field] = values
        cases = case_columns.concatenate(parts)
        draft.detector.learn(cases, lessons)
        self.enter(draft, Taught(cases, lessons))

    def enter(self, draft: Draft, taught: Taught) -> None:
        """Put lessons that were just learnt in the ledger."""
        draft.pieces += ledger.enter(self.ledger.shelf, draft.detector, taught)
        bad = int(np.count_nonzero(taught.lessons["label"] == BAD))
        draft.outcomes.update(bad=bad, good=len(taught.lessons) - bad)


def _label_user(draft: Draft, told: Told) -> None:
    detector, users = draft.detector, ragged.from_strings([told.label.user])
    if detector.forgotten(users, np.array([told.time])) is None:
        key = detector.user_keys(users)[0]
        label_user(detector.model.learnt.reputations, key, told.label.label, told.time)
        draft.outcomes["user"] += 1
