"""The learner's index of a shelf, in memory: from an id to its latest row."""

from collections.abc import Iterable
from typing import Final, NamedTuple

import numpy as np

from pipeline.replica.shelves import ENTRY, is_kept
from scoring.kernel import kernel, prefetch
from scoring.ragged import Array
from state.store import Shelf, Span, Store

# Cards fill a ring, so the oldest leave by being overwritten. Each points at the previous card
# of its bucket; pointers are card numbers from 1, modulo 2^32.
CARD: Final = np.dtype(
    [("id", "u8"), ("page", "u4"), ("start", "u4"), ("length", "u4"), ("previous", "u4")]
)
_WRAP: Final = 0xFFFFFFFF
_NEAR_BYTES: Final = 1000  # to read through so many costs Redis as much as another span
_AHEAD: Final = 16
_PAGES_A_TRIP: Final = 64  # on a busy worker each trip waits for a batch to be scored


class _Cards(NamedTuple):
    ring: Array
    buckets: Array
    added: Array


class Catalogue:
    def __init__(self, store: Store, shelf: Shelf, *, with_notes: bool = False) -> None:
        self._store, self.shelf = store, shelf
        size = max(shelf.index_bytes // ENTRY.itemsize, 1 << 15)
        buckets = np.zeros(1 << (size // 2 - 1).bit_length(), np.uint32)
        self._cards = _Cards(np.zeros(size, CARD), buckets, np.zeros(1, np.int64))
        self.notes = np.zeros(size if with_notes else 0, np.uint64)  # by card
        self._page, self._entries_read, self._row_bytes_read = 0, 0, 0

    async def follow(self) -> int:
        """Index what was shelved since the last call, and say how many rows that was."""
        pages, before = (await self._store.shelf_use(self.shelf.name)).pages, self._cards.added[0]
        for first in range(max(self._page, pages.start), pages.stop, _PAGES_A_TRIP):
            trip = range(first, min(first + _PAGES_A_TRIP, pages.stop))
            start = self._entries_read * ENTRY.itemsize if first == self._page else 0
            indexes = await self._store.read_indexes(self.shelf.name, trip, start)
            for page, index in zip(trip, indexes, strict=True):
                self._note(page, np.frombuffer(bytearray(index), ENTRY))
        return int(self._cards.added[0] - before)

    def _note(self, page: int, entries: Array) -> None:
        if page != self._page:
            self._page, self._entries_read, self._row_bytes_read = page, 0, 0
        self._row_bytes_read = _add(self._cards, self.notes, entries, page, self._row_bytes_read)
        self._entries_read += len(entries)

    def find(self, ids: Array) -> Array:
        """Each id's latest card, or -1."""
        found = np.empty(len(ids), np.int64)
        _find(self._cards, np.ascontiguousarray(ids), found)
        return found

    async def rows(self, cards: Array) -> list[bytes]:
        """Of those that were found, and are still kept."""
        chosen = self._cards.ring.take(cards[cards >= 0])
        if not len(chosen):
            return []
        spans, places = _spans_over(chosen)
        read = await self._store.read_rows(self.shelf.name, spans)
        return [*filter(is_kept, (read[span][start:stop] for span, start, stop in places))]


def _spans_over(cards: Array) -> tuple[list[Span], Iterable[tuple[int, int, int]]]:
    """Few spans that cover the cards' rows, and for each card its span and its place in that."""
    order = np.lexsort((cards["start"], cards["page"]))
    pages, starts, lengths = (cards[field][order].astype(np.int64) for field in Span._fields)
    stops = starts + lengths
    opens = np.append(True, (pages[1:] != pages[:-1]) | (starts[1:] - stops[:-1] > _NEAR_BYTES))
    first, last = starts[opens], stops[np.roll(opens, -1)]
    spans = [*map(Span, pages[opens].tolist(), first.tolist(), (last - first).tolist())]
    own = opens.cumsum() - 1
    places = np.array([own, starts - first[own], stops - first[own]])[:, order.argsort()]
    return spans, zip(*places.tolist(), strict=True)


@kernel
def _add(cards: _Cards, notes: Array, entries: Array, page: int, start: int) -> int:
    ring, buckets, added = cards
    for index in range(len(entries)):
        ahead = entries[min(index + _AHEAD, len(entries) - 1)]
        prefetch(buckets, np.int64(ahead.id) & (len(buckets) - 1))
        entry, place = entries[index], added[0] % len(ring)
        card, bucket = ring[place], np.int64(entry.id) & (len(buckets) - 1)
        card.id, card.page, card.start, card.length = entry.id, page, start, entry.length
        if len(notes):
            notes[place] = entry.note
        added[0] += 1
        card.previous, buckets[bucket] = buckets[bucket], added[0] & _WRAP
        start += entry.length
    return start


@kernel
def _find(cards: _Cards, ids: Array, found: Array) -> None:
    ring, buckets, added = cards
    for index in range(len(ids)):
        found[index] = -1
        number, younger = buckets[np.int64(ids[index]) & (len(buckets) - 1)], -1
        while True:
            age = (added[0] - number) & _WRAP
            # A chain runs from young to old, and ends at a card that has been overwritten.
            if age <= younger or age >= min(added[0], len(ring)):
                break
            place = (added[0] - age - 1) % len(ring)
            if ring[place].id == ids[index]:
                found[index] = place
                break
            number, younger = ring[place].previous, age
