"""What it takes to undo a batch: the activity rows that it changed, and copies of the rest."""

from typing import Final, NamedTuple

import numpy as np

from scoring.history.entities import undo_activity
from scoring.model import Live
from scoring.outcomes.traffic import FEWEST_EVENTS, PERIODS, current_period
from scoring.ragged import Array
from scoring.tables import leaves

_SUMS: Final = "budgets.traffic.sums"

Copies = list[tuple[memoryview, bytes]]


class Undo(NamedTuple):
    activity: Array
    traffic: Copies  # of what scoring changes
    budgets: Copies  # of what deciding changes


class LiveState:
    def __init__(self, live: Live) -> None:
        self._live = live
        small = {
            name: array.view(np.uint8).data
            for name, array in leaves(live)
            if isinstance(array, np.ndarray) and not name.startswith("activity")
        }
        self._sums = small.pop(_SUMS)
        self._budgets = [small.pop(name) for name in list(small) if name.startswith("budgets")]
        self._traffic = list(small.values())

    def save(self, activity: Array, events: int) -> Undo:
        """Call it before scoring so many events. `activity` is filled as they are scored."""
        budgets = self._budgets + self._sums_in_reach(events)
        return Undo(activity, _copied(self._traffic), _copied(budgets))

    def restore(self, undo: Undo) -> None:
        undo_activity(self._live.activity, undo.activity)
        put_back(undo.traffic + undo.budgets)

    def _sums_in_reach(self, events: int) -> list[memoryview]:
        """To copy every period's sums would push the model out of the processor's cache."""
        size = len(self._sums) // PERIODS
        start = current_period(self._live.budgets.traffic) % PERIODS * size
        # The current period may close at once, and each that opens clears the one after it.
        stop = start + (3 + events // FEWEST_EVENTS) * size
        return [self._sums[start:stop], self._sums[: max(stop - len(self._sums), 0)]]


def put_back(copies: Copies) -> None:
    for place, before in copies:
        place[:] = before


def _copied(places: list[memoryview]) -> Copies:
    return list(zip(places, map(bytes, places), strict=True))
