"""Parses JSON records into cells, one column for each field that is read."""

import re
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, Final

import msgspec

from pipeline import limits
from pipeline.intake.cards import holds_card
from pipeline.intake.cells import Cells, Scalar, cells_of
from pipeline.intake.faults import Faults, Unreadable
from pipeline.intake.fields import ROLES, Fields, is_entered, is_read, role_of

# A record that an earlier step has refused keeps its place in the batch.
Record = bytes | Unreadable | None
Path = tuple[str, ...]
Row = Sequence[Scalar | bytes]

_NOT_FINITE: Final = re.compile(rb"[:,\[]\s*-?(NaN|Infinity)\s*[,}\]]")
_LONE_SURROGATE: Final = re.compile(rb"\\ud[89ab][0-9a-f]{2}(?!\\u)", re.IGNORECASE)
_SCALAR: Final = msgspec.json.Decoder(Scalar)
_OBJECT: Final = msgspec.json.Decoder(dict[str, msgspec.Raw] | None)
_OPEN_OBJECT, _OPEN_ARRAY = b"{["
_MOST_PATHS: Final = 2 * limits.FIELDS


class RecordParser:
    """Learns the shape of a stream's records, and parses those of a known shape in one call.

    A record with a new field, or with something wrong, is walked field by field.
    """

    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self._forget()

    def parse(self, records: Sequence[Record]) -> tuple[tuple[str, ...], Cells, Faults]:
        """The names of the columns, a row for every record, and why some rows are empty."""
        if len(self._paths) >= _MOST_PATHS:
            self._forget()
        rows: list[Row] = []
        faults: Faults = {}
        remaining, walked = iter(_within_size(records)), 0
        while True:
            try:
                rows.extend(map(self._row_of, map(self._decode, remaining)))
                break
            except (ValueError, TypeError, RecursionError):
                walked += 1
            try:
                rows.append(self._walk(records[len(rows)]))
            except Unreadable as fault:
                faults[len(rows)] = fault.with_traceback(None)
                rows.append(())
            # Ever more rarely, so that a flood of new names cannot have a type built for each.
            if self._grown and walked.bit_count() == 1:
                self._compile()
        return tuple(self._columns), cells_of(rows, len(self._columns)), faults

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
            found.append((path, name, read, value_of(raw, name) if read else None))
        for path, name, read, _ in found:
            if path not in self._paths and self._has_room_for(name):
                self._paths[path], self._grown = read, True
                if read:
                    self._columns.setdefault(name, path)
        values = {name: value for _, name, _, value in found}
        return [values.get(name) for name in self._columns]

    def _leaves(
        self, members: dict[str, msgspec.Raw], parent: Path
    ) -> Iterator[tuple[Path, msgspec.Raw]]:
        if len(parent) >= limits.NESTING:
            raise Unreadable("past_limit", f"the record is nested over {limits.NESTING} deep")
        for key, raw in members.items():
            path = (*parent, key)
            name = ".".join(path)
            if len(name) > limits.NAME_BYTES:
                raise Unreadable("past_limit", f"a field's name is over {limits.NAME_BYTES} long")
            entered = memoryview(raw)[0] == _OPEN_OBJECT and is_entered(self._fields, name)
            if entered:
                yield from self._leaves(members_of(raw), path)
            if not entered or name in self._fields.keep:
                yield path, raw

    def _is_read(self, path: Path, name: str) -> bool:
        known = self._paths.get(path)
        return is_read(self._fields, name) and not holds_card(name) if known is None else known

    def _has_room_for(self, name: str) -> bool:
        fields = self._fields
        named = name in (*fields.keep, *(fields.entities or ())) or role_of(fields, name) in ROLES
        return len(self._paths) < _MOST_PATHS or (named and name not in self._columns)

    def _compile(self) -> None:
        # A second spelling of a column ("a.b" for a nested b) is left out, and so gets walked.
        paths = {
            path: read
            for path, read in self._paths.items()
            if not read or self._columns[".".join(path)] == path
        }
        attributes: dict[Path, str] = {}
        self._decode: Callable[[Any], Any] = msgspec.json.Decoder(
            _struct_for(paths, (), "", attributes, self._fields.keep)
        ).decode
        names = [attributes.get(path, "null") for path in self._columns.values()]
        self._row_of: Callable[[Any], Row] = (
            attrgetter(*names)
            if len(names) > 1
            else lambda record: [attrgetter(name)(record) for name in names]
        )
        self._grown = False


