"""Reads times: ISO 8601, or seconds or milliseconds since 1970. One with no zone is in UTC."""

import math
from datetime import UTC, datetime
from typing import Final

import numpy as np

from scoring.kernel import inlined, inner
from scoring.ragged import Array

_EARLIEST: Final = datetime(1900, 1, 1, tzinfo=UTC).timestamp()
_LATEST: Final = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()
_MILLISECONDS_FROM: Final = 1e11  # the year 5138 in seconds, and 1973 in milliseconds

_FIRST_YEAR, _YEARS = 1970, 200
_MONTH_STARTS: Final = np.arange(12 * _YEARS + 1).astype("M8[M]").astype("M8[D]").astype(np.int64)
_ZERO, _DASH, _COLON, _DOT, _PLUS, _SPACE, _T, _Z = b"0-:.+ TZ"
_NOT_DIGITS: Final = 10**9  # above every part of a time


def read_time(text: str) -> float:
    """Epoch seconds, or NaN for what is not a possible time."""
    text = text.strip().upper().removesuffix(" UTC")
    try:
        return epoch_seconds(float(text))
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return math.nan
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds if _EARLIEST <= seconds <= _LATEST else math.nan


@inlined
def epoch_seconds(number: float) -> float:
    seconds = number / 1000 if number >= _MILLISECONDS_FROM else number
    return seconds if 0 <= seconds <= _LATEST else math.nan


@inner
def read_usual_time(text: Array) -> float:
    """Reads 2027-01-02T10:00:00[.123456][Z|+01:00]. NaN leaves any other form to `read_time`."""
    if len(text) < 19 or not (
        text[4] == text[7] == _DASH
        and text[13] == text[16] == _COLON
        and (text[10] == _T or text[10] == _SPACE)
    ):
        return math.nan
    year, month, day = _number(text, 0, 4) - _FIRST_YEAR, _number(text, 5, 2), _number(text, 8, 2)
    hour, minute, second = _number(text, 11, 2), _number(text, 14, 2), _number(text, 17, 2)
    if not (0 <= year < _YEARS and 1 <= month <= 12 and hour < 24 and max(minute, second) < 60):
        return math.nan
    days = _MONTH_STARTS[12 * year + month - 1] + day - 1
    if day < 1 or days >= _MONTH_STARTS[12 * year + month]:
        return math.nan
    at, microseconds, worth = 19, 0, 100_000
    if len(text) > 20 and text[19] == _DOT and _number(text, 20, 1) < 10:
        at = 20
        while at < len(text) and _number(text, at, 1) < 10:
            at, microseconds, worth = at + 1, microseconds + worth * (text[at] - _ZERO), worth // 10
    seconds = ((days * 24 + hour) * 60 + minute) * 60 + second - _offset(text[at:])
    return float(seconds * 1e6 + microseconds) / 1e6


@inlined
def _offset(zone: Array) -> float:
    if len(zone) == 0 or (len(zone) == 1 and zone[0] == _Z):
        return 0.0
    if len(zone) != 6 or zone[3] != _COLON or (zone[0] != _PLUS and zone[0] != _DASH):
        return math.nan
    hours, minutes = _number(zone, 1, 2), _number(zone, 4, 2)
    seconds = 3600.0 * hours + 60.0 * minutes if hours < 24 and minutes < 60 else math.nan
    return seconds if zone[0] == _PLUS else -seconds


@inner
def _number(text: Array, start: int, digits: int) -> int:
    number = 0
    for index in range(start, start + digits):
        digit = int(text[index]) - _ZERO
        if not 0 <= digit <= 9:
            return _NOT_DIGITS
        number = 10 * number + digit
    return number
