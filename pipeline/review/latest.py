"""A shelf's index in memory, with only the latest entry of each id."""

import asyncio
from typing import Final

import numpy as np

from pipeline.replica.shelves import ENTRY
from scoring.ragged import Array, offsets_of
from state.store import Shelf, Span, Store

Columns = dict[str, Array]
PAGES_AT_ONCE: Final = 64  # bounds the memory of a first reading


class Latest:
    """`columns` are sorted by id. Besides `id` and `page` they hold the fields of a note.

    `with_rows` adds `start`, `length` and `user`, and leaves out pages whose rows have gone.
    """

    def __init__(self, store: Store, shelf: Shelf, note: np.dtype, *, with_rows: bool) -> None:
        self._store, self.shelf, self._note, self._with_rows = store, shelf, note, with_rows
        self.columns = self._columns_of(np.zeros(0, ENTRY), 0, 0)
        self._first_page = 0
        self._read_to = (0, 0, 0)  # a page, and how many bytes of its index and of its rows

    def places(self, ids: Array) -> Array:
        """Each id's place in the columns, or -1. It is quickest for ids that are sorted."""
        return _places(self.columns["id"], ids)

    def span(self, place: int) -> Span:
        return Span(*(int(self.columns[name][place]) for name in Span._fields))

    async def follow(self) -> None:
        """Take in what was shelved since the last call. Only one call may run at a time."""
        pages = await self._kept_pages()
        unread = range(max(self._read_to[0], pages.start), pages.stop)
        for first in range(0, len(unread), PAGES_AT_ONCE):
            fresh, read_to = [], self._read_to
            for page in unread[first : first + PAGES_AT_ONCE]:
                _, index_at, rows_at = read_to if page == read_to[0] else (page, 0, 0)
                index = await self._store.read_index(self.shelf.name, page, index_at)
                entries = np.frombuffer(index, ENTRY)
                read_to = (page, index_at + len(index), rows_at + int(entries["length"].sum()))
                if len(entries):
                    fresh.append(self._columns_of(entries, page, rows_at))
            if fresh:
                self.columns = await asyncio.to_thread(_merged, self.columns, fresh)
            self._read_to = read_to
        if pages.start != self._first_page:
            kept = self.columns["page"] >= pages.start
            self.columns = {name: column[kept] for name, column in self.columns.items()}
            self._first_page = pages.start

    async def _kept_pages(self) -> range:
        pages = (await self._store.shelf_use(self.shelf.name)).pages
        if not self._with_rows:
            return pages
        pages = range(max(pages.start, self._first_page), pages.stop)
        probes = await self._store.read_rows(self.shelf.name, [Span(page, 0, 1) for page in pages])
        # The last page may be empty only because nothing is on it yet.
        return pages[next((at for at, row in enumerate(probes) if row), len(pages) - 1) :]

    def _columns_of(self, entries: Array, page: int, rows_at: int) -> Columns:
        notes = entries["note"].copy().view(self._note)
        columns = {"id": entries["id"], "page": np.full(len(entries), page, np.uint32)}
        if self._with_rows:
            starts = (offsets_of(entries["length"])[:-1] + rows_at).astype(np.uint32)
            columns |= {"start": starts, "length": entries["length"], "user": entries["user"]}
        return columns | {name: notes[name] for name in self._note.names or ()}


def _places(known: Array, ids: Array) -> Array:
    if not len(known):
        return np.full(len(ids), -1)
    places = np.minimum(known.searchsorted(ids), len(known) - 1)
    return np.where(known[places] == ids, places, -1)


def _merged(old: Columns, pages: list[Columns]) -> Columns:
    newest_first = {name: np.concatenate([one[name] for one in pages])[::-1] for name in old}
    ids, latest = np.unique(newest_first["id"], return_index=True)
    is_new = _places(old["id"], ids) < 0
    gaps = old["id"].searchsorted(ids[is_new])
    merged = {name: np.insert(column, gaps, 0) for name, column in old.items()}
    places = old["id"].searchsorted(ids) + np.cumsum(is_new) - is_new
    for name, column in merged.items():
        column[places] = newest_first[name][latest]
    return merged
