"""What all traffic so far looks like: its clock, its typical amounts, and what is rare in it."""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.history.arithmetic import DAY, HOUR, clamp, log2
from scoring.history.buckets import enrol
from scoring.history.readings import (
    BURST,
    CODES,
    MISSING,
    ODD_BURST,
    ODD_RATIO,
    RATIO,
    note,
    value_of,
)
from scoring.kernel import inlined
from scoring.ragged import Array, Record

FIELDS: Final = 32
CURRENCIES: Final = 64
SIZE_STEPS: Final = 16  # of `fact.size`, in one standard deviation
ODDNESS_STEPS: Final = 8  # of `fact.oddness`, in one bit

_MEMORY: Final = 1 << 16  # events
_ORDINARY_SHARE: Final = 1 / 64  # a value is odd when fewer than this reach it
_LEVELS: Final = 32
_CODES_PER_LEVEL: Final = CODES // _LEVELS
_STRAY_SPREADS: Final = 8
_SPREAD_KEPT: Final = 0.9  # from one event to the next, since two times may be close by chance

_HISTOGRAM: Final = np.dtype([("total", "f4"), ("counts", "f4", (_LEVELS,))])
_FIELD: Final = np.dtype(
    [("name", "u4"), ("taken", "?"), ("bursts", _HISTOGRAM), ("ratios", _HISTOGRAM)], align=True
)
# The mean and variance of log2(amount).
_CURRENCY: Final = np.dtype(
    [("name", "u4"), ("taken", "?"), ("count", "f8"), ("mean", "f8"), ("variance", "f8")],
    align=True,
)
_STREAM: Final = np.dtype(
    [("events", "i8"), ("times", "f8", (5,)), ("spread", "f8"), ("sizes", _HISTOGRAM)], align=True
)


class Traffic(NamedTuple):
    stream: Array  # one row
    fields: Array
    currencies: Array


def new_traffic() -> Traffic:
    return Traffic(np.zeros(1, _STREAM), np.zeros(FIELDS, _FIELD), np.zeros(CURRENCIES, _CURRENCY))


@inlined
def date(stream: Record, fact: Record) -> None:
    """Set `fact.skew`, which moves a time far from its neighbours' to their median.

    A real jump of the whole stream is believed from its third event on.
    """
    times = stream.times
    times[stream.events % len(times)] = fact.time
    if 0 <= stream.events < 2:  # the first two stand in for those yet to come
        for place in range(stream.events, len(times), stream.events + 1):
            times[place] = fact.time
    stream.events += 1
    # The median of five is the fifth, held between the middle two of the other four.
    one = max(min(times[0], times[1]), min(times[2], times[3]))
    other = min(max(times[0], times[1]), max(times[2], times[3]))
    median = clamp(times[4], min(one, other), max(one, other))
    spread = abs(one - other)
    stream.spread = clamp(max(spread, _SPREAD_KEPT * stream.spread), 1.0, DAY)
    # A late event harms no count, so it gets more slack than one that would fade them early.
    slack = (HOUR if fact.time > median else DAY) + _STRAY_SPREADS * max(spread, stream.spread)
    fact.skew = 0.0 if abs(fact.time - median) <= slack else median - fact.time


@inlined
def moment_of(fact: Record) -> float:
    """The time that histories use for an event."""
    return clamp(fact.time + fact.skew, -1e12, 1e12)


@inlined
def size_up(traffic: Traffic, fact: Record) -> float:
    """Compare an amount with its currency's, count it in, and return log2 of the typical one."""
    fact.size = fact.oddness = 0
    if not abs(fact.amount) > 0:
        return 0.0
    currency = traffic.currencies[enrol(traffic.currencies, fact.currency)]
    logarithm = log2(abs(fact.amount))
    typical = currency.mean if currency.count > 0 else logarithm
    # One imagined payment keeps the deviation wide while the currency is new.
    deviation = math.sqrt(abs(currency.variance) + 4 / (abs(currency.count) + 1) + 0.01)
    fact.size = np.int8(clamp(SIZE_STEPS * (logarithm - typical) / deviation, -127.0, 127.0))
    if fact.amount > 0:
        bits = _oddness(traffic.stream[0].sizes, fact.size + CODES // 2)
        fact.oddness = np.uint8(ODDNESS_STEPS * bits)
        currency.count = clamp(currency.count + 1, 1.0, _MEMORY)
        currency.mean += (logarithm - currency.mean) / currency.count
        square = (logarithm - typical) * (logarithm - currency.mean)
        currency.variance += (square - currency.variance) / currency.count
    return float(typical)


@inlined
def compare(fields: Array, mention: Record) -> None:
    """Note how rare the mention's burst and ratio are among all entities of its field."""
    field = fields[enrol(fields, mention.field)]
    bits = _oddness(field.bursts, mention.readings[BURST])
    if bits > 0 and value_of(mention, BURST) > 1:
        note(mention, ODD_BURST, bits)
    if mention.readings[RATIO] != MISSING:
        bits = _oddness(field.ratios, mention.readings[RATIO])
        if bits > 0 and value_of(mention, RATIO) > 1:
            note(mention, ODD_RATIO, bits)


@inlined
def _oddness(histogram: Record, code: int) -> float:
    """By how many bits reaching this code is rarer than ordinary. Counts it in."""
    level = code // _CODES_PER_LEVEL
    ordinary, reached = _ORDINARY_SHARE * histogram.total, 1.0
    for higher in range(level, _LEVELS):
        reached += histogram.counts[higher]
        if reached >= ordinary:
            break
    histogram.counts[level] += 1
    histogram.total += 1
    if histogram.total > _MEMORY:
        histogram.total /= 2
        for each in range(_LEVELS):
            histogram.counts[each] //= 2
    return 0.0 if reached >= ordinary else clamp(log2(ordinary / reached), 0.0, 16.0)
