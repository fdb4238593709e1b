"""The learner's index of a shelf, in memory: from an id to its latest row."""

from collections.abc import Iterable
from itertools import islice
from typing import Final, NamedTuple

import numpy as np

from pipeline.replica.shelves import ENTRY, is_kept
from scoring.kernel import kernel, prefetch
from scoring.ragged import Array
from state.store import Shelf, Span, Store

# Cards fill a ring, so the oldest leave by being overwritten. Each points at the previous card
# of its bucket; pointers are card numbers from 1, modulo 2^32. A row starts where the last stops.
CARD: Final = np.dtype([("id", "u8"), ("stop", "u4"), ("previous", "u4")])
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
        self._first_cards = {0: 0}  # by page: how many cards came before it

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
            self._first_cards[page] = int(self._cards.added[0])
            self._forget_old_pages()
        self._row_bytes_read = _add(self._cards, self.notes, entries, self._row_bytes_read)
        self._entries_read += len(entries)

    def _forget_old_pages(self) -> None:
        overwritten = self._cards.added[0] - len(self._cards.ring)
        while len(self._first_cards) > 1:
            oldest, following = islice(self._first_cards, 2)
            if self._first_cards[following] > overwritten:
                return
            del self._first_cards[oldest]

    def find(self, ids: Array) -> Array:
        """Each id's latest card, or -1."""
        found = np.empty(len(ids), np.int64)
        _find(self._cards, ids.copy(), found)
        return found

    async def rows(self, cards: Array) -> list[bytes]:
        """Of those that were found, and are still kept."""
        if not len(cards := cards[cards >= 0]):
            return []
        spans, places = _spans_over(self._whereabouts(cards))
        read = await self._store.read_rows(self.shelf.name, spans)
        return [*filter(is_kept, (read[span][start:stop] for span, start, stop in places))]

    def _whereabouts(self, cards: Array) -> Array:
        """The cards' pages, the starts of their rows, and the stops."""
        ring, _, (added,) = self._cards
        numbers = added - 1 - (added - 1 - cards) % len(ring)
        pages, firsts = np.array([*self._first_cards.items()]).T
        own = firsts.searchsorted(numbers, side="right") - 1
        starts = np.where(numbers == firsts[own], 0, ring["stop"][cards - 1])
        return np.array([pages[own], starts, ring["stop"][cards]], np.int64)


def _spans_over(rows: Array) -> tuple[list[Span], Iterable[tuple[int, int, int]]]:
    """Few spans that cover the rows, and for each row its span and its place in that."""
    order = np.lexsort(rows[::-1])
    pages, starts, stops = rows[:, order]
    opens = np.append(True, (pages[1:] != pages[:-1]) | (starts[1:] - stops[:-1] > _NEAR_BYTES))
    first, last = starts[opens], stops[np.roll(opens, -1)]
    spans = [*map(Span, pages[opens].tolist(), first.tolist(), (last - first).tolist())]
    own = opens.cumsum() - 1
    places = np.array([own, starts - first[own], stops - first[own]])[:, order.argsort()]
    return spans, zip(*places.tolist(), strict=True)


@kernel
def _add(cards: _Cards, notes: Array, entries: Array, stop: int) -> int:
    ring, buckets, added = cards
    for index in range(len(entries)):
        ahead = entries[min(index + _AHEAD, len(entries) - 1)]
        prefetch(buckets, np.int64(ahead.id) & (len(buckets) - 1))
        entry, place = entries[index], added[0] % len(ring)
        card, bucket = ring[place], np.int64(entry.id) & (len(buckets) - 1)
        stop += entry.length
        card.id, card.stop = entry.id, stop
        if len(notes):
            notes[place] = entry.note
        added[0] += 1
        card.previous, buckets[bucket] = buckets[bucket], added[0] & _WRAP
    return stop


@kernel
def _find(cards: _Cards, ids: Array, found: Array) -> None:
    ring, buckets, added = cards
    for index in range(len(ids)):
        found[index] = -1
        number, younger = buckets[np.int64(ids[index]) & (len(buckets) - 1)], -1
        while True:
            age = (added[0] - number) & _WRAP
            # A chain runs from young to old. A card is of use while the one before it is kept.
            if age <= younger or age >= min(added[0], len(ring) - 1):
                break
            place = (added[0] - age - 1) % len(ring)
            if ring[place].id == ids[index]:
                found[index] = place
                break
            number, younger = ring[place].previous, age
