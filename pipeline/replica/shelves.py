"""A detector's shelves, and the index that each page has of its rows."""

from collections.abc import AsyncIterator, Callable, Iterator
from typing import Final, NamedTuple

import numpy as np

from pipeline import durations
from pipeline.limits import MIB
from pipeline.settings.detector import DetectorSettings
from scoring.cases import USER, Cases
from scoring.kernel import kernel
from scoring.ragged import Array, Ragged, lengths_of, offsets_of, row
from state.store import PAGE_BYTES, Piece, Shelf, Span, Store

# Every shelf's index has the same columns. What `note` holds depends on the shelf.
ENTRY: Final = np.dtype([("id", "u8"), ("user", "u4"), ("length", "u4"), ("note", "u8")])
# The note of an alert, an audit sample or a complaint.
FLAG: Final = np.dtype([("time", "u4"), ("expected_loss", "f4")])
SHORT_ROW: Final = 256  # bytes; an index, and so a shelf, has room for no more rows than of these
USUAL_RETENTION: Final = durations.seconds("30d")


class Shelves(NamedTuple):
    journal: Shelf  # every live event
    alerts: Shelf  # for longer, and with their score records
    audits: Shelf
    complaints: Shelf  # allowed events that were labelled bad, until they mature
    imports: Shelf  # events that came with their labels
    ledger: Shelf  # labels learnt, with what it takes to unlearn each

    @property
    def of_events(self) -> tuple[Shelf, ...]:
        return self.journal, self.alerts, self.audits, self.imports


def shelves_of(settings: DetectorSettings) -> Shelves:
    def of_events(name: str, megabytes: float, seconds: float) -> Shelf:
        size = int(megabytes * MIB)
        return Shelf(name, size, size // SHORT_ROW * ENTRY.itemsize, max(int(seconds), 1))

    journal, alerts = settings.journal_megabytes, settings.alerts_megabytes
    silence = durations.seconds(settings.assume_legit_after or "0")
    # A complaint about an event that has left the journal would be lost to the count of misses.
    short = durations.seconds(settings.journal_retention or "0") or max(USUAL_RETENTION, silence)
    long = durations.seconds(settings.alerts_retention)
    # An audit sample has to outlast the silence that makes it legitimate.
    longest = max(long, 1.5 * silence)
    ledger = settings.ledger_megabytes * MIB
    return Shelves(
        of_events("journal", journal, short),
        of_events("alerts", alerts, long),
        of_events("audits", alerts / 2, longest),
        of_events("complaints", alerts / 4, longest),
        of_events("imports", journal / 4, short),
        Shelf("ledger", ledger * 3 // 4, ledger // 4),
    )


def pieces_of(shelf: Shelf, cases: Cases, rows: Ragged, notes: Array | int = 0) -> list[Piece]:
    """The rows of these cases, cut to fit pages."""
    entries = np.empty(len(cases.facts), ENTRY)
    _index(cases, entries)
    entries["length"], entries["note"] = lengths_of(rows), notes
    return [
        Piece(shelf, entries[start:stop].tobytes(), rows.data[at:end].data)
        for start, stop in _cuts(rows.offsets)
        for at, end in [(rows.offsets[start], rows.offsets[stop])]
    ]


def flags_of(facts: Array, expected_losses: Array | float = 0.0) -> Array:
    flags = np.empty(len(facts), FLAG)
    flags["time"] = np.minimum(np.maximum(facts["time"], 0), 2**32 - 1)
    flags["expected_loss"] = expected_losses
    return flags.view(np.uint64)


def user_tag(key: np.uint64) -> int:
    """What an index keeps of a user's key. Users may share a tag; their rows tell them apart."""
    return int(key) & 0xFFFFFFFF


@kernel
def _index(cases: Cases, entries: Array) -> None:
    for index in range(len(entries)):
        mentions = row(cases.mentions, index)
        entries[index].id = cases.facts[index].id
        entries[index].user = mentions[0].key if len(mentions) and mentions[0].kind == USER else 0


def _cuts(offsets: Array) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(offsets) - 1:
        fitting = int(offsets.searchsorted(offsets[start] + PAGE_BYTES, side="right")) - 1
        stop = max(fitting, start + 1)
        yield start, stop
        start = stop


async def search(
    store: Store, shelf: Shelf, wanted: Callable[[Array], Array], most_pages: int | None = None
) -> AsyncIterator[tuple[Array, list[Span]]]:
    """The entries that `wanted` marks and where their rows are, page by page, newest first."""
    for page in (await store.shelf_use(shelf.name)).pages[::-1][:most_pages]:
        entries = np.frombuffer(await store.read_index(shelf.name, page), ENTRY)
        found = np.flatnonzero(wanted(entries))[::-1]
        if len(found):
            starts = offsets_of(entries["length"])[found].tolist()
            lengths = entries["length"][found].tolist()
            yield entries[found], [Span(page, *span) for span in zip(starts, lengths, strict=True)]


def is_kept(stored: bytes) -> bool:
    """False for a row that has left its shelf, or was erased. A row never starts with a zero."""
    return any(stored[:1])
