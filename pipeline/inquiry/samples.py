"""How a detector would read a few of the records on its topics."""

import difflib
import math
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Final

import msgspec

from pipeline import limits
from pipeline.intake.batches import Events
from pipeline.intake.cards import hide_cards
from pipeline.intake.events import EventDecoder
from pipeline.intake.fields import ROLES, Fields, is_read
from pipeline.intake.syntax import Record
from pipeline.settings.rule import Rule
from pipeline.stream.batch import Batch, Incoming
from scoring.ragged import to_strings

SHOWN_CHARACTERS: Final = 200
_NOT_JSON: Final = 'it is in Confluent\'s wire format; set format = "registry"'


class Sample(msgspec.Struct, frozen=True, omit_defaults=True):
    place: str
    read: dict[str, Any] = {}  # by role
    entities: dict[str, str] = {}
    kept: dict[str, Any] = {}
    unread: list[str] = []  # only their paths
    problem: str | None = None  # why it would be a dead letter


def samples_of(
    fields: Fields, records: Sequence[Incoming], values: Sequence[Record]
) -> list[Sample]:
    """`values` are those of the records, unwrapped. Cards are masked under a key that is lost."""
    decoder, samples = EventDecoder(fields, secrets.token_bytes(32)), []
    for record, value in zip(records, values, strict=True):
        events, rejections = decoder.decode([value], Batch.of([record]))
        unread = [path for path in _paths_in(value) if not is_read(fields, path)]
        if not rejections:
            samples.append(_sample(record.place, events, unread))
            continue
        is_wrapped = isinstance(value, bytes) and value.startswith(b"\0")
        problem = _NOT_JSON if is_wrapped else rejections[0].message
        samples.append(Sample(record.place, unread=unread, problem=problem))
    return samples


def missing_paths(fields: Fields, values: Sequence[Record]) -> Iterator[str]:
    """A warning for each path that the settings or the rules name, and no record has."""
    present = {path for value in values for path in _paths_in(value)}
    named = [
        path for role in ROLES for path in fields.paths(role) if path not in Fields().paths(role)
    ]
    named += [path for path in (*(fields.entities or ()), *fields.also_read) if "*" not in path]
    for path in dict.fromkeys(named) if present else ():
        if not any(f"{known}.".startswith(f"{path}.") for known in present):
            close = difflib.get_close_matches(path, present, n=1)
            advice = f"; did you mean {close[0]}?" if close else ""
            yield f"none of these records has the field {path}{advice}"


def missing_entities(rules: Sequence[Rule], samples: Sequence[Sample]) -> Iterator[str]:
    """A warning for each rule that asks for the history of an entity that no record has."""
    present = {"user", "similar_text", *(name for one in samples for name in one.entities)}
    for rule in rules if any(one.read for one in samples) else ():
        for entity in sorted(rule.entities() - present):
            yield f"rule {rule.name!r}: none of these records has the entity {entity}"


def _sample(place: str, events: Events, unread: list[str]) -> Sample:
    amount, factor = float(events.amounts[0]), float(events.bayes_factors[0])
    read = {
        "id": to_strings(events.ids)[0],
        "ts": datetime.fromtimestamp(events.times[0], UTC).isoformat(),
        "user": to_strings(events.users)[0],
        "text": to_strings(events.texts)[0][:SHOWN_CHARACTERS],
        "amount": "" if math.isnan(amount) else amount,
        "currency": to_strings(events.currencies)[0],
        "bayes_factor": "" if factor == 1 else factor,
    }
    return Sample(
        place,
        {role: value for role, value in read.items() if value != ""},
        {name: to_strings(column)[0] for name, column in events.entities.items()},
        {path: values[0] for path, values in events.extras.items()},
        unread,
    )


def _paths_in(value: Record) -> list[str]:
    def below(members: dict[str, Any], parent: str) -> Iterator[str]:
        for key, member in members.items():
            if isinstance(member, dict) and member:
                yield from below(member, f"{parent}{key}.")
            else:
                yield hide_cards(parent + key)

    if isinstance(value, bytes):
        with suppress(ValueError, RecursionError):
            return [*below(msgspec.json.decode(value, type=dict[str, Any]), "")][: limits.FIELDS]
    return []
