"""Days by the events' own clock, so that a backlog gets the budgets of the days that it covers.

The day turns by a vote of the events, so a few wild times move nothing.
"""

from typing import Final

import numpy as np

from scoring.kernel import inner
from scoring.ragged import Record

DAY: Final = 86400.0
VOTES_TO_TURN: Final = 16
VOTES_OF_TOMORROW: Final = 4  # an event of the very next day is more credible than a later one
EVENTS_TO_TURN_BACK: Final = 10_000  # in a row: more than one lagging partition's batch

CALENDAR: Final = np.dtype(
    [
        ("start", "f8"),  # of today
        ("passed", "f8"),  # the share of today that is over
        ("proposed", "f8"),  # the earliest time among the events that voted
        ("votes", "i8"),
        ("earlier", "i8"),  # events in a row that were dated before today
    ]
)


@inner
def day_turns(calendar: Record, time: float) -> bool:
    """Note an event's time, and tell whether a new day starts with it."""
    passed = (time - calendar.start) / DAY
    calendar.earlier = calendar.earlier + 1 if passed < 0 else 0
    if calendar.earlier >= EVENTS_TO_TURN_BACK:
        start = time
    elif passed >= 1:
        calendar.proposed = min(calendar.proposed, time) if calendar.votes else time
        calendar.votes += VOTES_OF_TOMORROW if passed < 2 else 1
        if calendar.votes < VOTES_TO_TURN:
            return False
        follows_on = calendar.proposed < calendar.start + 2 * DAY
        start = calendar.start + DAY if follows_on else calendar.proposed
    else:
        calendar.votes = max(calendar.votes - 1, 0)
        calendar.passed = max(passed, 0.0)
        return False
    had_started = calendar.start != 0
    calendar.start, calendar.passed, calendar.votes, calendar.earlier = start, 0.0, 0, 0
    return bool(had_started)
