"""Every decided event, counted by period, by what was done with it, and by its probability."""

from typing import Final, NamedTuple

import numpy as np

from scoring.cases import ALLOW
from scoring.kernel import inlined, inner
from scoring.ragged import Array, Record

# A period is a day, or as many days as it takes to see this many events.
FEWEST_EVENTS: Final = 1000
PERIODS: Final = 256  # a ring

# A lane is a decision, with the audit sample apart from the other allowed events.
UNASKED, REVIEWED, BLOCKED, AUDITED = range(4)
LANES: Final = 4
ALLOWED: Final = [UNASKED, AUDITED]
ALERTED: Final = [REVIEWED, BLOCKED]
BAND_EDGES: Final = (0.002, 0.02, 0.1, 0.3, 0.6, 0.9, 0.99)
BANDS: Final = len(BAND_EDGES) + 1

# What is summed in a cell.
EVENTS, EXPECTED_BAD, MISS_COST, FALSE_ALARM_COST = range(4)
SUMS: Final = 4
PERIOD_SIZE: Final = LANES * BANDS * SUMS


class Traffic(NamedTuple):
    period: Array
    sums: Array


def new_traffic() -> Traffic:
    period = np.zeros(1, [("number", "i8"), ("events", "i8")])
    return Traffic(period, np.zeros(PERIODS * PERIOD_SIZE))


@inlined
def lane_of(fact: Record) -> int:
    return AUDITED if fact.audited and fact.decision == ALLOW else int(fact.decision)


@inlined
def cell_of(fact: Record, probability: float) -> int:
    band = 0
    for edge in BAND_EDGES:
        band += probability > edge
    return lane_of(fact) * BANDS + band


@inner
def count_event(
    traffic: Traffic, fact: Record, probability: float, miss: float, false_alarm: float
) -> None:
    at = (fact.period % PERIODS) * PERIOD_SIZE + cell_of(fact, probability) * SUMS
    traffic.sums[at + EVENTS] += 1
    traffic.sums[at + EXPECTED_BAD] += probability
    traffic.sums[at + MISS_COST] += miss
    traffic.sums[at + FALSE_ALARM_COST] += false_alarm
    traffic.period[0].events += 1


@inner
def close_period(traffic: Traffic) -> None:
    period = traffic.period[0]
    if period.events >= FEWEST_EVENTS:
        period.number, period.events = period.number + 1, 0
        # One ahead: another worker may have seen the day turn a batch sooner.
        start = ((period.number + 1) % PERIODS) * PERIOD_SIZE
        for at in range(start, start + PERIOD_SIZE):
            traffic.sums[at] = 0.0


def current_period(traffic: Traffic) -> int:
    return int(traffic.period["number"][0])


def window(traffic: Traffic, last: int, length: int) -> range:
    """The numbers of the periods that end with `last`, as far as they are still kept."""
    oldest = max(current_period(traffic) - PERIODS + 2, 0)
    return range(max(last - length + 1, oldest), last + 1)


def traffic_in(traffic: Traffic, periods: range) -> Array:
    """The periods' sums, by kind of sum, lane and band."""
    cells = traffic.sums.reshape(PERIODS, LANES, BANDS, SUMS)[
        [period % PERIODS for period in periods]
    ]
    by_kind: Array = cells.sum(axis=0).transpose(2, 0, 1)
    return by_kind
