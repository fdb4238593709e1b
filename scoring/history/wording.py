"""Says in plain words what an amount or an entity's readings show. Never an entity's value."""

import math
from collections.abc import Callable
from typing import Final

from scoring.building import CONTENT_FIELD, USER_FIELD
from scoring.cases import CONTENT, ENTITY, USER
from scoring.history import readings
from scoring.history.arithmetic import DAY
from scoring.history.readings import MISSING, share_from

(AMOUNT, HOUR, PACE, NEWNESS, HABIT, SPREE, RECORD, OWN_AMOUNT, OWN_HOUR, VERDICT, TOPICS) = range(
    11
)
KINDS: Final = {USER: USER_FIELD, ENTITY: "entity", CONTENT: CONTENT_FIELD}

_VALUES: Final[list[list[float]]] = readings.VALUE.tolist()
_SPANS: Final = ((DAY, "day"), (3600, "hour"), (60, "minute"))


def _value(codes: bytes, reading: int) -> float:
    return _VALUES[reading][codes[reading]]


def _count(codes: bytes, reading: int) -> float:
    return math.exp2(_value(codes, reading)) - 1


def _several(count: float, noun: str) -> str:
    return f"1 {noun}" if round(count) == 1 else f"{round(count):,} {noun}s"


def _span(seconds: float) -> str:
    for length, unit in _SPANS:
        if seconds >= length:
            return _several(seconds / length, unit)
    return "under a minute"


def _amount(_time: float, amount: float, oddness: int) -> str:
    if math.isnan(amount):
        return "no amount"
    figure = f"{abs(amount):,.2f}" if abs(amount) >= 0.01 else f"{abs(amount):.2g}"
    if amount < 0:
        return f"refund of {figure}"
    return f"amount {figure}, rarely so high" if oddness else f"amount {figure}"


def _hour(time: float, _amount: float, _oddness: int) -> str:
    return f"time of day {time % DAY // 3600:02.0f}:{time % 3600 // 60:02.0f} UTC"


def _pace(field: str, codes: bytes) -> str:
    if codes[readings.GAP] == MISSING:
        return f"{field}: no earlier events"
    for reading, period in ((readings.HOURLY, "an hour"), (readings.DAILY, "a day")):
        if (events := _count(codes, reading)) >= 1.5:
            return f"{field}: {_several(events + 1, 'event')} in about {period}"
    return f"{field}: last seen {_span(10 * _count(codes, readings.GAP))} before"


def _newness(field: str, codes: bytes) -> str:
    if codes[readings.AGE] == MISSING:
        return f"{field}: never seen before"
    is_user = field == USER_FIELD
    if (strangers := _count(codes, readings.STRANGERS)) >= 2.5:
        met = "first-time details" if is_user else "new users"
        return f"{field}: {strangers:,.0f} {met} in about a day"
    if strangers := _value(codes, readings.STRANGER):
        news = _several(strangers, "first-time detail") if is_user else "new for this user"
        return f"{field}: {news}"
    return f"{field}: known for {_span(3600 * _count(codes, readings.AGE))}"


def _habit(field: str, codes: bytes) -> str:
    if _value(codes, readings.REPEAT):
        return f"{field}: same amount as last time"
    if codes[readings.RATIO] == MISSING:
        return f"{field}: no usual amount to compare with"
    ratio = math.exp2(_value(codes, readings.RATIO))
    figure = f"{ratio:.0f}" if ratio >= 3 else f"{ratio:.2g}"
    return f"amount {figure}x this {field}'s usual"


def _spree(field: str, codes: bytes) -> str:
    if (spikes := _count(codes, readings.SPIKES) / 4) >= 0.5:
        return f"{field}: {_several(max(spikes, 1), 'unusually high amount')} lately"
    return f"{field}: few or no unusual amounts lately"


def _record(field: str, codes: bytes) -> str:
    if (run := _count(codes, readings.RUN)) >= 1.5:
        return f"{field}: {run:.0f} bad labels in a row"
    if codes[readings.LAST_BAD] == MISSING:
        return f"{field}: no bad labels"
    if run:
        return f"{field}: latest label was bad"
    return f"{field}: about {share_from(_value(codes, readings.YEAR_SHARE)):.1%} of labels bad"


def _verdict(field: str, codes: bytes) -> str:
    return f"{field}: account labelled {'bad' if _value(codes, readings.VERDICT) else 'good'}"


OF_EVENTS: Final = {AMOUNT: _amount, HOUR: _hour}
OF_ENTITIES: Final[dict[int, Callable[[str, bytes], str]]] = {
    PACE: _pace,
    NEWNESS: _newness,
    HABIT: _habit,
    SPREE: _spree,
    RECORD: _record,
    OWN_AMOUNT: lambda field, _: f"this amount for this {field}",
    OWN_HOUR: lambda field, _: f"this time of day for this {field}",
    VERDICT: _verdict,
}
