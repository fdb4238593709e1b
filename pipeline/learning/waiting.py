"""Labels that came before their events."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Final

import msgspec
import numpy as np

from pipeline import limits
from pipeline.learning.learner import Told
from pipeline.stream.batch import Incoming
from scoring.ragged import Array


class Waiter(msgspec.Struct, frozen=True, array_like=True, gc=False):
    told: Told
    id: int  # hashed
    record: Incoming  # for its dead letter
    deadline: float
    turn: int  # keeps the labels' order across a change of learner

    @property
    def name(self) -> str:
        """A place alone comes round again when the topic is made again."""
        return f"{self.record.place}#{self.turn}"


decode: Final = msgspec.msgpack.Decoder(Waiter).decode


class WaitingRoom:
    """`changes` gathers what the next commit has to write."""

    def __init__(self, stored: Mapping[str, bytes]) -> None:
        in_turn = sorted(map(decode, stored.values()), key=lambda waiter: waiter.turn)
        self._waiters = {waiter.name: waiter for waiter in in_turn}
        self._bytes = sum(len(waiter.record.value or b"") for waiter in in_turn)
        self._turn = in_turn[-1].turn if in_turn else 0
        self._ids: Array | None = None
        self.changes: dict[str, bytes | None] = {}

    def __len__(self) -> int:
        return len(self._waiters)

    @property
    def is_full(self) -> bool:
        return len(self) >= limits.WAITING_LABELS or self._bytes >= limits.WAITING_BYTES

    def admit(self, told: Told, hashed_id: int, record: Incoming, seconds: float) -> None:
        self._turn += 1
        waiter = Waiter(told, hashed_id, record, time.time() + seconds, self._turn)
        self._waiters[waiter.name], self._ids = waiter, None
        self._bytes += len(record.value or b"")
        self.changes[waiter.name] = msgspec.msgpack.encode(waiter)

    def call(self, is_wanted: Callable[[Array], Array]) -> list[Waiter]:
        """Take out those whose ids are marked."""
        if not self._waiters:
            return []
        if self._ids is None:
            self._ids = np.array([waiter.id for waiter in self._waiters.values()], np.uint64)
        places = np.flatnonzero(is_wanted(self._ids)).tolist()
        everyone = list(self._waiters.values()) if places else []
        return self._dismiss(everyone[place] for place in places)

    def overdue(self, make_room: int = 0) -> list[Waiter]:
        """Take out those whose time is up, and at least `make_room` of the oldest."""
        now, late = time.time(), list[Waiter]()
        for waiter in self._waiters.values():
            if waiter.deadline > now and len(late) >= make_room:
                break
            late.append(waiter)
        return self._dismiss(late)

    def take_changes(self) -> dict[str, bytes | None]:
        changes, self.changes = self.changes, {}
        return changes

    def _dismiss(self, waiters: Iterable[Waiter]) -> list[Waiter]:
        dismissed = list(waiters)
        for waiter in dismissed:
            del self._waiters[waiter.name]
            self._bytes -= len(waiter.record.value or b"")
            self.changes[waiter.name], self._ids = None, None
        return dismissed
