"""The keyed 64-bit hash behind every slot, entity and id. It is part of the stored format."""

import numpy as np

from scoring.kernel import inlined, kernel
from scoring.ragged import Array, Ragged, row

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SCRAMBLE = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)
_BYTE = np.uint64(8)


@inlined
def mix(state: np.uint64, value: np.uint64 | int) -> np.uint64:
    """Fold one number into a hash, so that every bit of each reaches every bit of the result."""
    mixed = (state ^ np.uint64(value)) * _GOLDEN
    mixed = (mixed ^ (mixed >> _HALF)) * _SCRAMBLE
    return mixed ^ (mixed >> _HALF)


@inlined
def hash_bytes(key: np.uint64, data: Array) -> np.uint64:
    state, word = mix(key, len(data)), np.uint64(0)
    for index in range(len(data)):
        word = (word << _BYTE) | np.uint64(data[index])
        if index % 8 == 7:
            # The key enters every round, so no difference in the input cancels for all keys.
            state = mix(state, word) + key
    return mix(state, word)


def hash_strings(key: np.uint64, strings: Ragged) -> Array:
    hashes = np.empty(len(strings.offsets) - 1, np.uint64)
    _hash_rows(key, strings, hashes)
    return hashes


@kernel
def _hash_rows(key: np.uint64, strings: Ragged, hashes: Array) -> None:
    for index in range(len(hashes)):
        hashes[index] = hash_bytes(key, row(strings, index))
