"""Says in plain words what an amount or an entity's readings show. Never an entity's value."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Final

from scoring.building import USER_FIELD
from scoring.history import readings
from scoring.history.arithmetic import DAY
from scoring.history.readings import MISSING, share_from

(AMOUNT, HOUR, PACE, NEWNESS, HABIT, SPREE, RECORD, OWN_AMOUNT, OWN_HOUR, VERDICT, TOPICS) = range(
    11
)

_VALUES: Final[list[list[float]]] = readings.VALUE.tolist()
_SPANS: Final = ((DAY, "day"), (3600, "hour"), (60, "minute"))


def _value(reading: int, code: int) -> float:
    return _VALUES[reading][code]


def _count(reading: int, code: int) -> float:
    return math.exp2(_VALUES[reading][code]) - 1


def _several(count: float, noun: str) -> str:
    return f"1 {noun}" if round(count) == 1 else f"{round(count):,} {noun}s"


def _span(seconds: float) -> str:
    for length, unit in _SPANS:
        if seconds >= length:
            return _several(seconds / length, unit)
    return "under a minute"


def of_amount(amount: float, oddness: int) -> str:
    if math.isnan(amount):
        return "no amount"
    figure = f"{abs(amount):,.2f}" if abs(amount) >= 0.01 else f"{abs(amount):.2g}"
    if amount < 0:
        return f"refund of {figure}"
    return f"amount {figure}, rarely so high" if oddness else f"amount {figure}"


@cache
def of_minute(minute: int) -> str:
    return f"time of day {minute // 60:02}:{minute % 60:02} UTC"


@lru_cache(maxsize=1 << 15)
def of_entity(topic: int, field: str, codes: int) -> str:
    """`codes` has a byte for each reading that the topic tells of, the first in the lowest."""
    phrase, told = PHRASES[topic]
    return phrase(field, *codes.to_bytes(len(told), "little"))


def _pace(field: str, gap: int, hourly: int, daily: int) -> str:
    if gap == MISSING:
        return f"{field}: no earlier events"
    if (events := _count(readings.HOURLY, hourly)) >= 1.5:
        return f"{field}: {events + 1:,.0f} events in about an hour"
    if (events := _count(readings.DAILY, daily)) >= 1.5:
        return f"{field}: {events + 1:,.0f} events in about a day"
    return f"{field}: last seen {_span(10 * _count(readings.GAP, gap))} before"


def _newness(field: str, age: int, lately: int, now: int) -> str:
    if age == MISSING:
        return f"{field}: never seen before"
    is_user = field == USER_FIELD
    if (strangers := _count(readings.STRANGERS, lately)) >= 2.5:
        met = "first-time details" if is_user else "new users"
        return f"{field}: {strangers:,.0f} {met} in about a day"
    if strangers := _value(readings.STRANGER, now):
        news = _several(strangers, "first-time detail") if is_user else "new for this user"
        return f"{field}: {news}"
    return f"{field}: known for {_span(3600 * _count(readings.AGE, age))}"


def _habit(field: str, repeat: int, ratio: int) -> str:
    if _value(readings.REPEAT, repeat):
        return f"{field}: same amount as last time"
    if ratio == MISSING:
        return f"{field}: no usual amount to compare with"
    times = math.exp2(_value(readings.RATIO, ratio))
    figure = f"{times:.0f}" if times >= 3 else f"{times:.2g}"
    return f"amount {figure}x this {field}'s usual"


def _spree(field: str, quarters: int) -> str:
    if (spikes := _count(readings.SPIKES, quarters) / 4) >= 0.5:
        return f"{field}: {_several(max(spikes, 1), 'unusually high amount')} lately"
    return f"{field}: few or no unusual amounts lately"


def _record(field: str, run: int, last_bad: int, share: int) -> str:
    if (in_a_row := _count(readings.RUN, run)) >= 1.5:
        return f"{field}: {in_a_row:.0f} bad labels in a row"
    if last_bad == MISSING:
        return f"{field}: no bad labels"
    if in_a_row:
        return f"{field}: latest label was bad"
    return f"{field}: about {share_from(_value(readings.YEAR_SHARE, share)):.1%} of labels bad"


def _verdict(field: str, verdict: int) -> str:
    return f"{field}: account labelled {'bad' if _value(readings.VERDICT, verdict) else 'good'}"


# Each topic of an entity, with the readings that it tells of.
PHRASES: Final[dict[int, tuple[Callable[..., str], tuple[int, ...]]]] = {
    PACE: (_pace, (readings.GAP, readings.HOURLY, readings.DAILY)),
    NEWNESS: (_newness, (readings.AGE, readings.STRANGERS, readings.STRANGER)),
    HABIT: (_habit, (readings.REPEAT, readings.RATIO)),
    SPREE: (_spree, (readings.SPIKES,)),
    RECORD: (_record, (readings.RUN, readings.LAST_BAD, readings.YEAR_SHARE)),
    OWN_AMOUNT: (lambda field: f"this amount for this {field}", ()),
    OWN_HOUR: (lambda field: f"this time of day for this {field}", ()),
    VERDICT: (_verdict, (readings.VERDICT,)),
}
