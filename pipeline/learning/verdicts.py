"""Which of an event's labels stands."""

from typing import Final, NamedTuple

import numpy as np

from pipeline.intake.batches import GOOD, NO_LABEL
from scoring.kernel import inlined, kernel
from scoring.lessons import ASSUMED, REPORTED
from scoring.ragged import Array, Record

# A ledger entry's note. It outlasts the row, so an old label is still known to have counted.
VERDICT: Final = np.dtype([("label", "i1"), ("channel", "u1"), ("kind", "u4")], align=True)
NONE: Final = np.array([(NO_LABEL, 0, 0)], VERDICT)
UNCHANGED: Final = -1


class Settled(NamedTuple):
    """For each event, the verdict that stands in the end and the place of its label."""

    verdicts: Array
    places: Array  # UNCHANGED where no label prevailed
    repeated: int
    overruled: int


def settle(standing: Array, events: Array, verdicts: Array) -> Settled:
    """Apply verdicts in their order. `events` gives each one's place in `standing`."""
    standing, places = standing.copy(), np.full(len(standing), UNCHANGED)
    return Settled(standing, places, *_settle(standing, places, events, verdicts))


@kernel
def _settle(standing: Array, places: Array, events: Array, verdicts: Array) -> tuple[int, int]:
    repeated = overruled = 0
    for place in range(len(verdicts)):
        event, new = events[place], verdicts[place]
        if _yields(standing[event], new):
            standing[event], places[event] = new, place
        elif standing[event].label == new.label:
            repeated += 1
        else:
            overruled += 1
    return repeated, overruled


@inlined
def _yields(old: Record, new: Record) -> bool:
    if old.label == NO_LABEL:
        return bool(new.label != NO_LABEL)
    if _authority(old) != _authority(new):
        return _authority(new) > _authority(old)
    return bool(new.label != old.label or (new.kind != 0 and new.kind != old.kind))


@inlined
def _authority(verdict: Record) -> int:
    """Silence yields to a report, and a report to any other source, never the other way."""
    if verdict.channel == ASSUMED and verdict.label == GOOD:
        return 0
    return 1 if verdict.channel == REPORTED else 2
