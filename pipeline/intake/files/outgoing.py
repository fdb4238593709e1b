"""A file's rows as records for a topic, under the names that their detector reads there."""

import email.errors
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Final, NamedTuple

import msgspec
from msgspec.structs import replace

from pipeline.intake import checks
from pipeline.intake.batches import BAD, NO_LABEL
from pipeline.intake.cells import STRING, text_of, values_of
from pipeline.intake.columns import Plan, Wanted, read_columns
from pipeline.intake.faults import Unreadable
from pipeline.intake.fields import ROLES, Fields, envelope_of, is_secret, role_of
from pipeline.intake.files.inputs import Input
from pipeline.intake.files.labelling import read_verdicts
from pipeline.intake.files.masking import Masking
from pipeline.intake.files.reading import Places
from pipeline.intake.files.table import Stretch
from scoring.ragged import to_strings

_encode: Final = msgspec.json.Encoder().encode
_NULL: Final = msgspec.Raw(b"null")

CardKey = Callable[[], bytes] | None  # None sends card numbers as they are


class Outgoing(NamedTuple):
    keys: list[bytes]  # empty for none
    values: list[bytes]


def event_records(given: Input, card_key: CardKey) -> Iterator[Outgoing]:
    file, fields, target = given.file, given.roles.fields, given.settings.fields
    role_paths = [path for role in ROLES for path in fields.paths(role)]
    names = dict.fromkeys([*role_paths, *file.table.sample, *target.also_read])
    sent = tuple(name for name in names if name not in fields.ignore and not is_secret(name))
    roles = replace(given.roles, fields=replace(fields, keep=sent, verbatim=sent))
    numbers = (*target.paths("amount"), *target.paths("ts"))
    masking = Masking(card_key, (*target.verbatim, *numbers), target.tested)
    for rows, stretch, accepted in file.rows_with_cells(roles, b""):
        events, columns = rows.events, dict[str, Sequence[Any]]()
        for name in (name for name in stretch.names if name in sent):
            values, role = events.extras[name], role_of(fields, name)
            if role == "amount":
                amounts = zip(events.amounts.tolist(), values, strict=True)
                values = [
                    _NULL if was == "" else None if math.isnan(a) else a for a, was in amounts
                ]
            elif role == "email":
                values = _mails(stretch, name, accepted.tolist())
            _add(columns, _name_on_topic(name, role, fields, target), values)
        for name in (name for name in stretch.names if name not in sent):  # past the sample
            if role_of(fields, name).endswith("entity"):
                values = values_of(stretch.cells, stretch.names.index(name), accepted)
                _add(columns, _name_on_topic(name, "entity", fields, target), values)
        columns[target.id] = to_strings(events.ids)
        users = masking.column(target.user, to_strings(events.users))
        yield Outgoing([*map(str.encode, users)], _records(columns, masking))


def label_records(given: Input, card_key: CardKey, source: str | None) -> Iterator[Outgoing]:
    """A file of label records keeps its own sources and carried events."""
    file, fields = given.file, given.roles.fields
    has_events, has_ids = file.has_events(fields), file.has(fields, "id")
    if not (has_events or has_ids or file.has(fields, "user")):
        raise file.lacks("id or user to label", "name one with --map id=COLUMN")
    subject, path = ("id", fields.id) if has_events or has_ids else ("user", fields.user)
    own = () if has_events else ("user", "source", "event")
    roles = replace(given.roles, fields=replace(fields, keep=own))
    masking = Masking(card_key, _verbatim_in_labels(given.settings.fields))
    for stretch in file.stretches(roles):
        labels, _, kinds = read_verdicts(stretch, roles, file.options, b"")
        plan = Plan(stretch.names, [Wanted(checks.NAME, [path], masked=False, opaque=True)])
        names = to_strings(read_columns(stretch.cells, plan, b"", stretch.faults).strings[0])
        columns: dict[str, Sequence[Any]] = {
            name: values_of(stretch.cells, stretch.names.index(name))
            for name in own
            if name in stretch.names
        }
        for row in (row for row, name in enumerate(names) if not name):
            if has_events:
                names[row] = Places(file.table, stretch).default_id(row)
            elif not any(columns[name][row] for name in columns.keys() - {"source"}):
                stretch.faults.setdefault(row, Unreadable("bad_label", f"{path!r} is empty"))
        columns |= {
            subject: [name or None for name in names],
            "label": [label == BAD for label in labels.tolist()],
            "kind": [kind or None for kind in to_strings(kinds)],
        }
        if source:
            columns["source"] = [source] * len(names)
        accepted, records = file.accept(stretch), _records(columns, masking)
        rows = accepted[labels[accepted] != NO_LABEL].tolist()
        yield Outgoing([b""] * len(rows), [records[row] for row in rows])


def _verbatim_in_labels(fields: Fields) -> list[str]:
    own = [role for role in ("id", "user") if getattr(fields, role) in fields.verbatim]
    return [*own, *(f"event.{path}" for path in fields.verbatim)]


def _name_on_topic(name: str, role: str, fields: Fields, target: Fields) -> str:
    if role in ROLES:
        paths = target.paths(role)
        return name if name in paths or not paths else paths[0]
    if not role.endswith("entity") or name in (*target.also_read, *(target.entities or ())):
        return name
    return envelope_of(target) + name.removeprefix(envelope_of(fields))


def _add(columns: dict[str, Sequence[Any]], name: str, values: Sequence[Any]) -> None:
    """Several texts that go under one name are joined, as the decoder would join them."""
    if name in columns:
        pairs = zip(columns[name], values, strict=True)
        values = [f"{first}\n{then}" if first and then else first or then for first, then in pairs]
    columns[name] = values


def _mails(stretch: Stretch, name: str, rows: list[int]) -> list[str | None]:
    cells, column = stretch.cells, stretch.names.index(name)
    given = cells.kinds[column] == STRING
    return [_as_unicode(text_of(cells, column, row)) if given[row] else None for row in rows]


def _as_unicode(raw: bytes) -> str:
    """JSON cannot carry a mail's 8-bit parts as they are, so those get a transfer encoding."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        pass
    try:
        return email.message_from_bytes(raw).as_string().encode(errors="replace").decode()
    except (ValueError, LookupError, RecursionError, email.errors.MessageError):
        return raw.decode("latin-1")  # its charset is unknown, or its parts are malformed


def _records(columns: Mapping[str, Sequence[Any]], masking: Masking) -> list[bytes]:
    names = list(columns)
    return [
        _encode({name: value for name, value in zip(names, row, strict=True) if value is not None})
        for row in zip(*map(masking.column, names, columns.values()), strict=True)
    ]
