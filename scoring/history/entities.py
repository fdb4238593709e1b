"""The ways into the entity tables: reading for a score, labels, replicas, erasure and look-up."""

from typing import NamedTuple

import numpy as np

from scoring.cases import USER
from scoring.history import readings, reputations
from scoring.history.activity import Activity
from scoring.history.arithmetic import DAY, HOUR, MONTH, fade
from scoring.history.buckets import ABSENT, erase, find, prefetch_bucket
from scoring.history.observation import LOOKAHEAD, observe, prefetch_activity, time_to_read
from scoring.history.reputations import BY_MONTH, VERDICT_WEIGHTS, read_reputation
from scoring.history.traffic import Traffic, moment_of
from scoring.kernel import inlined, kernel
from scoring.odds import logit, sigmoid
from scoring.ragged import Array, Ragged, Record, row
from scoring.tables import Table


class Standing(NamedTuple):
    """An entity as a person would want to see it. Labels fade with a half-life of 30 days."""

    posterior: float  # that its next event is bad, going by its labels alone
    bad: float
    labelled: float
    events_today: float  # with a half-life of a day
    events_this_hour: float
    events_this_month: float
    last_seen: float | None
    bad_in_a_row: int
    verdict: int | None  # the label on the account itself


@inlined
def take_readings(
    activity: Activity,
    traffic: Traffic,
    known: Array,
    fact: Record,
    mentions: Ragged,
    index: int,
    undo: Array,
) -> None:
    """Fill in the readings of one case, and count it into the live state."""
    if index + LOOKAHEAD + 1 < len(mentions.offsets):
        prefetch_activity(activity, row(mentions, index + LOOKAHEAD))
        prefetch_reputations(known, row(mentions, index + LOOKAHEAD))
    observe(activity, traffic, fact, row(mentions, index), undo[mentions.offsets[index] :])
    for mention in row(mentions, index):
        read_reputation(known, mention, time_to_read(fact))


@inlined
def prefetch_reputations(known: Array, mentions: Array) -> None:
    for mention in mentions:
        prefetch_bucket(known, mention.key, 2)


@inlined
def judge(known: Table, fact: Record, mentions: Array, label: int) -> None:
    """Count a label for each entity of its event, at the event's time and not the label's."""
    has_user = len(mentions) > 0 and mentions[0].kind == USER
    ratio = mentions[0].readings[readings.RATIO] if has_user else readings.MISSING
    for mention in mentions:
        if mention.key != 0:
            reputations.judge(known, mention.key, moment_of(fact), label, ratio)


@inlined
def withdraw(known: Table, fact: Record, mentions: Array, label: int) -> None:
    for mention in mentions:
        reputations.withdraw(known, mention.key, moment_of(fact), label)


@kernel
def follow_activity(
    activity: Activity, traffic: Traffic, facts: Array, mentions: Ragged, undo: Array
) -> None:
    """Make the changes that scoring these cases made on another replica."""
    for index in range(len(facts)):
        if index + LOOKAHEAD < len(facts):
            prefetch_activity(activity, row(mentions, index + LOOKAHEAD))
        changes = undo[mentions.offsets[index] :]
        observe(activity, traffic, facts[index], row(mentions, index), changes)


@kernel
def undo_activity(activity: Activity, undo: Array) -> None:
    for at in range(len(undo) - 1, -1, -1):
        if undo[at].place != ABSENT:
            activity.rows[undo[at].place] = undo[at].before
        if undo[at].mark_place != ABSENT:
            activity.pairs[undo[at].mark_place] = undo[at].mark


def label_user(known: Table, key: np.uint64, label: int, time: float) -> None:
    """Set the verdict on an account: 1, 0, or -1 to retract. Doing it twice changes nothing."""
    _set_verdict(known, np.uint64(key), int(label) + 1, float(time))


@kernel
def _set_verdict(known: Table, key: np.uint64, verdict: int, time: float) -> None:
    place = reputations.admit(known, key, time, verdict > 1) if verdict else find(known.rows, key)
    if place != ABSENT:
        known.rows[place].verdict, known.changed[place] = verdict, True


def forget_activity(activity: Activity, key: np.uint64) -> None:
    erase(activity.rows, key)


def forget_reputation(known: Table, key: np.uint64) -> None:
    known.changed[erase(known.rows, key)] = True


def standing(
    activity: Activity, known: Table, key: np.uint64, base_rate: float, time: float
) -> Standing | None:
    """What is known of an entity at `time`, or None if nothing is."""
    seen, judged = find(activity.rows, key), find(known.rows, key)
    if seen == ABSENT and judged == ABSENT:
        return None
    entity = activity.rows[seen] if seen != ABSENT else np.zeros((), activity.rows.dtype)
    record = known.rows[judged] if judged != ABSENT else np.zeros((), known.rows.dtype)
    good, bad = (record["counts"][:, BY_MONTH] * fade(time - record["time"], MONTH)).tolist()
    verdict = int(record["verdict"] > 1) if record["verdict"] else None
    by_labels = logit((bad + base_rate) / (good + bad + 1))
    idle = time - float(entity["time"])
    return Standing(
        posterior=sigmoid(by_labels + (0.0 if verdict is None else VERDICT_WEIGHTS[verdict])),
        bad=bad,
        labelled=good + bad,
        events_today=float(entity["daily"]) * fade(idle, DAY),
        events_this_hour=float(entity["hourly"]) * fade(idle, HOUR),
        events_this_month=float(entity["monthly"]) * fade(idle, MONTH),
        last_seen=float(entity["time"]) if seen != ABSENT else None,
        bad_in_a_row=int(record["run"]) if reputations.is_on_a_run(record, time) else 0,
        verdict=verdict,
    )
