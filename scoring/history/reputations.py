"""How each entity's events were labelled: a Beta-binomial posterior with forgetting.

Only labels move it, never the model's own scores, which would count the same evidence again.
"""

from typing import Final

import numpy as np

from scoring.history import readings
from scoring.history.arithmetic import DAY, MONTH, WEEK, YEAR, fade, log2
from scoring.history.buckets import ABSENT, WAYS, bucket_of, find, new_rows, seek
from scoring.history.readings import REFERENCE_SHARE, note
from scoring.kernel import inlined, inner
from scoring.odds import DECIBANS_PER_NAT
from scoring.ragged import Array, Record
from scoring.tables import Table

HALF_LIVES: Final = (WEEK, MONTH, YEAR)
BY_WEEK, BY_MONTH, BY_YEAR = range(len(HALF_LIVES))
# The evidence in a good and a bad label on the account itself.
VERDICT_WEIGHTS: Final = (-3 / DECIBANS_PER_NAT, 20 / DECIBANS_PER_NAT)
_TRACE: Final = 1e-3  # rounding leaves less than this of a label that is taken back
_LONGEST_RUN: Final = 60_000
_RUN_LAPSES: Final = MONTH  # where only complaints come, no good label would ever end it

# One cache line. Counts are as they stood at `time`, and all times are those of events.
REPUTATION: Final = np.dtype(
    [
        ("key", "u8"),
        ("time", "f8"),
        ("run_start", "f8"),
        ("last_bad", "f8"),
        ("counts", "f4", (2, len(HALF_LIVES))),  # good, then bad
        ("run", "u2"),
        ("good_since", "u2"),  # good labels after the latest bad one: any at all end the run
        ("run_ratio", "u1"),
        ("verdict", "u1"),  # on the account: 0 for none, else 1 + the label
        ("spare", "u2"),
    ]
)
_BLANK: Final = np.zeros(1, REPUTATION)


def new_reputations(capacity: int) -> Table:
    rows = new_rows(capacity, REPUTATION)
    return Table(rows, np.zeros(len(rows), np.bool_))


@inlined
def _odds(bad: float, good: float) -> float:
    """Log2 of the posterior odds over the reference's, from a prior worth one label."""
    return log2((bad / REFERENCE_SHARE + 1) / (good / (1 - REFERENCE_SHARE) + 1))


@inlined
def is_on_a_run(reputation: Record, time: float) -> bool:
    is_unbroken = reputation["run"] > 0 and reputation["good_since"] == 0
    return bool(is_unbroken and time - reputation["last_bad"] < _RUN_LAPSES)


@inlined
def read_reputation(rows: Array, mention: Record, time: float) -> None:
    """Call it after the activity has been read."""
    place = find(rows, mention.key)
    if place == ABSENT:
        for share in (readings.WEEK_SHARE, readings.MONTH_SHARE, readings.YEAR_SHARE):
            note(mention, share, 0.0)
        return
    reputation = rows[place]
    good, bad = reputation.counts[0], reputation.counts[1]
    week = fade(time - reputation.time, WEEK)
    month = fade(time - reputation.time, MONTH)
    year = fade(time - reputation.time, YEAR)
    note(mention, readings.WEEK_SHARE, _odds(bad[BY_WEEK] * week, good[BY_WEEK] * week))
    note(mention, readings.MONTH_SHARE, _odds(bad[BY_MONTH] * month, good[BY_MONTH] * month))
    if reputation.verdict:
        note(mention, readings.VERDICT, reputation.verdict > 1)
    cleared, since_bad = good[BY_YEAR] * year, max(time - reputation.last_bad, 0.0)
    if bad[BY_YEAR] > 0:
        # Where only alerts get labels, the events that drew none are the better count of good.
        events = readings.count_of(mention, readings.MONTHLY)
        others = max(events - bad[BY_MONTH] * month, good[BY_MONTH] * month)
        note(mention, readings.BAD_RATE, _odds(bad[BY_MONTH] * month, others))
        note(mention, readings.LAST_BAD, log2(1 + since_bad / DAY))
        cleared = max(cleared, events * (1 - fade(since_bad, MONTH)))
    note(mention, readings.YEAR_SHARE, _odds(bad[BY_YEAR] * year, cleared))
    if is_on_a_run(reputation, time):
        note(mention, readings.RUN, log2(1 + reputation.run))
        note(mention, readings.RUN_AGE, (time - reputation.run_start) / DAY)
        mention.readings[readings.RUN_RATIO] = reputation.run_ratio


