"""Changes and looks up a stored detector's lists. They hold hashes, and so cannot be printed."""

import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Final, Literal

import msgspec

from pipeline import limits
from pipeline.detector.detector import Detector
from pipeline.detector.notes import NoteChanges, Notes, Register
from pipeline.errors import BadInput
from pipeline.intake.cards import mask_cards
from pipeline.intake.fields import entity_name, role_of
from pipeline.intake.names import stored_name
from pipeline.replica.entries import Learning
from pipeline.replica.replica import Replica
from pipeline.rules.links import domains_of, host_named
from pipeline.rules.lists import HOST_FIELD
from scoring import ragged
from scoring.building import USER_FIELD, entity_keys

Which = Literal["allowed", "blocked"]
HOST: Final = "host"
_LAST_DATE: Final = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


class Listed(msgspec.Struct, frozen=True):
    list: Which
    entry: str  # the value itself, or a domain above it
    until: datetime | None


class Size(msgspec.Struct, frozen=True):
    entries: int
    expiring: int


async def change(
    replica: Replica, field: str, values: Sequence[str], onto: Which | None, seconds: float
) -> int:
    """Put values on one list and take them off the other, or off both. Says how many changed."""
    async with replica.held() as detector:
        await replica.catch_up(detector)
        now, keys = time.time(), _keys(detector, field, values)
        changes: dict[str, dict[int, float | None]] = {}
        standing: set[int] = set()
        for which, register in _registers(detector.notes).items():
            expired = {key for key, until in register.moments.items() if until < now}
            standing |= register.moments.keys() - expired
            changes[which] = dict.fromkeys(expired | (register.moments.keys() & keys))
        if onto:
            if len(standing.union(keys)) > limits.LIST_ENTRIES:
                raise BadInput(f"a detector's lists hold {limits.LIST_ENTRIES:,} entries at most")
            changes[onto] |= dict.fromkeys(keys, now + seconds)
        await replica.append(detector, [Learning(notes=NoteChanges(registers=changes))])
    return len(set(keys) if onto else standing.intersection(keys))


def look_up(detector: Detector, field: str, value: str) -> Listed | None:
    """The entry that decides about a value: for a host, the most exact."""
    entries = domains_of(host_named(value)) if field == HOST else [value]
    for entry, key in zip(entries, _keys(detector, field, entries), strict=True):
        for which, register in _registers(detector.notes).items():
            if (until := register.moments.get(key, -math.inf)) >= time.time():
                date = datetime.fromtimestamp(round(until), UTC) if until < _LAST_DATE else None
                return Listed(which, mask_cards(entry, detector.card_key), date)
    return None


def sizes(detector: Detector) -> dict[Which, Size]:
    now, found = time.time(), {}
    for which, register in _registers(detector.notes).items():
        standing = [until for until in register.moments.values() if until >= now]
        found[which] = Size(len(standing), sum(map(math.isfinite, standing)))
    return found


def can_hold(detector: Detector, field: str) -> bool:
    """Whether the detector's events have had such a field, or its settings name it."""
    fields = detector.settings.fields
    named = [entity_name(fields, path) for path in fields.entities or ()]
    known = (HOST, USER_FIELD, *detector.field_names.values(), *named)
    return entity_name(fields, field) in known


def _registers(notes: Notes) -> dict[Which, Register]:
    return {"blocked": notes.blocked, "allowed": notes.allowed}


def _keys(detector: Detector, field: str, values: Sequence[str]) -> list[int]:
    fields, name = detector.settings.fields, HOST_FIELD
    if field == HOST:
        values = [*map(host_named, values)]
    else:
        name = entity_name(fields, field)
        verbatim = {
            USER_FIELD if role_of(fields, path) == "user" else entity_name(fields, path)
            for path in fields.verbatim
        }
        card_key = None if name in verbatim else detector.card_key
        values = [stored_name(value, card_key) for value in values]
    keys: list[int] = entity_keys(detector.model.key, name, ragged.from_strings(values)).tolist()
    return keys
