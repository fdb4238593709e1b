"""Times as people and spreadsheets write them: 9 Jan 2027, 09/01/2027 5:45 PM, 46396.74."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Final

from pipeline.intake.faults import Unreadable
from pipeline.intake.times import read_time

DAY_FIRST, MONTH_FIRST = "d", "m"

_YEAR_LAST: Final = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d./-])")
_PAST_THE_HOUR: Final = re.compile(r"(?<=\d):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?![\d:])")
_BEFORE_OFFSET: Final = re.compile(r"(GMT|UTC)(?=[+-])")  # dateutil would turn the sign round
_LONGEST: Final = 80
_MONTHS: Final = 12
_LAST_CENTURY_FROM: Final = 69  # as POSIX has it
_SERIAL_ORIGIN: Final = datetime(1899, 12, 30)
_LIKELY_SERIALS: Final = range(36_526, 54_789)  # the years 2000 to 2049
_COMPACT_DAY: Final = re.compile(r"20[0-4]\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?")


def day_orders(text: str) -> str:
    """The orders of day and month under which it may be a date."""
    found = _YEAR_LAST.match(text.strip())
    if not found:
        return ""
    first, second = int(found[1]), int(found[3])
    by_custom = found[2] == "." and second <= _MONTHS  # nobody puts the month first with dots
    return DAY_FIRST * (second <= _MONTHS) + MONTH_FIRST * (first <= _MONTHS and not by_custom)


def plain_time(text: str, column_order: Callable[[], str | None]) -> str:
    """In epoch seconds or ISO 8601. What is no time stays as it is, for the checks to refuse."""
    if len(text) > _LONGEST or not math.isnan(read_time(text)):
        return text
    # dateutil is slow, so it reads each hour once, and the minutes and seconds are added here.
    past = _PAST_THE_HOUR.search(text)
    hour = f"{text[: past.start()]}:00{text[past.end() :]}" if past else text
    start = _read_hour(hour.strip(), column_order)
    if start is None:
        return text
    seconds = 60 * int(past[1]) + float(past[2] or 0) if past else 0
    return (start + timedelta(seconds=seconds)).isoformat()


@lru_cache(maxsize=4096)
def _read_hour(text: str, column_order: Callable[[], str | None]) -> datetime | None:
    from dateutil import parser

    if found := _YEAR_LAST.match(text):
        if found[2] == "-" and len(found[4]) < 4:
            return None  # the year may as well be first
        text = _year_first(found, column_order) + text[found.end() :]
    try:
        # A part that the text lacks is taken from the default, and so shows as a difference.
        one, other = (
            parser.parse(_BEFORE_OFFSET.sub("", text), default=default, tzinfos=_offset_of)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    except (ValueError, OverflowError):
        return None
    return one if one.date() == other.date() else None


def _year_first(date: re.Match[str], column_order: Callable[[], str | None]) -> str:
    day, month, year = (int(date[part]) for part in (1, 3, 4))
    order = column_order() if day != month else DAY_FIRST
    if order is None and day_orders(date[0]):
        doubt = (
            f"{date[0]} may have the day or the month first, and the other rows do not settle it"
        )
        raise Unreadable("bad_time", f"{doubt}; add --day-first or --month-first")
    if order == MONTH_FIRST:
        day, month = month, day
    if len(date[4]) < 4:
        year += 1900 if year >= _LAST_CENTURY_FROM else 2000
    return f"{year:04}-{month:02}-{day:02}" if month <= _MONTHS else "no date"


def _offset_of(zone: str | None, offset: int | None) -> int:
    if zone and offset is None:
        raise ValueError  # names such as CST and IST stand for several zones
    return offset or 0


def time_by_format(text: str, time_format: str) -> str:
    if time_format == "%s":
        return text
    try:
        return datetime.strptime(text, time_format).isoformat()
    except ValueError:
        raise Unreadable("bad_time", f"the time does not fit {time_format}") from None


def are_serial_days(texts: Sequence[str]) -> bool:
    """Whether they count days as spreadsheets do. As epoch seconds all would be in one morning."""
    days = (re.split("[.,]", text)[0] for text in texts)
    return all(len(day) == 5 and day.isdecimal() and int(day) in _LIKELY_SERIALS for day in days)


def time_of_serial(text: str) -> str:
    try:
        days = timedelta(seconds=round(float(text.replace(",", ".")) * 86_400, 3))
        return (_SERIAL_ORIGIN + days).replace(tzinfo=UTC).isoformat()
    except (ValueError, OverflowError):
        return text


def are_compact_days(texts: Sequence[str]) -> bool:
    """Whether they are like 20270109 or 20270109104700, and so no epoch times."""
    return all(map(_COMPACT_DAY.fullmatch, texts))


def time_of_compact(text: str) -> str:
    return f"{text[:8]}T{text[8:] or '00'}"
