"""A reading is one number about an entity's past, kept in one byte of the mention.

Readings are taken when an event is scored and stay with it, so a late label is learnt from what
was known then. Any byte is a valid reading, and 0 means that there was nothing to read.
"""

from typing import Final, NamedTuple, TypeVar

import numpy as np

from scoring.history.arithmetic import clamp, halved
from scoring.kernel import inlined
from scoring.ragged import Array, Record

Number = TypeVar("Number", float, Array)

MISSING: Final = 0
CODES: Final = 256
BINS: Final = 64
# What a posterior share is compared with. It is fixed so that a reading keeps its meaning when
# the base rate moves.
REFERENCE_SHARE: Final = 0.01


class Scale(NamedTuple):
    low: float  # the value of code 1
    step: float  # from one code to the next
    bin_width: float  # for its token
    centre: float  # for the network, which sees (value - centre) / spread
    spread: float


# A count n is read as log2(1 + n), a ratio as its log2, a share as log2 odds over the reference.
(
    # Messages and transactions.
    HOURLY,  # earlier events, with a half-life of an hour
    DAILY,  # of a day
    GAP,  # tens of seconds since the last event, as a count
    AGE,  # hours since the first event, as a count
    YEAR_SHARE,  # the posterior share of bad labels, with a half-life of a year; silence clears
    BAD_RATE,  # bad labels per event, labelled or not, with a half-life of a month
    # Transactions only.
    MONTHLY,
    BURST,  # the last hour's events over the entity's usual hour
    STRANGER,  # 1 if a known user meets this entity for the first time; for the user, how many
    STRANGERS,  # such first meetings, with a half-life of a day
    USUAL,  # the entity's usual amount over the currency's typical one
    SPEND,  # typical amounts paid, as a count with a half-life of a day
    RATIO,  # this amount over the entity's usual one
    PEAK,  # the largest recent such ratio
    SPIKES,  # recent amounts far above the usual, as a count of quarters
    REPEAT,  # 1 if the amount is the same as last time
    WEEK_SHARE,
    MONTH_SHARE,
    RUN,  # bad labels in a row, up to the latest
    RUN_AGE,  # days since the first of them happened
    RUN_RATIO,  # the least of their amounts over their users' usual: if high, blame the users
    LAST_BAD,  # days since the latest bad event, as a count
    # These have weight before any label.
    ODD_BURST,  # by how many bits the burst is rarer than ordinary, in all traffic
    ODD_RATIO,  # the same for the ratio
    VERDICT,  # the label on the account itself
) = range(25)
MESSAGE_READINGS: Final = MONTHLY
LEARNT_READINGS: Final = ODD_BURST

_FLAG: Final = Scale(0, 1, 1, 0, 1)
_SHARE: Final = Scale(-12, 1 / 8, 1, 0, 3)
_RATIO: Final = Scale(-8, 1 / 16, 0.5, 0, 1)
_BITS: Final = Scale(0, 1 / 8, 1, 0, 1)
SCALES: Final = {
    HOURLY: Scale(0, 1 / 16, 1, 0, 1),
    DAILY: Scale(0, 1 / 12, 1, 1, 2),
    GAP: Scale(0, 1 / 8, 2, 10, 4),
    AGE: Scale(0, 1 / 16, 2, 8, 5),
    YEAR_SHARE: _SHARE,
    BAD_RATE: _SHARE,
    MONTHLY: Scale(0, 1 / 10, 1, 3, 4),
    BURST: Scale(-4, 1 / 8, 1, 0, 1),
    STRANGER: _FLAG,
    STRANGERS: Scale(0, 1 / 12, 1, 0, 2),
    USUAL: Scale(-16, 1 / 8, 1, 0, 2),
    SPEND: Scale(0, 1 / 12, 1, 0, 2),
    RATIO: _RATIO,
    PEAK: Scale(0, 1 / 16, 0.5, 0.5, 1),
    SPIKES: Scale(0, 1 / 16, 1, 0, 1.5),
    REPEAT: _FLAG,
    WEEK_SHARE: _SHARE,
    MONTH_SHARE: _SHARE,
    RUN: Scale(0, 1 / 32, 1, 0, 2),
    RUN_AGE: Scale(0, 1 / 4, 2, 0, 14),
    RUN_RATIO: _RATIO,
    LAST_BAD: Scale(0, 1 / 16, 1, 5, 3),
    ODD_BURST: _BITS,
    ODD_RATIO: _BITS,
    VERDICT: _FLAG,
}
_LOW, _STEP, _BIN_WIDTH, _CENTRE, _SPREAD = np.array([SCALES[n] for n in sorted(SCALES)]).T.copy()
_SQUASH: Final = 1.5  # readings have long tails, and no one of them may drown the others
_CODES_PER_UNIT: Final = 1 / _STEP

# By reading and code: the value, the bin, and the network's input. All are 0 for a missing one.
VALUE: Final = _LOW[:, None] + _STEP[:, None] * np.arange(-1, CODES - 1)
BIN: Final = np.minimum(1.5 + (VALUE - _LOW[:, None]) / _BIN_WIDTH[:, None], BINS - 1).astype("u1")
INPUT: Final = (
    _SQUASH * np.tanh((VALUE - _CENTRE[:, None]) / (_SQUASH * _SPREAD[:, None]))
).astype("f4")
VALUE[:, MISSING] = BIN[:, MISSING] = INPUT[:, MISSING] = 0


@inlined
def note(mention: Record, reading: int, value: float) -> None:
    code = 1.5 + (value - _LOW[reading]) * _CODES_PER_UNIT[reading]
    mention.readings[reading] = np.uint8(clamp(code, 1.0, CODES - 1.0))


@inlined
def value_of(mention: Record, reading: int) -> float:
    return float(VALUE[reading, mention.readings[reading]])


@inlined
def bin_of(mention: Record, reading: int) -> int:
    return int(BIN[reading, mention.readings[reading]])


@inlined
def count_of(mention: Record, reading: int) -> float:
    return 1 / halved(value_of(mention, reading)) - 1


def share_from(value: Number) -> Number:
    """The share that a share reading stands for."""
    share: Number = 1 / (1 + 2**-value * (1 - REFERENCE_SHARE) / REFERENCE_SHARE)
    return share
