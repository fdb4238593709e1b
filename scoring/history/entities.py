"""What each user or other entity did (live), and how its events were labelled (learnt)."""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.kernel import inlined, inner, kernel
from scoring.ragged import Array, Ragged, Record
from scoring.tables import Table

ACTIVITY: Final = np.dtype([("key", "u8"), ("time", "f8"), ("events", "f8"), ("amount", "f8")])
REPUTATION: Final = np.dtype([("key", "u8"), ("bad", "f4"), ("labelled", "f4")])
# A row of the activity table as it was before one mention changed it.
UNDO: Final = np.dtype([("place", "i8"), ("before", ACTIVITY)])
DAY: Final = 86400.0


class Standing(NamedTuple):
    """An entity as a person would want to see it."""

    posterior: float
    bad: float
    labelled: float
    events_today: float


@inlined
def _place(table: Array, key: np.uint64) -> int:
    return int(key % np.uint64(len(table)))


@inner
def record(activity: Array, fact: Record, mention: Record, undo: Record) -> None:
    """Add an event to an entity's activity. It may read only what the log holds: no readings."""
    undo.place = _place(activity, mention.key)
    entity = activity[undo.place]
    undo.before = entity
    if entity.key != mention.key:
        entity.key, entity.time, entity.events, entity.amount = mention.key, fact.time, 0, 0
    entity.events = 1 + entity.events * 0.5 ** (max(fact.time - entity.time, 0) / DAY)
    entity.time = fact.time
    if not math.isnan(fact.amount):
        entity.amount = abs(fact.amount)


@inner
def read(activity: Array, reputations: Table, fact: Record, mention: Record) -> None:
    """Note in the mention what is known of its entity now."""
    entity = activity[_place(activity, mention.key)]
    known = entity.key == mention.key
    mention.readings[0] = int(2 * math.log2(1 + entity.events)) if known else -1
    reputation = reputations.rows[_place(reputations.rows, mention.key)]
    if reputation.key == mention.key:
        mention.readings[1] = 1 + int(10 * reputation.bad / (reputation.labelled + 1))


@inner
def judge(reputations: Table, key: np.uint64, label: int, weight: float) -> None:
    place = _place(reputations.rows, key)
    reputation = reputations.rows[place]
    if reputation.key != key:
        reputation.key, reputation.bad, reputation.labelled = key, 0, 0
    reputation.bad += label * weight
    reputation.labelled += weight
    reputations.changed[place] = True


@kernel
def follow_activity(activity: Array, facts: Array, mentions: Ragged, undo: Array) -> None:
    """Make the changes that scoring these cases made on another replica."""
    for index in range(len(facts)):
        for at in range(mentions.offsets[index], mentions.offsets[index + 1]):
            record(activity, facts[index], mentions.data[at], undo[at])


@kernel
def undo_activity(activity: Array, undo: Array) -> None:
    for at in range(len(undo) - 1, -1, -1):
        activity[undo[at].place] = undo[at].before


def label_user(reputations: Table, key: np.uint64, label: int, time: float) -> None:
    """Set the verdict on an account: 1, 0, or -1 to retract. Doing it twice changes nothing."""
    place = _place(reputations.rows, key)
    reputations.rows[place] = (key, 10 * label, 10) if label >= 0 else 0
    reputations.changed[place] = True


def forget_activity(activity: Array, key: np.uint64) -> None:
    activity[activity["key"] == key] = 0


def forget_reputation(reputations: Table, key: np.uint64) -> None:
    found = reputations.rows["key"] == key
    reputations.rows[found] = 0
    reputations.changed[found] = True


def standing(
    activity: Array, reputations: Table, key: np.uint64, base_rate: float, time: float
) -> Standing | None:
    entity = activity[_place(activity, key)]
    reputation = reputations.rows[_place(reputations.rows, key)]
    if key not in (entity["key"], reputation["key"]):
        return None
    bad, labelled = reputation.item()[1:] if reputation["key"] == key else (0.0, 0.0)
    events = float(entity["events"]) if entity["key"] == key else 0.0
    return Standing((bad + base_rate) / (labelled + 1), bad, labelled, events)
