"""Turns columns into self-contained rows and back.

A row is its cells. A cell is its size in LEB128, then its bytes. Records have many zeros, so each
eight 32-bit words of them become a byte that marks those which are not zero, and then those alone.
"""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np

from scoring.kernel import inlined, int64, kernel, uint32
from scoring.ragged import Array, Ragged, copy_into

_WORD: Final = 4
_GROUP: Final = 8 * _WORD
_DIGIT_BITS: Final = 7
_MORE: Final = 1 << _DIGIT_BITS
_MOST_DIGITS: Final = 5


def fixed(array: Array) -> Ragged:
    """A column with one element in each row."""
    return Ragged(array, np.arange(len(array) + 1))


def pack(columns: Sequence[Ragged]) -> Ragged:
    offsets = np.empty_like(columns[0].offsets)
    size = sum(data.nbytes for data, _ in columns)
    framing = size // _GROUP + len(offsets) * len(columns) * (_MOST_DIGITS + 1)
    rows = np.empty(size + framing + _GROUP, np.uint8)
    opaque = tuple(
        (data.view(np.uint8), starts, data.itemsize, _is_sparse(data.dtype))
        for data, starts in columns
    )
    _write_rows(opaque, rows, offsets)
    return Ragged(rows[: offsets[-1]], offsets)


def unpack(rows: Ragged, dtypes: Sequence[np.dtype[Any]]) -> list[Ragged]:
    """The first columns of the rows. Whatever the bytes, no cell reaches past its row."""
    columns, cursors = [], rows.offsets[:-1].copy()
    for dtype in dtypes:
        sparse, offsets = _is_sparse(dtype), np.zeros_like(rows.offsets)
        data = np.empty(len(rows.data) * (_GROUP if sparse else 1), np.uint8)
        _read_cells(rows, dtype.itemsize, sparse, cursors, data, offsets)
        columns.append(Ragged(data[: offsets[-1] * dtype.itemsize].copy().view(dtype), offsets))
    return columns


def _is_sparse(dtype: np.dtype[Any]) -> bool:
    return dtype.names is not None and dtype.itemsize % _WORD == 0


@kernel
def _write_rows(
    columns: tuple[tuple[Array, Array, int, bool], ...], rows: Array, offsets: Array
) -> None:
    at = offsets[0] = 0
    for index in range(len(offsets) - 1):
        for data, starts, width, sparse in columns:
            cell = data[starts[index] * width : starts[index + 1] * width]
            at = _write_size(rows, at, len(cell))
            at = _squeeze_into(rows, at, cell) if sparse else copy_into(rows, at, cell)
        offsets[index + 1] = at


@inlined
def _write_size(rows: Array, at: int, size: int) -> int:
    while size >= _MORE:
        rows[at] = size % _MORE + _MORE
        at, size = at + 1, size // _MORE
    rows[at] = size
    return at + 1


@inlined
def _squeeze_into(rows: Array, at: int, cell: Array) -> int:
    for start in range(0, len(cell), _GROUP):
        words = cell[start : start + _GROUP].view(np.uint32)
        written, marks, kept = rows[at + 1 : at + 1 + _GROUP].view(np.uint32), 0, 0
        for place in range(len(words)):
            written[uint32(kept)] = word = words[place]
            marks, kept = marks | (word != 0) << place, kept + (word != 0)
        rows[at] = marks
        at += 1 + _WORD * kept
    return at


@kernel
def _read_cells(
    rows: Ragged, width: int, sparse: bool, cursors: Array, data: Array, offsets: Array
) -> None:
    for index in range(len(cursors)):
        rest = rows.data[cursors[index] : rows.offsets[index + 1]]
        size, at = _read_size(rest)
        count = min(size, (len(rest) - at) * (_GROUP if sparse else 1)) // width
        offsets[index + 1] = offsets[index] + count
        cell = data[offsets[index] * width : offsets[index + 1] * width]
        at += _expand(rest[at:], cell) if sparse else copy_into(cell, 0, rest[at : at + len(cell)])
        cursors[index] += at


@inlined
def _read_size(rest: Array) -> tuple[int, int]:
    size = 0
    for at in range(min(len(rest), _MOST_DIGITS)):
        size += int64(rest[at]) % _MORE << _DIGIT_BITS * at
        if rest[at] < _MORE:
            return size, at + 1
    return 0, len(rest)


@inlined
def _expand(squeezed: Array, cell: Array) -> int:
    """Fill the cell, and return how many bytes that took."""
    at = marks = 0
    for place in range(len(cell)):
        if place % _GROUP == 0 and at < len(squeezed):
            at, marks = at + 1, int64(squeezed[at])
        cell[place] = 0
        if marks >> place % _GROUP // _WORD & 1 and at < len(squeezed):
            at, cell[place] = at + 1, squeezed[at]
    return at
