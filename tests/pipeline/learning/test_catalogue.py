import numpy as np

from pipeline.learning.catalogue import Catalogue
from pipeline.replica.shelves import ENTRY
from state.memory_store import MemoryStore
from state.store import Piece, Shelf
from tests.pipeline.jobs import asynchronous

SHELF = Shelf("shelf", 1 << 30, 1 << 30)


async def shelved(store, ids, tag):
    entries = np.zeros(len(ids), ENTRY)
    entries["id"], entries["length"] = ids, 9
    rows = b"".join(tag + int(one).to_bytes(8) for one in ids)
    await store.replace(await store.stage([]), [], [Piece(SHELF, entries.tobytes(), rows)])


@asynchronous
async def test_an_id_leads_to_its_latest_row_until_the_ring_overwrites_it():
    store = MemoryStore()
    catalogue = Catalogue(store, SHELF._replace(index_bytes=0))
    ids = np.random.default_rng(0).integers(0, 2**64, 100_000, np.uint64)
    for part in np.split(ids, 10):
        await shelved(store, part, b"a")
        await catalogue.follow()
    await shelved(store, ids[-3:], b"b")
    await catalogue.follow()

    cards = catalogue.find(ids)
    kept = np.flatnonzero(cards >= 0)
    assert len(kept) >= 2**14
    assert np.array_equal(kept, np.arange(len(ids) - len(kept), len(ids)))
    tags = [b"a"] * (len(kept) - 3) + [b"b"] * 3
    expected = [tag + int(one).to_bytes(8) for tag, one in zip(tags, ids[kept], strict=True)]
    assert await catalogue.rows(cards[kept]) == expected
    assert (catalogue.find(~ids) == -1).all()


@asynchronous
async def test_rows_of_any_length_are_found_on_whichever_page_has_them():
    store, random, rows = MemoryStore(), np.random.default_rng(1), []
    catalogue = Catalogue(store, SHELF._replace(index_bytes=0))
    for count in random.integers(1, 4000, 40):
        entries = np.zeros(count, ENTRY)
        entries["id"] = np.arange(len(rows), len(rows) + count)
        entries["length"] = random.integers(8, 120, count)
        rows += [(b"r%d" % one).ljust(length) for one, _, length, _ in entries.tolist()]
        piece = Piece(SHELF, entries.tobytes(), b"".join(rows[-count:]))
        await store.replace(await store.stage([]), [], [piece])
        await catalogue.follow()

    assert len((await store.shelf_use(SHELF.name)).pages) > 8
    for share in (1, 0.01):
        wanted = random.permutation(len(rows))[: int(share * len(rows))]
        cards = catalogue.find(wanted.astype(np.uint64))
        assert np.array_equal(cards >= 0, wanted > len(rows) - 2**15)
        assert await catalogue.rows(cards) == [rows[one] for one in wanted[cards >= 0]]
