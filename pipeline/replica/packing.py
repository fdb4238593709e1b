"""Turns columns into self-contained rows and back. A row is its cells, each after its length."""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np

from scoring.kernel import kernel
from scoring.ragged import Array, Ragged, copy_into, offsets_of

LENGTH_BYTES: Final = 4


def fixed(array: Array) -> Ragged:
    """A column with one element in each row."""
    return Ragged(array, np.arange(len(array) + 1))


def pack(columns: Sequence[Ragged]) -> Ragged:
    offsets = np.arange(len(columns[0].offsets)) * (LENGTH_BYTES * len(columns))
    for data, starts in columns:
        offsets += starts * data.itemsize
    rows, cursors = np.empty(offsets[-1], np.uint8), offsets[:-1].copy()
    for data, starts in columns:
        _write_cells(data.view(np.uint8), starts, data.itemsize, cursors, rows)
    return Ragged(rows, offsets)


def unpack(rows: Ragged, dtypes: Sequence[np.dtype[Any]]) -> list[Ragged]:
    """The first columns of the rows. Whatever the bytes, no cell reaches past its row."""
    columns, cursors = [], rows.offsets[:-1].copy()
    for dtype in dtypes:
        lengths = np.empty(len(cursors), np.int64)
        _measure_cells(rows, dtype.itemsize, cursors, lengths)
        data = np.empty(lengths.sum(), dtype)
        _read_cells(rows.data, lengths, dtype.itemsize, cursors, data.view(np.uint8))
        columns.append(Ragged(data, offsets_of(lengths)))
    return columns


@kernel
def _write_cells(data: Array, starts: Array, width: int, cursors: Array, rows: Array) -> None:
    for index in range(len(cursors)):
        cell, at = data[starts[index] * width : starts[index + 1] * width], cursors[index]
        for byte in range(LENGTH_BYTES):
            rows[at + byte] = len(cell) >> (8 * byte)
        cursors[index] = copy_into(rows, at + LENGTH_BYTES, cell)


@kernel
def _measure_cells(rows: Ragged, width: int, cursors: Array, lengths: Array) -> None:
    for index in range(len(cursors)):
        at, end, length = cursors[index], rows.offsets[index + 1], 0
        for byte in range(min(LENGTH_BYTES, end - at)):
            length |= int(rows.data[at + byte]) << (8 * byte)
        cursors[index] = min(at + LENGTH_BYTES, end)
        lengths[index] = min(length, end - cursors[index]) // width


@kernel
def _read_cells(rows: Array, lengths: Array, width: int, cursors: Array, data: Array) -> None:
    at = 0
    for index in range(len(cursors)):
        end = cursors[index] + lengths[index] * width
        at = copy_into(data, at, rows[cursors[index] : end])
        cursors[index] = end
