"""What a detector knows besides its model: names of kinds, lists, and whom to forget."""

from functools import cached_property
from typing import Final

import msgspec
import numpy as np

from scoring.ragged import Array

REGISTER_CAPACITY: Final = 1_000_000
SWEEP_SECONDS: Final = 60  # how long an expired entry may linger, with no effect


class Register:
    """Hashes, each with a moment in time. Past its capacity the first entered leave."""

    def __init__(self) -> None:
        self.moments: dict[int, float] = {}
        self._soonest = np.inf

    def update(self, changes: dict[int, float | None]) -> None:
        for key, moment in changes.items():
            self.moments.pop(key, None)
            if moment is not None:
                self.moments[key] = moment
        for key in list(self.moments)[:-REGISTER_CAPACITY]:
            del self.moments[key]
        self.__dict__.pop("_sorted", None)
        self._soonest = min(self.moments.values(), default=np.inf)

    def drop_expired(self, now: float) -> None:
        if self._soonest < now - SWEEP_SECONDS:
            self.update({key: None for key, moment in self.moments.items() if moment < now})

    def covers(self, keys: Array, times: Array | float) -> Array:
        """Whether each key is entered with a moment that its time has not passed."""
        entered, moments = self._sorted
        places = np.searchsorted(entered[:-1], keys)
        covered: Array = (entered[places] == keys) & (times <= moments[places])
        return covered

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        keys = np.fromiter(self.moments, np.uint64, len(self.moments))
        moments = np.fromiter(self.moments.values(), np.float64, len(keys))
        order = keys.argsort()
        # One more row, which covers nothing, for the keys that sort after all others.
        return np.append(keys[order], np.uint64(0)), np.append(moments[order], -np.inf)


class NoteChanges(msgspec.Struct, frozen=True, omit_defaults=True):
    kinds: dict[int, str] = {}
    registers: dict[str, dict[int, float | None]] = {}  # None takes a hash out


class Notes:
    def __init__(self) -> None:
        self.kinds: dict[int, str] = {}
        self.forgotten = Register()  # users, with the time at which each was forgotten
        self.allowed = Register()  # users, entities and link hosts, with the time each expires
        self.blocked = Register()
        self._registers = {
            "forgotten": self.forgotten,
            "allowed": self.allowed,
            "blocked": self.blocked,
        }

    def update(self, changes: NoteChanges) -> None:
        self.kinds |= changes.kinds
        for name, moments in changes.registers.items():
            self._registers[name].update(moments)

    def replace_lists(self, newer: "Notes") -> None:
        for mine, theirs in ((self.allowed, newer.allowed), (self.blocked, newer.blocked)):
            mine.update({**dict.fromkeys(mine.moments), **theirs.moments})

    def whole(self) -> NoteChanges:
        registers = self._registers.items()
        return NoteChanges(dict(self.kinds), {name: {**one.moments} for name, one in registers})
