"""The order of a replay. A late label is only late if the rows come in order of time."""

from collections.abc import Iterable, Iterator
from typing import Final

import numpy as np

from pipeline.intake.batches import Rows
from pipeline.intake.files.regrouping import joined, some_rows
from scoring.ragged import Array

_ROWS_A_BATCH: Final = 8192


class OutOfOrder(Exception):
    """A row is older than one before it, so it would be scored with labels from its future."""


def in_order(batches: Iterable[Rows], slack: float) -> Iterator[Rows]:
    """The batches, until one has a row that is more than `slack` seconds out of order."""
    latest = -np.inf
    for rows in batches:
        clock = np.maximum(np.maximum.accumulate(rows.events.times), latest)
        if (clock - rows.events.times).max() > slack:
            raise OutOfOrder
        latest = clock[-1]
        yield rows


def sorted_by_time(batches: Iterable[Rows]) -> tuple[list[Rows], Array]:
    """All the rows, held in memory, and where in the file each one was."""
    parts = list(batches)
    if not parts:
        return [], np.zeros(0, np.int64)
    whole = joined(parts)
    order = whole.events.times.argsort(kind="stable")
    starts = range(0, len(order), _ROWS_A_BATCH)
    return [some_rows(whole, order[start : start + _ROWS_A_BATCH]) for start in starts], order
