"""Brings cells that people and spreadsheets wrote to the form that JSON would have."""

import math
from collections.abc import Sequence
from typing import Final

import numpy as np

from pipeline.intake.cells import FALSE, FLOAT, INTEGER, NULL, STRING, TRUE, Cells
from pipeline.intake.checks import unspaced
from pipeline.intake.fields import Fields
from pipeline.intake.times import read_usual_time
from scoring.kernel import inlined, kernel
from scoring.ragged import Array, copy_into, from_strings

EVERY_CELL, ODD_AMOUNTS, ODD_TIMES = range(3)

_MINUS, _DOT, _ZERO, _NINE = b"-.09"
_LOWER_CASE: Final = 0x20
_GROUP_DIGITS: Final = 3
# Not NA or Nan, which may be a country or a name.
_NULL, _NOT_A_NUMBER, _NOT_GIVEN = (
    np.frombuffer(one, np.uint8) for one in (b"NULL", b"NaN", b"\\N")
)


def tidy_cells(cells: Cells, is_text: Sequence[bool]) -> None:
    """Outside the text columns, trim spaces, make empty cells null, and spell booleans small."""
    columns = np.flatnonzero(np.logical_not(is_text))
    _tidy(cells.kinds, cells.starts, cells.stops, cells.data, columns)


@kernel
def _tidy(kinds: Array, starts: Array, stops: Array, data: Array, columns: Array) -> None:
    for column in columns:
        for row in range(kinds.shape[1]):
            if kinds[column, row] == NULL:
                continue
            start, stop = unspaced(data, starts[column, row], stops[column, row])
            starts[column, row], stops[column, row] = start, stop
            if start == stop or _is_null(data[start:stop]):
                kinds[column, row] = NULL
            for word in (TRUE, FALSE):
                if _spells(data[start:stop], word, _LOWER_CASE):
                    copy_into(data, start, word)


@inlined
def _is_null(text: Array) -> bool:
    return (
        _spells(text, _NULL, 0) or _spells(text, _NOT_A_NUMBER, 0) or _spells(text, _NOT_GIVEN, 0)
    )


@inlined
def _spells(text: Array, word: Array, case: int) -> bool:
    matched = 0
    while matched < min(len(text), len(word)) and text[matched] | case == word[matched]:
        matched += 1
    return matched == len(text) == len(word)


def blank_nulls(cells: Cells, names: Sequence[str], fields: Fields) -> None:
    """In a table, a row with no text is still a message, and one with no amount a transaction."""
    for name in {*fields.paths("text"), fields.amount}.intersection(names):
        column = names.index(name)
        rows = cells.kinds[column] == NULL
        cells.kinds[column, rows] = STRING
        cells.starts[column, rows] = cells.stops[column, rows] = 0


def rows_among(cells: Cells, column: int, which: int) -> Array:
    marks = np.empty(cells.kinds.shape[1], np.bool_)
    _mark(cells.kinds[column], cells.starts[column], cells.stops[column], cells.data, which, marks)
    return np.flatnonzero(marks)


@kernel
def _mark(kinds: Array, starts: Array, stops: Array, data: Array, which: int, marks: Array) -> None:
    for row in range(len(marks)):
        if kinds[row] != STRING:
            marks[row] = which == EVERY_CELL and kinds[row] in (INTEGER, FLOAT)
            continue
        text = data[starts[row] : stops[row]]
        if which == EVERY_CELL:
            marks[row] = True
        elif which == ODD_TIMES:
            marks[row] = math.isnan(read_usual_time(text)) and _decimals(text) < 0
        else:
            marks[row] = _decimals(text) in (-1, _GROUP_DIGITS)


@inlined
def _decimals(text: Array) -> int:
    """How many digits follow the point of a plain number, and -1 for any other text."""
    point = -1
    for at in range(len(text)):
        if text[at] == _DOT and point < 0:
            point = at
        elif not (_ZERO <= text[at] <= _NINE or (at == 0 and text[at] == _MINUS)):
            return -1
    return 0 if point < 0 else len(text) - 1 - point


def respell(cells: Cells, column: int, rows: Array, texts: Sequence[str]) -> Cells:
    """The cells, with `texts` in those rows of one column."""
    data, offsets = from_strings(texts)
    cells.kinds[column, rows] = STRING
    cells.starts[column, rows] = len(cells.data) + offsets[:-1]
    cells.stops[column, rows] = len(cells.data) + offsets[1:]
    return cells._replace(data=np.concatenate([cells.data, data]))
