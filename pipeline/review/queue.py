"""The cases that have no label yet, in the order in which people should see them."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Iterator
from typing import Final

import numpy as np

from pipeline.intake.batches import NO_LABEL
from pipeline.learning.verdicts import VERDICT
from pipeline.replica import journal
from pipeline.replica.journal import Journalled
from pipeline.replica.replica import Replica
from pipeline.replica.shelves import FLAG, is_kept
from pipeline.review.latest import Latest
from scoring.ragged import Array

AUDIT_ONE_IN: Final = 4  # while there are both kinds
FRONT: Final = 256  # how many cases of each kind are put in order at a time


class Queue:
    """Valid for one load of its replica. A case is known by the hash of its event's id."""

    def __init__(self, replica: Replica) -> None:
        store, shelves = replica.store, replica.shelves
        self.store, self.loads = store, replica.loads
        self.alerts = Latest(store, shelves.alerts, FLAG, with_rows=True)
        self.audits = Latest(store, shelves.audits, FLAG, with_rows=True)
        self._ledger = Latest(store, shelves.ledger, VERDICT[["label"]], with_rows=False)
        self._following = asyncio.Lock()
        self._erased: set[int] = set()
        self._open: list[tuple[Array, Array]] = []  # of each kind, the cases and their urgency

    def __len__(self) -> int:
        return sum(len(cases) for cases, _ in self._open)

    async def follow(self) -> None:
        async with self._following:
            for latest in (self.alerts, self.audits, self._ledger):
                await latest.follow()
            # A sample's turn must not depend on its score, or the unanswered ones would bias it.
            self._open = await asyncio.to_thread(
                lambda: [
                    self._unlabelled(self.alerts, "expected_loss"),
                    self._unlabelled(self.audits, "time"),
                ]
            )

    def labels(self, cases: Array) -> Array:
        """BAD, GOOD or NO_LABEL for each."""
        places = self._ledger.places(cases)
        labels = np.full(len(cases), NO_LABEL, np.int8)
        labels[places >= 0] = self._ledger.columns["label"][places[places >= 0]]
        return labels

    def is_labelled(self, case: int) -> bool:
        return bool(self.labels(np.array([case], np.uint64))[0] != NO_LABEL)

    async def event(self, case: int) -> Journalled | None:
        for latest in (self.alerts, self.audits):
            (place,) = latest.places(np.array([case], np.uint64))
            if place >= 0:
                (row,) = await self.store.read_rows(latest.shelf.name, [latest.span(place)])
                if is_kept(row):
                    return journal.read([row])
                self._erased.add(case)
        return None

    async def cases(self, passed: Collection[int]) -> AsyncGenerator[tuple[int, Journalled], None]:
        alerts, audits = (_most_urgent_first(*kind) for kind in self._open)
        for case in mixed(*((c for c in kind if c not in passed) for kind in (alerts, audits))):
            if case not in self._erased and (event := await self.event(case)):
                yield case, event

    def _unlabelled(self, latest: Latest, urgency: str) -> tuple[Array, Array]:
        cases = latest.columns["id"]
        wanted = self.labels(cases) == NO_LABEL
        erased = latest.places(np.array(list(self._erased), np.uint64))
        wanted[erased[erased >= 0]] = False
        return cases[wanted], latest.columns[urgency][wanted]


def _most_urgent_first(cases: Array, urgency: Array) -> Iterator[int]:
    """It sorts only as far as it is read."""
    while len(cases):
        front = np.argpartition(urgency, -min(FRONT, len(cases)))[-FRONT:]
        yield from cases[front[np.lexsort((cases[front], urgency[front]))[::-1]]].tolist()
        cases, urgency = np.delete(cases, front), np.delete(urgency, front)


def mixed(alerts: Iterator[int], audits: Iterator[int]) -> Iterator[int]:
    """Keyed hashes decide each turn, so a case's place tells a reviewer nothing of its kind."""
    alert, audit = next(alerts, None), next(audits, None)
    while alert is not None and audit is not None:
        if hash((alert, audit)) % AUDIT_ONE_IN:
            yield alert
            alert = next(alerts, None)
        else:
            yield audit
            audit = next(audits, None)
    yield from (case for case in (alert, audit) if case is not None)
    yield from alerts
    yield from audits
