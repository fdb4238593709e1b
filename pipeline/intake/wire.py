"""Unwraps Avro and JSON Schema records from Confluent's wire format: 0, a schema id, the value."""

import asyncio
import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Final

import fastavro
import msgspec
from fastavro.schema import SchemaParseException

from pipeline import limits
from pipeline.intake.faults import Unreadable
from pipeline.intake.fields import Fields
from pipeline.intake.objects import as_record
from pipeline.intake.registry import Registered, SchemaRegistry
from pipeline.intake.syntax import Record

_HEADER_BYTES: Final = 5
_MOST_SCHEMAS: Final = 1000
_DAMAGED: Final = (ValueError, EOFError, LookupError, ArithmeticError, OSError, TypeError)

Reader = Callable[[bytes], Record]
Named = dict[str, Any]


class Unwrapper:
    """Gives the JSON of each record. No JSON starts with a zero, so a topic may mix the two."""

    def __init__(self, registry: SchemaRegistry, fields: Fields) -> None:
        self._registry, self._fields = registry, fields
        self._readers: dict[bytes, Reader] = {}

    async def unwrap(self, values: Sequence[bytes | None]) -> list[Record]:
        """Raises `Failure` while the registry is away: try the same batch again later."""
        headers = [*map(_header_of, values)]
        readers = {header: await self._reader_for(header) for header in {*headers} if header}
        return [
            readers[header](value[_HEADER_BYTES:]) if header and value else value
            for header, value in zip(headers, values, strict=True)
        ]

    async def _reader_for(self, header: bytes) -> Reader:
        if reader := self._readers.get(header):
            return reader
        try:
            reader = await asyncio.to_thread(self._fetch_reader, int.from_bytes(header))
        except Unreadable as fault:
            refusal = fault  # for this batch only: the schema may yet appear
            return lambda _: refusal
        if len(self._readers) >= _MOST_SCHEMAS:
            self._readers.clear()
        self._readers[header] = reader
        return reader

    def _fetch_reader(self, schema_id: int) -> Reader:
        registered = self._registry.by_id(schema_id)
        if registered is None:
            raise Unreadable("bad_schema", f"the registry has no schema {schema_id}")
        if registered.schema_type == "JSON":
            return bytes
        if registered.schema_type not in (None, "AVRO"):
            raise Unreadable("bad_schema", f"schema {schema_id} is neither Avro nor JSON Schema")
        named: Named = {}
        try:
            schema = self._parse(registered, named, 0)
        except (SchemaParseException, *_DAMAGED):
            raise Unreadable("bad_schema", f"schema {schema_id} is not valid Avro") from None
        _check_bounded(schema, named, 0)
        return partial(self._read_avro, schema, schema_id)

    def _parse(self, registered: Registered | None, named: Named, depth: int) -> Any:
        if registered is None or depth > limits.NESTING:
            raise Unreadable("bad_schema", "the schema refers to one that the registry lacks")
        for reference in registered.references or ():
            own: Named = {}
            self._parse(self._registry.by_reference(reference), own, depth + 1)
            named |= own
        return fastavro.parse_schema(msgspec.json.decode(registered.schema), named)

    def _read_avro(self, schema: Any, schema_id: int, value: bytes) -> Record:
        stream = io.BytesIO(value)
        try:
            parsed = fastavro.schemaless_reader(stream, schema)
            if stream.tell() == len(value):
                return as_record(parsed, self._fields)
        except (*_DAMAGED, MemoryError):
            pass
        return Unreadable("bad_schema", f"the record does not fit Avro schema {schema_id}")


def _header_of(value: bytes | None) -> bytes | None:
    if not value or value[0] or not _HEADER_BYTES <= len(value) <= limits.RECORD_BYTES:
        return None
    return value[:_HEADER_BYTES]


def _check_bounded(schema: Any, named: Named, depth: int) -> bool:
    """Refuse a schema under which a few bytes can ask for any amount of stack or memory.

    Returns whether its values take up any bytes.
    """
    if depth > limits.NESTING:
        message = f"the schema contains itself, or is nested over {limits.NESTING} deep"
        raise Unreadable("past_limit", message)
    match named.get(schema, schema) if isinstance(schema, str) else schema:
        case [*branches]:
            for branch in branches:
                _check_bounded(branch, named, depth)
        case {"fields": fields}:
            sized = [_check_bounded(field["type"], named, depth + 1) for field in fields]
            return any(sized)
        case {"values": values}:
            _check_bounded(values, named, depth + 1)
        case {"items": items} if not _check_bounded(items, named, depth + 1):
            raise Unreadable("past_limit", "the schema has an array of empty values")
        case "null" | {"type": "null"} | {"size": 0}:
            return False
    return True