def _struct_for(
    paths: dict[Path, bool],
    parent: Path,
    prefix: str,
    attributes: dict[Path, str],
    kept: tuple[str, ...],
) -> type[msgspec.Struct]:
    """A type that takes just the known fields under `parent`. Notes where each one lands."""
    children: dict[str, dict[Path, bool]] = {}
    for path, read in paths.items():
        # msgspec cannot match a key that JSON has to escape.
        if not re.search(r'["\\\x00-\x1f]', path[len(parent)]):
            children.setdefault(path[len(parent)], {})[path] = read
    members: list[tuple[str, Any, Any]] = []
    for place, (key, below) in enumerate(children.items()):
        path, attribute = (*parent, key), f"f{place}"
        deeper = {other: read for other, read in below.items() if other != path}
        if deeper and ".".join(path) not in kept:
            inner = _struct_for(deeper, path, f"{prefix}{attribute}.", attributes, kept)
            members.append((attribute, inner, msgspec.field(default=inner(), name=key)))
            continue
        if below.get(path):
            attributes[path] = prefix + attribute
        kind = Scalar if any(below.values()) else msgspec.Raw
        members.append((attribute, kind, msgspec.field(default=None, name=key)))
    return msgspec.defstruct(
        "Record",
        members,
        namespace={"null": None},
        forbid_unknown_fields=True,
        frozen=True,
        gc=False,
    )


def _within_size(records: Sequence[Any]) -> Sequence[Any]:
    """The records, with None for any that is too large to be worth parsing."""
    try:
        if max(map(len, records), default=0) <= limits.RECORD_BYTES:
            return records
    except TypeError:
        pass
    return [None if _is_too_large(record) else record for record in records]


def _is_too_large(record: object) -> bool:
    return isinstance(record, bytes | msgspec.Raw) and len(record) > limits.RECORD_BYTES


def members_of(record: Record | msgspec.Raw) -> dict[str, msgspec.Raw]:
    """The members of a JSON object, each still unparsed."""
    if isinstance(record, Unreadable):
        raise record
    if record is None:
        raise Unreadable("null", "the record is a tombstone: it has no value")
    if _is_too_large(record):
        raise Unreadable("past_limit", f"the record is over {limits.RECORD_BYTES:,} bytes")
    try:
        members: dict[str, msgspec.Raw] | None = _OBJECT.decode(record)
    except msgspec.ValidationError:
        raise Unreadable("wrong_type", "the record is not a JSON object") from None
    except RecursionError:
        raise Unreadable("past_limit", f"the record is nested over {limits.NESTING} deep") from None
    except ValueError as error:
        raise _malformed(record, error) from None
    if members is None:
        raise Unreadable("null", "the record is null")
    return members


def value_of(raw: msgspec.Raw, name: str) -> Scalar | bytes:
    """A scalar, or the JSON of an array or an object."""
    if memoryview(raw)[0] in (_OPEN_OBJECT, _OPEN_ARRAY):
        return bytes(raw)
    try:
        value: Scalar = _SCALAR.decode(raw)
    except msgspec.ValidationError:
        raise Unreadable("bad_number", f"the number in {name!r} is out of range") from None
    except ValueError as error:
        raise _malformed(raw, error) from None
    return value


def _malformed(record: bytes | msgspec.Raw, error: ValueError) -> Unreadable:
    if bytes(record).startswith(b"\0"):
        return Unreadable("not_json", "the record is not JSON; Avro needs a schema registry")
    if isinstance(error, UnicodeError) or "utf-8" in str(error).lower():
        return Unreadable("bad_encoding", "the record is not valid UTF-8")
    if "surrogate" in str(error) or _LONE_SURROGATE.search(record):
        return Unreadable("bad_encoding", "a string has half of a UTF-16 surrogate pair")
    if _NOT_FINITE.search(record):
        return Unreadable("bad_number", "a number is NaN or infinite, which JSON does not allow")
    cause = str(error).removeprefix("JSON is malformed: ").lower()
    return Unreadable("not_json", f"the record is not JSON: {cause}")
