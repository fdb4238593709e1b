"""Parses JSON records into cells, one column for each field that is read."""

from collections.abc import Iterator, Sequence
from typing import Any, Final

import msgspec

from pipeline import limits
from pipeline.intake.cards import holds_card
from pipeline.intake.cells import Cells, Scalar, cells_of, pack_rows
from pipeline.intake.faults import Faults, Unreadable
from pipeline.intake.fields import ROLES, Fields, is_entered, is_read, role_of
from pipeline.intake.shapes import Path, Row, shape_of
from pipeline.intake.syntax import (
    Record,
    check_whole,
    is_object,
    is_too_large,
    members_of,
    too_deep,
    value_of,
)

_MOST_PATHS: Final = 2 * limits.FIELDS
_RECORDS_A_PACK: Final = 256  # so that their Python objects stay in the processor's cache


class RecordParser:
    """Learns the shape of a stream's records, and parses those of a known shape in one call.

    A record with a new field, or with something wrong, is walked field by field.
    """

    def __init__(self, fields: Fields) -> None:
        self._fields, self._walked = fields, 0
        self._forget()

    def parse(self, records: Sequence[Record]) -> tuple[tuple[str, ...], Cells, Faults]:
        """The names of the columns, a row for every record, and why some rows are empty."""
        if len(self._paths) >= _MOST_PATHS:
            self._forget()
        faults: Faults = {}
        self._walked = 0
        packs = [
            pack_rows(self._rows(records[first : first + _RECORDS_A_PACK], first, faults))
            for first in range(0, len(records), _RECORDS_A_PACK)
        ]
        return tuple(self._columns), cells_of(packs, len(self._columns), len(records)), faults

    def _rows(self, records: Sequence[Record], first: int, faults: Faults) -> list[Row]:
        rows: list[Row] = []
        remaining = iter(_within_size(records))
        while True:
            try:
                rows.extend(map(self._shape.row_of, map(self._shape.decode, remaining)))
                return rows
            except (ValueError, TypeError, RecursionError):
                self._walked += 1
            try:
                rows.append(self._walk(records[len(rows)]))
            except Unreadable as fault:
                faults[first + len(rows)] = fault.with_traceback(None)
                rows.append(())
            # Ever more rarely, so that a flood of new names cannot have a type built for each.
            if self._grown and self._walked.bit_count() == 1:
                self._compile()

    def _forget(self) -> None:
        self._paths: dict[Path, bool] = {}  # whether each is read
        self._columns: dict[str, Path] = {}
        self._compile()

    def _walk(self, record: Record) -> Row:
        found: list[tuple[Path, str, bool, Scalar | bytes]] = []
        for path, raw in self._leaves(members_of(record), ()):
            name = ".".join(path)
            if len(found) == limits.FIELDS:
                raise Unreadable("past_limit", f"the record has over {limits.FIELDS} fields")
            read = self._is_read(path, name)
            if read and name in self._fields.also_read:
                check_whole(raw, name)
            found.append((path, name, read, value_of(raw, name) if read else None))
        for path, name, read, _ in found:
            if path not in self._paths and self._has_room_for(name):
                self._paths[path], self._grown = read, True
                if read:
                    self._columns.setdefault(name, path)
        values = {name: value for _, name, _, value in found}
        if values.get(self._fields.amount, "") is None:
            values[self._fields.amount] = ""  # it is a transaction still, with entities to read
        return [values.get(name) for name in self._columns]

    def _leaves(
        self, members: dict[str, msgspec.Raw], parent: Path
    ) -> Iterator[tuple[Path, msgspec.Raw]]:
        if len(parent) >= limits.NESTING:
            raise too_deep()
        for key, raw in members.items():
            path = (*parent, key)
            name = ".".join(path)
            if len(name) > limits.NAME_BYTES:
                raise Unreadable("past_limit", f"a field's name is over {limits.NAME_BYTES} long")
            entered = is_object(raw) and is_entered(self._fields, name)
            if entered:
                yield from self._leaves(members_of(raw), path)
            if not entered or name in self._fields.also_read:
                yield path, raw

    def _is_read(self, path: Path, name: str) -> bool:
        known = self._paths.get(path)
        return is_read(self._fields, name) and not holds_card(name) if known is None else known

    def _has_room_for(self, name: str) -> bool:
        fields = self._fields
        named = (
            name in (*fields.also_read, *(fields.entities or ())) or role_of(fields, name) in ROLES
        )
        return len(self._paths) < _MOST_PATHS or (named and name not in self._columns)

    def _compile(self) -> None:
        # A second spelling of a column ("a.b" for a nested b) is left out, and so gets walked.
        paths = {
            path: read
            for path, read in self._paths.items()
            if not read or self._columns[".".join(path)] == path
        }
        self._shape = shape_of(paths, list(self._columns.values()), self._fields)
        self._grown = False


def _within_size(records: Sequence[Any]) -> Sequence[Any]:
    """The records, with None for any that is too large to be worth parsing."""
    try:
        if max(map(len, records), default=0) <= limits.RECORD_BYTES:
            return records
    except TypeError:
        pass
    return [None if is_too_large(record) else record for record in records]
