"""The order in which a file's rows are learnt, and how many go into one commit."""

from collections.abc import Iterable, Iterator
from typing import Final

import numpy as np

from pipeline.intake.batches import Rows
from pipeline.intake.files.regrouping import joined, some_rows

ROWS_A_COMMIT: Final = 32_768
TEXT_BYTES_A_COMMIT: Final = 2_000_000
COMMITS_ORDERED_TOGETHER: Final = 16


def portions(stretches: Iterable[Rows]) -> Iterator[Rows]:
    """The rows in the order to learn them, in pieces that Redis takes without a long pause."""
    held: list[Rows] = []
    for rows in stretches:
        held.append(rows)
        if sum(map(_commits, held)) > COMMITS_ORDERED_TOGETHER:
            yield from _ordered(joined(held))
            held = []
    if held:
        yield from _ordered(joined(held))


def _ordered(rows: Rows) -> Iterator[Rows]:
    # Exports often come newest first; with no times, all good rows often come before all bad.
    times = rows.events.times
    order = (
        times.argsort(kind="stable")
        if rows.timed
        else np.random.default_rng(0).permutation(len(times))
    )
    return (
        some_rows(rows, part)
        for part in np.array_split(order, int(_commits(rows)) + 1)
        if len(part)
    )


def _commits(rows: Rows) -> float:
    return len(rows.events) / ROWS_A_COMMIT + len(rows.events.texts.data) / TEXT_BYTES_A_COMMIT
