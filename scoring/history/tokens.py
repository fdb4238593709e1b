"""Amounts and readings as tokens: a bin each, and a few pairs of bins."""

import math
from typing import Final

import numpy as np

from scoring.cases import USER
from scoring.hashing import mix
from scoring.history import readings
from scoring.history.arithmetic import DAY, HOUR, clamp, log2
from scoring.history.buckets import scaled
from scoring.history.readings import BINS, LEARNT_READINGS, MESSAGE_READINGS, bin_of, value_of
from scoring.history.traffic import FIELDS
from scoring.kernel import inlined
from scoring.ragged import Array, Record

# A token's kind is a reading, or one of these.
(
    FINE_RATIO,
    RATIO_AND_SPIKES,
    RATIO_AND_PEAK,
    RATIO_AND_SHARE,
    AMOUNT_AND_PEAK,
    AMOUNT_AND_DAILY,
    AMOUNT_AND_MONTHLY,
    AMOUNT_AND_SHARE,
    OWN_AMOUNT,  # the entity itself with the amount
    OWN_FINE_AMOUNT,
    OWN_HOUR,
    AMOUNT,
    FINE_AMOUNT,
    FINEST_AMOUNT,
    HOUR_OF_DAY,
    AMOUNT_AND_HOUR,
    KINDS,
) = range(LEARNT_READINGS, LEARNT_READINGS + 17)
_WITH_AMOUNT: Final = (
    (AMOUNT_AND_DAILY, readings.DAILY),
    (AMOUNT_AND_MONTHLY, readings.MONTHLY),
    (AMOUNT_AND_SHARE, readings.YEAR_SHARE),
)

# A family is a kind in a field. Later fields share the gains of the last group.
_GROUPS: Final = 12
FAMILIES: Final = _GROUPS * KINDS
MOST_TOKENS: Final = (FIELDS + 1) * KINDS

# Readings have slots of their own. The entities' own tokens have no bound, so they are kept
# apart, where they collide only with each other.
FAMILY_SHIFT: Final = 18  # a token is its family above its slot
SLOTS: Final = 1 << FAMILY_SHIFT
_PAIRS: Final = 1 << 16
_OWN: Final = 1 << 17
_BUSY: Final = 6.5  # as a MONTHLY reading: an entity with under 90 events cannot fill its own


@inlined
def kind_of(token: int) -> int:
    return (token >> FAMILY_SHIFT) % KINDS


@inlined
def hour_of(fact: Record) -> int:
    days = clamp(fact.time, -1e12, 1e12) * (1 / DAY)
    return min(int((days - math.floor(days)) * (DAY / HOUR)), 23)


@inlined
def _level(fact: Record) -> int:
    """The amount in sixteenths of a doubling. Each currency, refunds and zero lie far apart."""
    sign = 0 if fact.amount > 0 else 1 if fact.amount < 0 else 2 if fact.amount == 0 else 3
    size = clamp(16 * log2(abs(fact.amount)) + 1024, 0.0, 4095.0) if sign < 2 else 0.0
    return (((int(fact.currency) << 2) + sign) << 12) + int(size)


@inlined
def _token(kind: int, field: int, slot: int) -> int:
    return ((min(field, _GROUPS - 1) * KINDS + kind) << FAMILY_SHIFT) | slot


@inlined
def _pair(kind: int, field: int, first: int, second: int) -> int:
    hashed = mix(np.uint64(first), ((second * FIELDS + field) * KINDS + kind) << 48)
    return _token(kind, field, _PAIRS + scaled(hashed, _PAIRS))


@inlined
def _own(kind: int, field: int, mention: Record, value: int) -> int:
    hashed = mix(mention.key, value * KINDS + kind)
    return _token(kind, field, _OWN + scaled(hashed, _OWN))


@inlined
def amount_token(fact: Record) -> int:
    return _pair(AMOUNT, 0, _level(fact) >> 4, 0)


@inlined
def hour_token(fact: Record) -> int:
    return _pair(HOUR_OF_DAY, 0, hour_of(fact) // 2, 0)


@inlined
def reading_token(reading: int, mention: Record, field: int) -> int:
    slot = (field * LEARNT_READINGS + reading) * BINS + bin_of(mention, reading)
    return _token(reading, field, slot)


@inlined
def event_tokens(tokens: Array, fact: Record) -> int:
    if fact.message:
        return 0
    level, hour = _level(fact), hour_of(fact)
    tokens[0] = amount_token(fact)
    tokens[1] = _pair(FINE_AMOUNT, 0, level >> 2, 0)
    tokens[2] = _pair(FINEST_AMOUNT, 0, level, 0)
    tokens[3] = hour_token(fact)
    tokens[4] = _pair(AMOUNT_AND_HOUR, 0, level >> 4, hour // 4)
    return 5


@inlined
def mention_tokens(tokens: Array, at: int, fact: Record, mention: Record, field: int) -> int:
    """Write a mention's tokens from `at` on, and return where they end."""
    written = tokens[at:]
    taken = MESSAGE_READINGS if fact.message else LEARNT_READINGS
    for reading in range(taken):
        written[reading] = reading_token(reading, mention, field)
    if fact.message:
        return at + taken
    level = _level(fact)
    for kind, reading in _WITH_AMOUNT:
        written[taken] = _pair(kind, field, level >> 5, bin_of(mention, reading) // 2)
        taken += 1
    if mention.kind == USER:
        ratio, peak = bin_of(mention, readings.RATIO), bin_of(mention, readings.PEAK)
        spikes = bin_of(mention, readings.SPIKES)
        share = bin_of(mention, readings.WEEK_SHARE) // 2
        written[taken] = _pair(FINE_RATIO, field, mention.readings[readings.RATIO] // 4, 0)
        written[taken + 1] = _pair(RATIO_AND_SPIKES, field, ratio, spikes)
        written[taken + 2] = _pair(RATIO_AND_PEAK, field, ratio, peak)
        written[taken + 3] = _pair(RATIO_AND_SHARE, field, ratio, share)
        written[taken + 4] = _pair(AMOUNT_AND_PEAK, field, level >> 4, peak)
        taken += 5
    elif value_of(mention, readings.MONTHLY) >= _BUSY:
        written[taken] = _own(OWN_AMOUNT, field, mention, level >> 4)
        written[taken + 1] = _own(OWN_FINE_AMOUNT, field, mention, level >> 2)
        written[taken + 2] = _own(OWN_HOUR, field, mention, hour_of(fact) // 4)
        taken += 3
    return at + taken
