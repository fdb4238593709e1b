"""Each event's history as named numbers, for rules: `user_events_1h`, `card_posterior`, ..."""

from collections.abc import Iterable
from typing import Final

import numpy as np
from numpy.typing import NDArray

from scoring.building import CONTENT_FIELD, short_hash
from scoring.cases import Cases
from scoring.history import readings
from scoring.history.readings import MISSING, VALUE, share_from
from scoring.ragged import Array, lengths_of


def _measure(reading: int, values: Array, otherwise: float) -> tuple[int, Array]:
    by_code = values[reading].copy()
    by_code[MISSING] = otherwise
    return reading, by_code


_COUNTS: Final = np.exp2(VALUE) - 1
# By suffix: the reading, and the number that each of its codes stands for.
MEASURES: Final = {
    "events_1h": _measure(readings.HOURLY, _COUNTS.round(), 0),
    "events_1d": _measure(readings.DAILY, _COUNTS.round(), 0),
    "events_30d": _measure(readings.MONTHLY, _COUNTS.round(), 0),
    "seconds_since_last": _measure(readings.GAP, 10 * _COUNTS, np.nan),
    "age_days": _measure(readings.AGE, _COUNTS / 24, 0),
    "first_meetings": _measure(readings.STRANGER, VALUE, 0),
    "first_meetings_1d": _measure(readings.STRANGERS, _COUNTS.round(), 0),
    "amount_ratio": _measure(readings.RATIO, np.exp2(VALUE), np.nan),
    "posterior": _measure(readings.MONTH_SHARE, share_from(VALUE), np.nan),
    "bad_in_a_row": _measure(readings.RUN, _COUNTS.round(), 0),
    "days_since_bad": _measure(readings.LAST_BAD, _COUNTS, np.nan),
}


def split_name(name: str) -> tuple[str, str] | None:
    """The field and the measure of a history column, or None for any other name."""
    for measure in MEASURES:
        field = name.removesuffix(f"_{measure}")
        if field and field != name:
            return field, measure
    return None


def history_columns(
    key: np.uint64, cases: Cases, names: Iterable[str]
) -> dict[str, NDArray[np.float64]]:
    """Of scored cases, the columns among `names` that are history's. NaN is a missing value."""
    mentions = cases.mentions.data
    owners = np.repeat(np.arange(len(cases.facts)), lengths_of(cases.mentions))
    columns = {}
    for name in names:
        if parts := split_name(name):
            field, (reading, by_code) = parts[0], MEASURES[parts[1]]
            field = CONTENT_FIELD if field == CONTENT_FIELD.replace(" ", "_") else field
            found = mentions["field"] == short_hash(key, field)
            columns[name] = np.full(len(cases.facts), np.nan)
            columns[name][owners[found]] = by_code[mentions["readings"][found, reading]]
    return columns
