"""Powers and logarithms of two from plain arithmetic.

They are several times faster than the C library's, and give the same bits on every machine,
which replicas need in order to stay equal.
"""

from typing import Final

import numpy as np

from scoring.kernel import inlined

HOUR: Final = 3600.0
DAY: Final = 24 * HOUR
WEEK: Final = 7 * DAY
MONTH: Final = 30 * DAY
YEAR: Final = 365 * DAY

_MANTISSA_BITS: Final = 52
_EXPONENT_BIAS: Final = 1023
_GONE: Final = 40.0  # half-lives; stopping here keeps faded counts clear of subnormal numbers


@inlined
def clamp(value: float, low: float, high: float) -> float:
    """NaN becomes `low`."""
    return min(value, high) if value > low else low


@inlined
def halved(times: float) -> float:
    """2 to the power of -`times`, to four digits, for `times` from 0 to 1000."""
    whole = np.int64(times)
    part = times - whole
    within = 1 + part * (-0.693147 + part * (0.239573 + part * (-0.053261 + part * 0.006835)))
    return within * float(np.int64((_EXPONENT_BIAS - whole) << _MANTISSA_BITS).view(np.float64))


@inlined
def fade(seconds: float, half_life: float) -> float:
    """The share of a count that is left after `seconds`. Never above 1."""
    halvings = seconds * (1 / half_life)
    return halved(max(halvings, 0.0)) if halvings < _GONE else 0.0


@inlined
def log2(value: float) -> float:
    """Within 0.001 for a positive value, and finite for any other."""
    bits = np.float64(value).view(np.int64)
    part = (bits & ((1 << _MANTISSA_BITS) - 1)) * 2.0**-_MANTISSA_BITS
    within = part * (1.422865 + part * (-0.582085 + part * 0.159220))
    return float((bits >> _MANTISSA_BITS) - _EXPONENT_BIAS + within)
