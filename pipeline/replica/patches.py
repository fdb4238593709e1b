"""Rows of a model's arrays as bytes. Snapshots and the learner's log entries are made of them."""

from collections.abc import Iterable, Iterator
from typing import Final

import msgspec
import numpy as np

from scoring.model import Model
from scoring.ragged import Array
from scoring.tables import Table, leaves

CHUNK_BYTES: Final = 750_000  # of rows; with their indices a chunk stays under a megabyte


class Patch(msgspec.Struct, frozen=True, array_like=True):
    name: str
    indices: bytes  # little-endian uint32
    rows: bytes


def arrays_of(model: Model) -> dict[str, Array]:
    """The stored arrays, by name."""
    stored = [*leaves(model.learnt, "learnt"), *leaves(model.live, "live")]
    return {name: leaf.rows if isinstance(leaf, Table) else leaf for name, leaf in stored}


def whole(model: Model) -> Iterator[Patch]:
    """Patches that turn a new model into this one. A large array starts as zeros."""
    for name, array in arrays_of(model).items():
        if array.nbytes <= CHUNK_BYTES:
            yield _patch(name, array, np.arange(len(array)))
            continue
        step = CHUNK_BYTES // (array.itemsize + 2)
        for start in range(0, len(array), step):
            used = _rows_with_any(_words(array[start : start + step]) != 0)
            if len(used):
                yield _patch(name, array, start + used)


class Changes:
    """Finds what has been learnt since it was made."""

    def __init__(self, model: Model) -> None:
        self._learnt = dict(leaves(model.learnt, "learnt"))
        self._before = {
            name: _words(leaf).copy()
            for name, leaf in self._learnt.items()
            if not isinstance(leaf, Table)
        }

    def patches(self) -> list[Patch]:
        found = []
        for name, leaf in self._learnt.items():
            if isinstance(leaf, Table):
                array, changed = leaf.rows, np.flatnonzero(leaf.changed)
                leaf.changed[changed] = False
            else:
                array, changed = leaf, _rows_with_any(_words(leaf) != self._before[name])
            if len(changed):
                found.append(_patch(name, array, changed))
        return found


def apply(model: Model, patches: Iterable[Patch]) -> None:
    """Raises KeyError, IndexError or ValueError on a patch that does not fit."""
    arrays = arrays_of(model)
    for patch in patches:
        rows, indices = _opaque(arrays[patch.name]), np.frombuffer(patch.indices, "<u4")
        rows[indices] = np.frombuffer(patch.rows, rows.dtype)


def _patch(name: str, array: Array, indices: Array) -> Patch:
    return Patch(name, indices.astype("<u4").tobytes(), _opaque(array).take(indices).tobytes())


def _opaque(array: Array) -> Array:
    """numpy copies structured rows field by field, and these whole."""
    return array.view(f"V{array.itemsize}")


def _words(array: Array) -> Array:
    """A matrix with the same rows, in the widest unsigned integers that divide them."""
    width = next(width for width in (8, 4, 2, 1) if array.itemsize % width == 0)
    return array.view(f"u{width}").reshape(len(array), array.itemsize // width)


def _rows_with_any(marks: Array) -> Array:
    # Column by column, since numpy is slow to reduce along a short axis.
    return np.flatnonzero(np.ascontiguousarray(marks.T).any(axis=0))
