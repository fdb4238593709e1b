"""Parses JSON one level at a time, and says exactly what is wrong where it cannot."""

import re
from typing import Any, Final

import msgspec

from pipeline import limits
from pipeline.intake.cells import Scalar
from pipeline.intake.faults import Unreadable

# A record that an earlier step has refused keeps its place in the batch.
Record = bytes | Unreadable | None

_NOT_FINITE: Final = re.compile(rb"[:,\[]\s*-?(NaN|Infinity)\s*[,}\]]")
_LONE_SURROGATE: Final = re.compile(rb"\\ud[89ab][0-9a-f]{2}(?!\\u)", re.IGNORECASE)
_ANYTHING: Final = msgspec.json.Decoder()
_OBJECT: Final = msgspec.json.Decoder(dict[str, msgspec.Raw] | None)
_OPEN_OBJECT, _OPEN_ARRAY = b"{["


def is_too_large(record: object) -> bool:
    return isinstance(record, bytes | msgspec.Raw) and len(record) > limits.RECORD_BYTES


def members_of(record: Record | msgspec.Raw) -> dict[str, msgspec.Raw]:
    """The members of a JSON object, each still unparsed."""
    if isinstance(record, Unreadable):
        raise record
    if record is None:
        raise Unreadable("null", "the record is a tombstone: it has no value")
    if is_too_large(record):
        raise Unreadable("past_limit", f"the record is over {limits.RECORD_BYTES:,} bytes")
    try:
        members: dict[str, msgspec.Raw] | None = _OBJECT.decode(record)
    except msgspec.ValidationError:
        raise Unreadable("wrong_type", "the record is not a JSON object") from None
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise _malformed(record, error) from None
    if members is None:
        raise Unreadable("null", "the record is null")
    return members


def value_of(raw: msgspec.Raw, name: str) -> Scalar | bytes:
    """A scalar, or the JSON of an array or an object."""
    if memoryview(raw)[0] in (_OPEN_OBJECT, _OPEN_ARRAY):
        return bytes(raw)
    value: Scalar = _parse(_ANYTHING, raw, name)
    return value


def check_whole(raw: msgspec.Raw, name: str) -> None:
    """For a value that is kept, and so will be parsed to its depths."""
    if len(raw) > limits.TEXT_BYTES:
        raise Unreadable("past_limit", f"{name!r} is over {limits.TEXT_BYTES:,} bytes")
    level: list[Any] = [_parse(_ANYTHING, raw, name)]
    for _ in range(limits.NESTING):
        nested = (one for one in level if isinstance(one, dict | list))
        level = [item for one in nested for item in (one.values() if type(one) is dict else one)]
    if level:
        raise too_deep()


def is_object(raw: msgspec.Raw) -> bool:
    return memoryview(raw)[0] == _OPEN_OBJECT


def too_deep() -> Unreadable:
    return Unreadable("past_limit", f"the record is nested over {limits.NESTING} deep")


def _parse(decoder: msgspec.json.Decoder[Any], raw: msgspec.Raw, name: str) -> Any:
    try:
        return decoder.decode(raw)
    except msgspec.ValidationError:
        raise Unreadable("bad_number", f"a number in {name!r} is out of range") from None
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise _malformed(raw, error) from None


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
