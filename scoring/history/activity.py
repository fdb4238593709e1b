"""What each user or other entity has been doing. Every event changes it."""

from typing import Final, NamedTuple

import numpy as np

from scoring.cases import LIVE
from scoring.hashing import mix
from scoring.history import readings
from scoring.history.arithmetic import DAY, HOUR, MONTH, WEEK, clamp, fade, log2
from scoring.history.buckets import ABSENT, WAYS, bucket_of, new_rows, scaled, seek
from scoring.history.readings import note
from scoring.kernel import inlined
from scoring.ragged import Array, Record

PURSES: Final = 2
_MARKS_PER_ROW: Final = 4

# One cache line. Counts are as they stood at `time`.
ENTITY: Final = np.dtype(
    [
        ("key", "u8"),
        ("time", "f8"),
        ("born", "f4"),
        ("hourly", "f4"),
        ("daily", "f4"),
        ("monthly", "f4"),
        ("strangers", "f4"),
        ("spend", "f4"),
        ("peak", "f4"),
        ("spikes", "f4"),
        # A purse for each of the currencies that the entity uses most.
        ("usual", "f4", (PURSES,)),
        ("currency", "u2", (PURSES,)),
        ("payments", "u1", (PURSES,)),
        ("last_amount", "u2"),  # hashed
    ]
)
_BLANK: Final = np.zeros(1, ENTITY)

# What one mention overwrote.
UNDO: Final = np.dtype(
    [("before", ENTITY), ("place", "i8"), ("mark_place", "i4"), ("mark", "u2")], align=True
)


class Activity(NamedTuple):
    rows: Array
    pairs: Array  # a short mark for each user and entity that have met; newer ones overwrite


def new_activity(capacity: int) -> Activity:
    rows = new_rows(capacity, ENTITY)
    return Activity(rows, np.zeros(_MARKS_PER_ROW * len(rows), np.uint16))


@inlined
def admit(rows: Array, key: np.uint64, moment: float, undo: Record) -> Record:
    """An entity's row. A newcomer to a full bucket takes the place of the least active."""
    place = seek(rows, key)
    if place == ABSENT:
        place = first = bucket_of(rows, key)
        least = np.inf
        for rival in range(first, first + WAYS):
            events = rows[rival].monthly * fade(abs(moment - rows[rival].time), MONTH)
            if events < least:
                place, least = rival, events
    entity = rows[place]
    undo.place, undo.before = place, entity
    if entity.key != key:
        rows[place] = _BLANK[0]
        entity.key, entity.time, entity.born = key, moment, moment
    return entity


@inlined
def advance(entity: Record, fact: Record, moment: float) -> None:
    """Fade the counts to `moment`, if it is later than their time."""
    elapsed = moment - entity.time
    if elapsed > 0:
        day = fade(elapsed, DAY)
        entity.time = moment
        entity.hourly *= fade(elapsed, HOUR)
        entity.daily *= day
        entity.monthly *= fade(elapsed, MONTH)
        entity.strangers *= day
        if entity.payments[0]:
            week = fade(elapsed, WEEK)
            entity.spend *= day
            entity.peak *= week
            entity.spikes *= week * week
    elif not elapsed > -DAY and fact.origin == LIVE:
        # The live stream is the present, so the entity was dated ahead of it.
        entity.time, entity.born = moment, min(entity.born, moment)


@inlined
def read_pace(entity: Record, mention: Record, gap: float) -> None:
    age = (entity.time - entity.born) / HOUR
    hourly = log2(1 + entity.hourly)
    note(mention, readings.HOURLY, hourly)
    note(mention, readings.DAILY, log2(1 + entity.daily))
    note(mention, readings.MONTHLY, log2(1 + entity.monthly))
    if entity.monthly > 0:
        note(mention, readings.GAP, log2(1 + abs(gap) / 10))
        note(mention, readings.AGE, log2(1 + max(age, 0.0)))
    # The usual hour leaves out the last day or so, or a flood would soon be its own measure.
    usual = max(entity.monthly - entity.daily, 0.0) * 1.44 / clamp(age - 18, 6.0, 1000.0)
    note(mention, readings.BURST, hourly - log2(1 + usual))


@inlined
def count(entity: Record, lateness: float) -> None:
    """A late event adds what would be left of it, so that order does not change a count."""
    if lateness > 0:
        entity.hourly += fade(lateness, HOUR)
        entity.daily += fade(lateness, DAY)
        entity.monthly += fade(lateness, MONTH)
    else:
        entity.hourly += 1
        entity.daily += 1
        entity.monthly += 1


@inlined
def pair_place(pairs: Array, user: np.uint64, other: np.uint64) -> int:
    return scaled(mix(user, other), len(pairs))


@inlined
def meet(pairs: Array, user: Record, entity: Record, undo: Record) -> bool:
    """Mark that a user has met an entity, and say whether it is for the first time."""
    place = pair_place(pairs, user.key, entity.key)
    # With the user's birth in it, the marks of a forgotten user match nobody.
    birth = np.float64(user.born).view(np.uint64)
    mark = np.uint16(mix(user.key + entity.key, birth) | np.uint64(1))
    undo.mark_place, undo.mark = place, pairs[place]
    pairs[place] = mark
    return bool(undo.mark != mark)
