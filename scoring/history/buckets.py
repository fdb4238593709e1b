"""Tables of a fixed size, where an entity's key picks a bucket of a few rows.

A bucket fills from its first row, so a search stops at the first empty one.
"""

from typing import Any, Final

import numpy as np

from scoring.kernel import inlined, prefetch
from scoring.ragged import Array

WAYS: Final = 8  # with 4, offenders push each other out of a table that is a tenth full of them
ABSENT: Final = -1
_CACHE_LINE: Final = 64
_HALF: Final = np.uint64(32)


def new_rows(capacity: int, dtype: np.dtype[Any]) -> Array:
    """Empty rows that start on a cache line, so that reading one costs one miss."""
    size = max(capacity // WAYS, 1) * WAYS * dtype.itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype)


@inlined
def scaled(key: np.uint64, size: int) -> int:
    """A place below `size`, from the key's high half and with no division."""
    return int(np.int64(((key >> _HALF) * np.uint64(size)) >> _HALF))


@inlined
def bucket_of(rows: Array, key: np.uint64) -> int:
    return scaled(key, len(rows) // WAYS) * WAYS


@inlined
def prefetch_bucket(rows: Array, key: np.uint64, ways: int) -> None:
    for way in range(ways):
        prefetch(rows, bucket_of(rows, key) + way)


@inlined
def seek(rows: Array, key: np.uint64) -> int:
    """The place of the key's row, or else of an empty row in its bucket, or else ABSENT."""
    first = bucket_of(rows, key)
    for place in range(first, first + WAYS):
        if rows[place]["key"] == key or rows[place]["key"] == 0:
            return place
    return ABSENT


@inlined
def find(rows: Array, key: np.uint64) -> int:
    place = seek(rows, key)
    return place if place != ABSENT and rows[place]["key"] != 0 else ABSENT


def erase(rows: Array, key: np.uint64) -> slice:
    """Remove an entity's row, close the gap, and return the rows that may have changed."""
    place = find(rows, key)
    if place == ABSENT:
        return slice(0)
    end = bucket_of(rows, key) + WAYS
    octets = rows.view(np.uint8).reshape(len(rows), -1)
    octets[place : end - 1] = octets[place + 1 : end]
    octets[end - 1] = 0
    return slice(place, end)


@inlined
def enrol(register: Array, name: int) -> int:
    """A name's place in a short list that fills in order of arrival. Overflow shares the last."""
    for place in range(len(register) - 1):
        if not register[place].taken:
            register[place].name, register[place].taken = name, True
        if register[place].name == name:
            return place
    return len(register) - 1


@inlined
def place_in(register: Array, name: int) -> int:
    """Where `enrol` put a name, or would put it."""
    for place in range(len(register) - 1):
        if register[place].name == name or not register[place].taken:
            return place
    return len(register) - 1