@inlined
def admit(reputations: Table, key: np.uint64, time: float, label: int) -> int:
    """The place of an entity's row, or ABSENT where making room would cost too much.

    A full bucket gives up its least telling row, but never an offender's for a good label.
    """
    rows = reputations.rows
    place = seek(rows, key)
    if place == ABSENT:
        first, least = bucket_of(rows, key), np.inf if label else 1.0
        for rival in range(first, first + WAYS):
            worth = _worth(rows[rival], time)
            if worth < least:
                place, least = rival, worth
    if place != ABSENT:
        if rows[place].key != key:
            rows[place] = _BLANK[0]
            rows[place].key, rows[place].time = key, time
        reputations.changed[place] = True
    return place


@inlined
def _worth(reputation: Record, time: float) -> float:
    """Below 1 for a clean record, or one whose offences are years old."""
    left = fade(time - reputation.time, YEAR)
    good, bad = reputation.counts[0, BY_YEAR] * left, reputation.counts[1, BY_YEAR] * left
    return float(1000 * reputation.verdict + 8 * bad + good / (good + 8))


@inlined
def judge(reputations: Table, key: np.uint64, time: float, label: int, ratio: int) -> None:
    """Count the label of an event at `time`, whose user's RATIO reading was `ratio`."""
    place = admit(reputations, key, time, label)
    if place == ABSENT:
        return
    reputation = reputations.rows[place]
    labelled = reputation.counts[0, BY_YEAR] + reputation.counts[1, BY_YEAR]
    if labelled == 0 or (labelled < 3 and not reputation.time - time < YEAR):
        # The time is a verdict's, or so far ahead that so few labels do not vouch for it.
        reputation.time = reputation.run_start = reputation.last_bad = time
    _count(reputation, time, label, 1.0)
    if not label:
        if reputation.run and time >= reputation.last_bad:
            reputation.good_since = min(reputation.good_since + 1, _LONGEST_RUN)
    elif reputation.run and not reputation.good_since:
        reputation.run = min(reputation.run + 1, _LONGEST_RUN)
        reputation.run_start = min(reputation.run_start, time)
        reputation.last_bad = max(reputation.last_bad, time)
        reputation.run_ratio = min(reputation.run_ratio, ratio)
    elif not reputation.run or time >= reputation.last_bad:
        reputation.run, reputation.good_since, reputation.run_ratio = 1, 0, ratio
        reputation.run_start = reputation.last_bad = time


@inner
def withdraw(reputations: Table, key: np.uint64, time: float, label: int) -> None:
    place = find(reputations.rows, key)
    if place == ABSENT:
        return
    reputation, reputations.changed[place] = reputations.rows[place], True
    _count(reputation, time, label, -1.0)
    for span in range(len(HALF_LIVES)):
        if reputation.counts[label, span] < _TRACE:
            reputation.counts[label, span] = 0
    if label and reputation.run and time >= reputation.run_start:
        reputation.run -= 1
    elif not label and reputation.good_since and time >= reputation.last_bad:
        reputation.good_since -= 1


@inlined
def _count(reputation: Record, time: float, label: int, weight: float) -> None:
    """A label fades from the time of its event, so the order of labels does not change a count."""
    elapsed = time - reputation.time
    for span in range(len(HALF_LIVES)):
        left = fade(abs(elapsed), HALF_LIVES[span])
        if elapsed > 0:
            reputation.counts[0, span] *= left
            reputation.counts[1, span] *= left
        reputation.counts[label, span] += weight if elapsed > 0 else weight * left
    reputation.time = max(reputation.time, time)
