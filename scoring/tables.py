"""How a model's arrays are marked, so that they can be stored and shipped without naming each.

State is a tree of named tuples with one-dimensional arrays for leaves.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from scoring.ragged import Array


class Table(NamedTuple):
    """A large learnt array. Whoever writes a row flags it, and only flagged rows are shipped."""

    rows: Array
    changed: Array


def new_table(size: int, dtype: np.dtype[Any]) -> Table:
    return Table(np.zeros(size, dtype), np.zeros(size, np.bool_))


def leaves(state: Any, path: str = "") -> Iterator[tuple[str, Table | Array]]:
    """Every array or table of a tree, under its dotted name."""
    if isinstance(state, Table | np.ndarray):
        yield path, state
    elif isinstance(state, tuple):
        for name in getattr(state, "_fields", ()):
            yield from leaves(getattr(state, name), f"{path}.{name}".lstrip("."))
