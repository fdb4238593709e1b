"""Turns label records into labels, and the events that they carry into events."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import msgspec

from pipeline import limits
from pipeline.intake.batches import BAD, GOOD, NO_LABEL, Events, Label, Rejection
from pipeline.intake.cards import mask_cards
from pipeline.intake.events import EventDecoder, Origin
from pipeline.intake.faults import Unreadable
from pipeline.intake.names import stored_name
from pipeline.intake.syntax import Record, members_of, value_of
from pipeline.intake.verdicts import SPELLINGS, is_bad
from scoring.ragged import from_strings, to_strings

_NULL: Final = msgspec.Raw(b"null")


class LabelRecord(msgspec.Struct, gc=False):
    """A verdict on the event that it names or carries, or else on a user."""

    label: str | bool | int | float | None
    id: str | int | None = None
    user: str | int | None = None
    source: str | None = None
    kind: str | None = None
    event: msgspec.Raw = msgspec.field(default_factory=lambda: _NULL)


_decode: Final = msgspec.json.Decoder(LabelRecord).decode


class _Carriers(NamedTuple):
    """The origin of carried events: that of the labels which carry them."""

    origin: Origin
    indexes: list[int]

    def default_id(self, index: int) -> str:
        return self.origin.default_id(self.indexes[index])

    def default_time(self, index: int) -> float:
        return self.origin.default_time(self.indexes[index])


def decode_labels(
    values: Sequence[Record], decoder: EventDecoder, origin: Origin
) -> tuple[list[Label], Events, list[Rejection]]:
    """The accepted labels in their order, the events that they carry, and the rejections.

    A label and the event that it carries have the same id: the label's, where it has one.
    """
    labels: dict[int, Label] = {}
    carried: dict[int, bytes] = {}
    rejections = []
    for index, value in enumerate(values):
        try:
            written = _parse(value)
            labels[index] = _label_of(written, decoder)
        except Unreadable as fault:
            rejections.append(fault.at(index))
            continue
        if written.event != _NULL:
            carried[index] = bytes(written.event)

    carriers = list(carried)
    events, refused = decoder.decode(list(carried.values()), _Carriers(origin, carriers))
    for rejection in refused:
        index = carriers[rejection.index]
        del labels[index], carried[index]
        rejections.append(Rejection(index, rejection.reason, f"in 'event': {rejection.message}"))
    if carried:
        ids = to_strings(events.ids)
        for row, index in enumerate(carried):
            ids[row] = labels[index].id or ids[row]
            labels[index] = msgspec.structs.replace(labels[index], id=ids[row], carried=row)
        events = msgspec.structs.replace(events, ids=from_strings(ids))
    return list(labels.values()), events, sorted(rejections, key=lambda one: one.index)


def _parse(value: Record) -> LabelRecord:
    cause = ""  # stands unless one of the checks that all records get finds a better one
    if isinstance(value, bytes | msgspec.Raw) and len(value) <= limits.RECORD_BYTES:
        try:
            return _decode(value)
        except (ValueError, RecursionError) as error:
            cause = str(error)
    members = members_of(value)
    for name in members.keys() & LabelRecord.__struct_fields__:
        value_of(members[name], name)
    if "label" not in members:
        raise Unreadable("bad_label", "the record has no 'label'; null retracts one")
    raise Unreadable("wrong_type", cause)


def _label_of(written: LabelRecord, decoder: EventDecoder) -> Label:
    verdict = NO_LABEL
    if written.label is not None:
        bad = is_bad(written.label)
        if bad is None:
            raise Unreadable("bad_label", f"'label' is not one of {SPELLINGS} or null")
        verdict = BAD if bad else GOOD
    fields, key = decoder.fields, decoder.card_key
    label = Label(
        verdict,
        id=_name(written.id, "id", None if fields.id in fields.verbatim else key),
        user=_name(written.user, "user", None if fields.user in fields.verbatim else key),
        source=_name(written.source, "source", key),
        kind=_name(written.kind, "kind", key),
    )
    if not (label.id or label.user or written.event != _NULL):
        raise Unreadable("bad_label", "the label has no 'id', 'event' or 'user'")
    return label


def _name(value: str | int | None, field: str, card_key: bytes | None) -> str:
    if value is None:
        return ""
    name = str(value)
    if len(name.encode()) > limits.NAME_BYTES:
        raise Unreadable("past_limit", f"{field!r} is over {limits.NAME_BYTES} bytes")
    return mask_cards(name, card_key) if field == "id" else stored_name(name, card_key)
