"""Events as they were scored, as rows of a shelf."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import msgspec
import numpy as np

from pipeline.detector.detector import Scored
from pipeline.replica.packing import fixed, pack, unpack
from pipeline.replica.shelves import flags_of, is_kept, pieces_of, search
from scoring import cases as case_columns
from scoring import ragged
from scoring.cases import FACT, MENTION, Cases
from scoring.ragged import Array, Ragged
from state.store import Piece, Shelf, Store

_BYTE: Final = np.dtype(np.uint8)


class Dossier(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What only alerts and audit samples keep, for the people who review them."""

    record: msgspec.Raw  # the score record that went out
    entities: dict[str, str]
    currency: str


class Journalled(NamedTuple):
    cases: Cases
    ids: Ragged
    users: Ragged
    dossiers: Ragged  # JSON; empty for an ordinary event


def of_scored(scored: Scored, rows: Array | None = None) -> Journalled:
    """Some rows of a batch, or all of it."""
    events = scored.events
    whole = Journalled(scored.cases, events.ids, events.users, ragged.blank(len(events)))
    return whole if rows is None else take(whole, rows)


def take(events: Journalled, rows: Array) -> Journalled:
    shown = (ragged.take(column, rows) for column in events[1:])
    return Journalled(case_columns.take(events.cases, rows), *shown)


def remembered(scored: Scored) -> Array | None:
    """The rows that may be stored, or None for all of them."""
    return None if scored.forgotten is None else np.flatnonzero(~scored.forgotten)


def dossiers_of(scored: Scored, rows: Array, records: Sequence[bytes]) -> Ragged:
    def strings(column: Ragged) -> list[str]:
        return (
            ragged.to_strings(ragged.take(column, rows)) if len(column.data) else [""] * len(rows)
        )

    entities = {name: strings(column) for name, column in scored.events.entities.items()}
    dossiers = [
        Dossier(msgspec.Raw(record), {n: of[at] for n, of in entities.items() if of[at]}, currency)
        for at, (record, currency) in enumerate(
            zip(records, strings(scored.events.currencies), strict=True)
        )
    ]
    return ragged.from_bytes([*map(msgspec.json.encode, dossiers)])


def shelve(shelf: Shelf, events: Journalled, notes: Array | int = 0) -> list[Piece]:
    facts, *columns = events.cases
    return pieces_of(shelf, events.cases, pack([fixed(facts), *columns, *events[1:]]), notes)


def shelve_bare(shelf: Shelf, cases: Cases) -> list[Piece]:
    """For a shelf that only the learner reads."""
    nothing = ragged.blank(len(cases.facts))
    return shelve(shelf, Journalled(cases, nothing, nothing, nothing), flags_of(cases.facts))


def read(rows: Sequence[bytes]) -> Journalled:
    """Give it only rows that are kept."""
    facts, mentions, texts, details, *shown = unpack(
        ragged.from_bytes(rows), [FACT, MENTION, *[_BYTE] * 5]
    )
    return Journalled(Cases(facts.data, mentions, texts, details), *shown)


async def find(store: Store, shelves: Sequence[Shelf], hashed_id: np.uint64) -> Journalled | None:
    """The latest event with this id, from the first of the shelves that has one."""
    for shelf in shelves:
        async for _, spans in search(store, shelf, lambda entries: entries["id"] == hashed_id):
            if kept := [*filter(is_kept, await store.read_rows(shelf.name, spans[:1]))]:
                return read(kept)
    return None
