"""Columns whose rows differ in length, in Arrow's layout: one flat array and its offsets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring.kernel import inlined, kernel, view

Array = NDArray[Any]
Record = Any  # one row of a structured array, whose fields compiled code reads as attributes


class Ragged(NamedTuple):
    """Row `i` is `data[offsets[i]:offsets[i + 1]]`. Strings are rows of UTF-8 bytes.

    Both arrays are contiguous and writable, and offsets are int64 from 0: any other kind of
    array would have numba compile every kernel again.
    """

    data: Array
    offsets: NDArray[np.int64]


@view
def row(column: Ragged, index: int) -> Array:
    return column.data[column.offsets[index] : column.offsets[index + 1]]


@inlined
def copy_into(target: Array, at: int, source: Array) -> int:
    """Copy `source` to `target[at:]`, and return where it ends."""
    window = target[at:]
    for index in range(len(source)):
        window[index] = source[index]
    return at + len(source)


def offsets_of(lengths: Array) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def lengths_of(column: Ragged) -> NDArray[np.int64]:
    return column.offsets[1:] - column.offsets[:-1]


def blank(count: int) -> Ragged:
    """A column of `count` empty strings."""
    return Ragged(np.empty(0, np.uint8), np.zeros(count + 1, np.int64))


def from_bytes(values: Sequence[bytes]) -> Ragged:
    lengths = np.fromiter(map(len, values), np.int64, len(values))
    return Ragged(np.frombuffer(bytearray().join(values), np.uint8), offsets_of(lengths))


def from_strings(values: Sequence[str]) -> Ragged:
    return from_bytes([value.encode() for value in values])


def to_bytes(column: Ragged) -> list[bytes]:
    data, offsets = column.data.tobytes(), column.offsets.tolist()
    return [data[start:stop] for start, stop in pairwise(offsets)]


def to_strings(column: Ragged) -> list[str]:
    return [value.decode() for value in to_bytes(column)]


def take(column: Ragged, rows: NDArray[np.int64]) -> Ragged:
    offsets = offsets_of(column.offsets[rows + 1] - column.offsets[rows])
    data = np.empty(offsets[-1], column.data.dtype)
    width = data.itemsize
    _gather(column.data.view(np.uint8), column.offsets, width, rows, data.view(np.uint8))
    return Ragged(data, offsets)


@kernel
def _gather(data: Array, offsets: Array, width: int, rows: Array, taken: Array) -> None:
    at = 0
    for index in rows:
        at = copy_into(taken, at, data[offsets[index] * width : offsets[index + 1] * width])


def concatenate(columns: Sequence[Ragged]) -> Ragged:
    data = np.concatenate([column.data.view(np.uint8) for column in columns])
    lengths = np.concatenate([lengths_of(column) for column in columns])
    return Ragged(data.view(columns[0].data.dtype), offsets_of(lengths))
