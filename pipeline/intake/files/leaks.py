"""Finds columns that give the label away. A model that reads one is only good in a backtest."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Final

import numpy as np

from scoring.ragged import Array
from scoring.ranking import ranking_of, roc_auc

_FEWEST_OF_A_CLASS: Final = 10
_MOST_CATEGORIES: Final = 50  # with more it is an entity, whose repeat offenders are fair evidence
_NEARLY_ALL: Final = 0.98
_LEAST_SHARE_OF_BAD: Final = 0.1
_BY_CHANCE: Final = 1e-9


def leak_in(values: Sequence[Any], bad: Array, *, only_gaps: bool = False) -> str | None:
    """How the column tells which rows are bad, or None if it does not."""
    if min(bad.sum(), (~bad).sum()) < _FEWEST_OF_A_CLASS:
        return None
    missing = np.array([value is None or value == "" for value in values])
    for rows, state in ((missing, "missing"), (~missing, "given")):
        if _is_all_bad(rows, bad):
            return f"it is {state} on {rows.sum():,} rows, and {bad[rows].sum():,} of them are bad"
    if only_gaps:
        return None
    groups = defaultdict(list)
    for row, value in enumerate(values):
        groups[str(value)].append(row)
    if len(groups) <= min(_MOST_CATEGORIES, len(values) / 5):
        rates = np.zeros(len(values))
        for rows_of_value in groups.values():
            rates[rows_of_value] = bad[rows_of_value].mean()
        return "its value alone tells the label" if separates(rates, bad) else None
    try:
        numbers = np.array([float(value or 0) for value in values])
    except (TypeError, ValueError, OverflowError):
        return None
    return "its size alone tells the label" if separates(numbers, bad) else None


def separates(numbers: Array, bad: Array) -> bool:
    """Whether nearly every bad row lies to one side of nearly every good one."""
    if min(bad.sum(), (~bad).sum()) < _FEWEST_OF_A_CLASS:
        return False
    area = roc_auc(ranking_of(numbers, bad)) or 0.0
    return max(area, 1 - area) >= _NEARLY_ALL


def _is_all_bad(rows: Array, bad: Array) -> bool:
    hits = int(bad[rows].sum())
    return bool(
        hits >= max(_NEARLY_ALL * rows.sum(), _LEAST_SHARE_OF_BAD * bad.sum())
        and hits * math.log(bad.mean()) < math.log(_BY_CHANCE)
    )
