"""Builds a parser for records of a known shape: a typed struct, and a getter for its columns."""

import re
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any, Final, NamedTuple

import msgspec

from pipeline.intake.cells import Scalar
from pipeline.intake.fields import Fields

Path = tuple[str, ...]
Row = Sequence[Scalar | bytes]

_ESCAPED: Final = re.compile(r'["\\\x00-\x1f]')  # msgspec cannot match a key with one of these


class _AnyArray(msgspec.Struct, array_like=True, gc=False):
    """Takes an array without parsing its items, and becomes a nested cell with no text."""


class Shape(NamedTuple):
    decode: Callable[[Any], Any]  # refuses a record of any other shape
    row_of: Callable[[Any], Row]


def shape_of(paths: Mapping[Path, bool], columns: Sequence[Path], fields: Fields) -> Shape:
    """`paths` says of each known field whether it is read."""
    attributes: dict[Path, str] = {}
    record = _struct_for(paths, (), "", attributes, fields)
    decoder = msgspec.json.Decoder(record)
    names = [attributes.get(path, "null") for path in columns]
    if tuple(names) == record.__struct_fields__:
        return Shape(decoder.decode, msgspec.structs.astuple)
    if len(names) > 1:
        return Shape(decoder.decode, attrgetter(*names))
    return Shape(decoder.decode, lambda record: [attrgetter(name)(record) for name in names])


def _struct_for(
    paths: Mapping[Path, bool],
    parent: Path,
    prefix: str,
    attributes: dict[Path, str],
    fields: Fields,
) -> type[msgspec.Struct]:
    """The type of the object at `parent`. Notes in `attributes` where each field lands."""
    children: dict[str, dict[Path, bool]] = {}
    for path, read in paths.items():
        if not _ESCAPED.search(path[len(parent)]):
            children.setdefault(path[len(parent)], {})[path] = read
    members: list[tuple[str, Any, Any]] = []
    nullable = {}
    for place, (key, below) in enumerate(children.items()):
        path, attribute = (*parent, key), f"f{place}"
        deeper = {other: read for other, read in below.items() if other != path}
        kind: Any
        default = None
        if ".".join(path) == fields.amount:
            kind = str | int | float  # a null one is told from a missing one by being walked
        elif ".".join(path) in fields.also_read:
            kind = Scalar if any(below.values()) else msgspec.Raw
        elif deeper:
            kind = _struct_for(deeper, path, f"{prefix}{attribute}.", attributes, fields)
            default = kind()
            if path in below:
                kind, nullable[attribute] = kind | None, default
        else:
            kind = Scalar | _AnyArray if below[path] else msgspec.Raw
        if below.get(path) and default is None:
            attributes[path] = prefix + attribute
        members.append((attribute, kind, msgspec.field(default=default, name=key)))
    namespace = {"null": None} | ({"__post_init__": _filler(nullable)} if nullable else {})
    return msgspec.defstruct(
        "Record", members, namespace=namespace, forbid_unknown_fields=True, frozen=True, gc=False
    )


def _filler(empties: Mapping[str, object]) -> Callable[[msgspec.Struct], None]:
    """Puts an empty object in place of a null one, so that its fields can still be got."""

    def fill(record: msgspec.Struct) -> None:
        for attribute, empty in empties.items():
            if getattr(record, attribute) is None:
                msgspec.structs.force_setattr(record, attribute, empty)

    return fill
