"""Takes an event's readings from the activity of its entities, and counts the event in."""

import math
from typing import Final

from scoring.cases import ENTITY, USER
from scoring.history import readings
from scoring.history.activity import (
    Activity,
    admit,
    advance,
    count,
    meet,
    pair_place,
    read_pace,
)
from scoring.history.arithmetic import log2
from scoring.history.buckets import ABSENT, WAYS, prefetch_bucket
from scoring.history.readings import MISSING, note
from scoring.history.spending import pay, read_spending
from scoring.history.traffic import Traffic, compare, date, moment_of, size_up
from scoring.kernel import inlined, inner, prefetch
from scoring.ragged import Array, Record

LOOKAHEAD: Final = 4  # events between asking for a row and reading it


@inlined
def prefetch_activity(activity: Activity, mentions: Array) -> None:
    for mention in mentions:
        prefetch_bucket(activity.rows, mention.key, WAYS // 2)
        if mention.kind == ENTITY:
            prefetch(activity.pairs, pair_place(activity.pairs, mentions[0].key, mention.key))


@inner
def observe(
    activity: Activity, traffic: Traffic, fact: Record, mentions: Array, undo: Array
) -> None:
    """Replicas repeat this from the log, so it reads no learnt state and no earlier readings."""
    date(traffic.stream[0], fact)
    typical, moment = size_up(traffic, fact), moment_of(fact)
    for at in range(len(mentions)):
        mention = mentions[at]
        for reading in range(len(mention.readings)):
            mention.readings[reading] = MISSING
        undo[at].place = undo[at].mark_place = ABSENT
        if mention.key == 0:
            continue
        entity = admit(activity.rows, mention.key, moment, undo[at])
        # An event dated ahead is read at its own time, but may not carry the counts there.
        last_seen, known = entity.time, entity.monthly > 0
        advance(entity, fact, time_to_read(fact) if known else moment)
        read_pace(entity, mention, time_to_read(fact) - last_seen)
        if not math.isnan(fact.amount):
            read_spending(entity, mention, fact, typical)
        if known and fact.skew < 0:
            activity.rows[undo[at].place] = undo[at].before
            advance(entity, fact, moment)
        count(entity, entity.time - moment)
        if not math.isnan(fact.amount):
            pay(entity, fact, typical)
        compare(traffic.fields, mention)
    if len(mentions) > 1 and mentions[0].kind == USER and undo[0].place != ABSENT:
        _introduce(activity, mentions, undo)


@inlined
def time_to_read(fact: Record) -> float:
    return float(max(moment_of(fact), fact.time))


@inlined
def _introduce(activity: Activity, mentions: Array, undo: Array) -> None:
    """Note which of the event's entities its user has not met before."""
    user, strangers = activity.rows[undo[0].place], 0
    user_is_known = mentions[0].readings[readings.AGE] != MISSING
    for at in range(1, len(mentions)):
        mention = mentions[at]
        if mention.kind == ENTITY and undo[at].place != ABSENT:
            entity = activity.rows[undo[at].place]
            first_meeting = meet(activity.pairs, user, entity, undo[at])
            strangers += first_meeting and user_is_known
            entity.strangers += first_meeting and mention.readings[readings.AGE] != MISSING
            note(mention, readings.STRANGER, first_meeting and user_is_known)
            note(mention, readings.STRANGERS, log2(1 + entity.strangers))
    user.strangers += strangers
    note(mentions[0], readings.STRANGER, strangers)
    note(mentions[0], readings.STRANGERS, log2(1 + user.strangers))
