"""Brings cells that people and spreadsheets wrote to the form that JSON would have."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Final

import numpy as np

from pipeline.intake.cells import FALSE, NULL, STRING, TRUE, Cells, values_of
from pipeline.intake.fields import Fields
from scoring.kernel import inlined, kernel
from scoring.ragged import Array, copy_into, from_strings

_SPACE: Final = ord(" ")
_LOWER_CASE: Final = 0x20
_REFUSED: Final = "?"  # fails the checks, which name its line
_NOT_OF_THE_NUMBER: Final = " \u00a0\u202f'’$€£¥₹"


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
            start, stop = starts[column, row], stops[column, row]
            while start < stop and data[stop - 1] <= _SPACE:
                stop -= 1
            while start < stop and data[start] <= _SPACE:
                start += 1
            starts[column, row], stops[column, row] = start, stop
            if start == stop:
                kinds[column, row] = NULL
            for word in (TRUE, FALSE):
                if _spells(data[start:stop], word):
                    copy_into(data, start, word)


@inlined
def _spells(text: Array, word: Array) -> bool:
    matched = 0
    while matched < min(len(text), len(word)) and text[matched] | _LOWER_CASE == word[matched]:
        matched += 1
    return matched == len(text) == len(word)


def blank_nulls(cells: Cells, names: Sequence[str], fields: Fields) -> None:
    """In a table, a row with no text is still a message, and one with no amount a transaction."""
    for name in {*fields.paths("text"), fields.amount}.intersection(names):
        column = names.index(name)
        rows = cells.kinds[column] == NULL
        cells.kinds[column, rows] = STRING
        cells.starts[column, rows] = cells.stops[column, rows] = 0


def respell(cells: Cells, column: int, spell: Callable[[str], str]) -> Cells:
    """The cells, with `spell` applied to each string in one column."""
    rows = np.flatnonzero(cells.kinds[column] == STRING)
    data, offsets = from_strings([spell(text) for text in values_of(cells, column, rows)])
    cells.starts[column, rows] = len(cells.data) + offsets[:-1]
    cells.stops[column, rows] = len(cells.data) + offsets[1:]
    return cells._replace(data=np.concatenate([cells.data, data]))


def plain_amount(decimal: str) -> Callable[[str], str]:
    other = "," if decimal == "." else "."
    grouping = re.compile(rf"[{other}](?=(\d\d[{other}])*\d{{3}}(\D|$))")
    table = str.maketrans(decimal + other, f".{_REFUSED}", _NOT_OF_THE_NUMBER)
    return lambda text: grouping.sub("", text).translate(table)


def iso_time(time_format: str) -> Callable[[str], str]:
    def spell(text: str) -> str:
        with suppress(ValueError):
            return datetime.strptime(text, time_format).isoformat()
        return text and _REFUSED

    return spell
