"""Reads cells into checked columns. The kernel does the usual, and Python the rare."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from pipeline import limits
from pipeline.intake import checks
from pipeline.intake.cards import mask_cards
from pipeline.intake.cells import NULL, Cells, text_of
from pipeline.intake.faults import Faults, Unreadable
from pipeline.intake.names import stored_name
from pipeline.intake.times import read_time
from scoring.ragged import Array, Ragged, concatenate, from_strings, take, to_strings

_FAULTY: Final = checks.WRONG_TYPE | checks.TOO_LONG | checks.IMPOSSIBLE
_NEEDS_A_LOOK: Final = _FAULTY | checks.UNUSUAL | checks.CARD | checks.NOT_ASCII
_EXPECTED: Final = {
    checks.NAME: "a string or an integer",
    checks.CODE: "a string or an integer",
    checks.CATEGORY: "a string, an integer or a boolean",
    checks.TEXT: "a string",
    checks.MAIL: "a string",
    checks.TIME: "a possible time in ISO 8601, or in epoch seconds or milliseconds",
    checks.MONEY: f"a finite number like 1234.5, of at most {limits.AMOUNT:.0e}",
    checks.FACTOR: "a finite number above zero",
}
_LONGEST: Final = {checks.TEXT: limits.TEXT_BYTES, checks.MAIL: limits.RECORD_BYTES}


class Wanted(NamedTuple):
    """A column to read. The strings of several sources are joined, one a line."""

    holds: int
    sources: Sequence[str]
    masked: bool = True
    opaque: bool = False  # an id keeps its own spelling


class Plan:
    """Where the wanted columns are, among cells with the given names."""

    def __init__(self, names: Sequence[str], wanted: Sequence[Wanted], amount: str = "") -> None:
        places = {name: place for place, name in enumerate(names)}
        self.names, self.wanted = names, wanted
        self.amount_source = places.get(amount, checks.NO_SOURCE)
        self.sources = [[places[name] for name in one.sources if name in places] for one in wanted]
        self.table = np.full((len(wanted), 1 + max(map(len, self.sources))), checks.NO_SOURCE)
        for row, one, sources in zip(self.table, wanted, self.sources, strict=True):
            row[: 1 + len(sources)] = one.holds, *sources
        used = [source for sources in self.sources for source in sources]
        self.most_uses = max(map(used.count, used), default=0)


class Columns(NamedTuple):
    """Each is indexed by the place of the column in the plan."""

    strings: list[Ragged]
    numbers: Array
    marks: Array
    all_marks: list[int]

    def rows_marked(self, column: int, mark: int) -> Array:
        return np.flatnonzero(self.marks[column] & mark)


def read_columns(cells: Cells, plan: Plan, card_key: bytes, faults: Faults) -> Columns:
    """Adds to `faults` the rows that have a cell which does not fit its column."""
    count, rows = len(plan.wanted), cells.kinds.shape[1]
    data = np.empty((len(cells.data) + cells.kinds.size) * plan.most_uses, np.uint8)
    offsets = np.empty((count, rows + 1), np.int64)
    numbers = np.empty((count, rows), np.float64)
    marks = np.empty((count, rows), np.uint8)
    summary = np.empty((count, 3), np.int64)
    checks.check_cells(
        *cells, plan.table, plan.amount_source, data, offsets, numbers, marks, summary
    )
    columns = Columns([], numbers, marks, [])
    for column, (start, stop, all_marks) in enumerate(summary.tolist()):
        columns.strings.append(Ragged(data[start:stop], offsets[column]))
        columns.all_marks.append(all_marks)
        if all_marks & _NEEDS_A_LOOK:
            _look_again(cells, plan, columns, column, card_key, faults)
    return columns


def _look_again(
    cells: Cells, plan: Plan, columns: Columns, column: int, card_key: bytes, faults: Faults
) -> None:
    holds, marks = plan.wanted[column].holds, columns.marks[column]
    for row in columns.rows_marked(column, checks.UNUSUAL).tolist():
        text = text_of(cells, plan.sources[column][0], row).decode(errors="replace")
        columns.numbers[column, row] = number = _read_number(holds, text)
        marks[row] = checks.IMPOSSIBLE if math.isnan(number) else checks.PRESENT
    for row in columns.rows_marked(column, _FAULTY).tolist():
        given = [plan.names[at] for at in plan.sources[column] if cells.kinds[at, row] != NULL]
        faults.setdefault(row, _fault(holds, marks[row], " or ".join(map(repr, given))))
    rows = columns.rows_marked(column, checks.CARD | checks.NOT_ASCII)
    if len(rows):
        strings, wanted = columns.strings[column], plan.wanted[column]
        spelt = [_spelling(text, wanted, card_key) for text in to_strings(take(strings, rows))]
        columns.strings[column] = with_rows(strings, rows, spelt)


def _spelling(text: str, wanted: Wanted, card_key: bytes) -> str:
    key = card_key if wanted.masked else None
    if wanted.holds == checks.CODE:
        text = unicodedata.normalize("NFKC", text).strip().upper()
    as_written = wanted.opaque or wanted.holds == checks.TEXT
    return mask_cards(text, key) if as_written else stored_name(text, key)


def _read_number(holds: int, text: str) -> float:
    if holds == checks.TIME:
        return read_time(text)
    try:
        return checks.possible_number(holds, float(text))
    except ValueError:
        return math.nan


def _fault(holds: int, mark: int, field: str) -> Unreadable:
    if mark & checks.TOO_LONG:
        longest = _LONGEST.get(holds, limits.NAME_BYTES)
        return Unreadable("past_limit", f"{field} is over {longest:,} bytes")
    message = f"{field} is not {_EXPECTED[holds]}"
    if mark & checks.WRONG_TYPE:
        return Unreadable("wrong_type", message)
    return Unreadable("bad_time" if holds == checks.TIME else "bad_number", message)


def with_rows(column: Ragged, rows: Array, values: Sequence[str]) -> Ragged:
    """The column with `values` in place of those at `rows`, which ascend."""
    count, fresh = len(column.offsets) - 1, from_strings(values)
    if len(rows) == count:
        return fresh
    chosen = np.arange(count)
    chosen[rows] = np.arange(count, count + len(rows))
    return take(concatenate([column, fresh]), chosen)
