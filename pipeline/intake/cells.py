"""Values as they were written, before any has a role: what records and files have in common."""

from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import msgspec
import numpy as np

from scoring.kernel import inlined, inner, kernel
from scoring.ragged import Array, copy_into

# Strings, integers and booleans have a text; integers and floats have a number. The text of a
# nested value (an array or an object) is its JSON.
NULL, STRING, INTEGER, FLOAT, BOOLEAN, NESTED = range(6)

Scalar = str | int | float | bool | None


class Cells(NamedTuple):
    """A table. All but `data` are indexed by column, then row."""

    kinds: Array
    starts: Array  # a cell's text is data[start:stop]
    stops: Array
    numbers: Array
    data: Array


def empty_cells(columns: int, rows: int, size: int) -> Cells:
    shape = (columns, rows)
    return Cells(
        np.zeros(shape, np.uint8),
        np.empty(shape, np.int64),
        np.empty(shape, np.int64),
        np.empty(shape, np.float64),
        np.empty(size, np.uint8),
    )


def text_of(cells: Cells, column: int, row: int) -> bytes:
    return cells.data[cells.starts[column, row] : cells.stops[column, row]].tobytes()


def values_of(cells: Cells, column: int, rows: Array | slice = slice(None)) -> list[Any]:
    """One column as JSON values."""
    data = cells.data.data
    return [
        None if kind == NULL
        else number if kind == FLOAT
        else str(data[start:stop], "utf-8", "replace") if kind == STRING
        else msgspec.json.decode(data[start:stop])
        for kind, start, stop, number in zip(
            *(part[column, rows].tolist() for part in cells[:4]), strict=True
        )
    ]  # fmt: skip


def pack_rows(rows: Sequence[Sequence[Scalar | bytes]]) -> bytes:
    """Rows of Python values for `cells_of`. Bytes stand for nested JSON.

    MessagePack is the quickest way out of Python objects: one call turns all of them into
    tagged bytes that a kernel can walk.
    """
    try:
        return _pack(rows)
    except OverflowError:
        return _pack([[str(v) if _is_huge(v) else v for v in row] for row in rows])


def cells_of(packs: Sequence[bytes], columns: int, rows: int) -> Cells:
    """Lay out so many packed rows. Short ones end in nulls."""
    packed = np.frombuffer(b"".join(packs), np.uint8)
    cells = empty_cells(columns, rows, len(packed) + _LONGEST_SPELLING * columns * rows)
    _unpack(packed, *cells)
    return cells


def _is_huge(value: object) -> bool:
    return isinstance(value, int) and not -(2**63) <= value < 2**64


_pack: Final = msgspec.msgpack.Encoder().encode
_LONGEST_SPELLING: Final = len(str(-(2**63)))
TRUE: Final = np.frombuffer(b"true", np.uint8)
FALSE: Final = np.frombuffer(b"false", np.uint8)
_ZERO, _MINUS = b"0-"
_NEGATIVE: Final = NESTED + 1  # a kind only while unpacking


def _tags() -> Array:
    """For each MessagePack tag: its kind, the bytes of value that follow, or the value within."""
    tags = np.zeros((256, 3), np.int64)
    for first, count, kind, lowest in (
        (0x00, 128, INTEGER, 0),
        (0x90, 16, NESTED, 0),  # short arrays
        (0xA0, 32, STRING, 0),
        (0xC2, 2, BOOLEAN, 0),
        (0xE0, 32, _NEGATIVE, -32),
    ):
        tags[first : first + count] = [(kind, 0, lowest + step) for step in range(count)]
    for first, widths, kind in (
        (0xC4, (1, 2, 4), NESTED),
        (0xCB, (8,), FLOAT),
        (0xCC, (1, 2, 4, 8), INTEGER),
        (0xD0, (1, 2, 4, 8), _NEGATIVE),
        (0xD9, (1, 2, 4), STRING),
        (0xDC, (2, 4), NESTED),  # long arrays
    ):
        tags[first : first + len(widths)] = [(kind, width, 0) for width in widths]
    return tags


_TAGS: Final = _tags()


@kernel
def _unpack(
    packed: Array, kinds: Array, starts: Array, stops: Array, numbers: Array, data: Array
) -> None:
    free = copy_into(data, 0, packed)  # integers and booleans are spelt out from here on
    at = left_in_pack = 0
    for row in range(kinds.shape[1]):
        if not left_in_pack:
            _, left_in_pack, at = _read_tag(packed, at)
        left_in_pack -= 1
        _, columns, at = _read_tag(packed, at)
        for column in range(columns):
            kind, value, at = _read_tag(packed, at)
            start = stop = at
            if kind in (STRING, NESTED):
                stop = at = at + value
            elif kind == FLOAT:
                numbers[column, row] = np.int64(value).view(np.float64)
            elif kind != NULL:
                start = free
                stop = free = _spell(data, free, kind, value)
                numbers[column, row] = float(np.uint64(value)) if kind == INTEGER else float(value)
            kinds[column, row] = INTEGER if kind == _NEGATIVE else kind
            starts[column, row], stops[column, row] = start, stop


@inlined
def _read_tag(packed: Array, at: int) -> tuple[int, int, int]:
    """A value's kind, its number or length, and where its header ends."""
    tag = packed[at]
    kind, width, value = _TAGS[tag, 0], _TAGS[tag, 1], _TAGS[tag, 2]
    if width and kind == _NEGATIVE:
        value = -1
    for index in range(at + 1, at + 1 + width):
        value = value << 8 | np.int64(packed[index])
    return kind, value, at + 1 + width


@inner
def _spell(data: Array, at: int, kind: int, value: int) -> int:
    if kind == BOOLEAN:
        return copy_into(data, at, TRUE if value else FALSE)
    if kind == _NEGATIVE:
        data[at] = _MINUS
        at, value = at + 1, -value
    ten, rest = np.uint64(10), np.uint64(value)
    stop, higher = at + 1, rest // ten
    while higher:
        stop, higher = stop + 1, higher // ten
    for index in range(stop - 1, at - 1, -1):
        data[index] = _ZERO + np.int64(rest % ten)
        rest //= ten
    return stop
