import asyncio
from random import Random

import numpy as np

from pipeline.replica.shelves import ENTRY, FLAG
from pipeline.review.figures import passages
from pipeline.review.latest import Latest
from pipeline.review.queue import AUDIT_ONE_IN, FRONT, _most_urgent_first, mixed
from state.memory_store import MemoryStore
from state.store import PAGE_BYTES, Commit, Piece, Shelf

ROW_BYTES = 20_000


def test_the_index_follows_the_latest_kept_row_of_each_id():
    async def play():
        random, store = Random(1), MemoryStore()
        await store.create(await store.stage([b"model"]))
        mark = (await store.summary()).snapshot_mark
        shelf = Shelf("alerts", 3 * PAGE_BYTES, PAGE_BYTES)
        latest, written = Latest(store, shelf, FLAG, with_rows=True), []
        await latest.follow()
        for serial in range(1, 400):
            entry = np.array([(random.randrange(100) << 57, 0, ROW_BYTES, serial)], ENTRY)
            piece = Piece(shelf, entry.tobytes(), serial.to_bytes(4) * (ROW_BYTES // 4))
            await store.commit(Commit(mark, pieces=[piece]))
            written.append((int(entry["id"][0]), serial))
            if random.random() < 0.1:
                await latest.follow()
                ids, serials = latest.columns["id"].tolist(), latest.columns["time"].tolist()
                rows = await store.read_rows("alerts", [*map(latest.span, range(len(ids)))])
                assert [int.from_bytes(row[:4]) for row in rows] == serials
                assert dict(written[-50:]).items() <= set(zip(ids, serials, strict=True))
                assert ids == sorted(set(ids))

    asyncio.run(play())


def test_cases_come_in_order_of_urgency_past_the_part_that_was_sorted_first():
    urgency = np.random.default_rng(1).permutation(3 * FRONT + 5)
    cases = np.arange(len(urgency), dtype=np.uint64)
    assert list(_most_urgent_first(cases, urgency)) == np.argsort(-urgency).tolist()


def test_audit_samples_take_their_share_of_turns_at_no_fixed_place():
    random = Random(1)
    alerts, audits = ([random.getrandbits(64) for _ in range(2000)] for _ in range(2))
    order = list(mixed(iter(alerts), iter(audits)))
    is_audit = np.isin(np.array(order, np.uint64), np.array(audits, np.uint64))
    assert [case for case, audit in zip(order, is_audit, strict=True) if audit] == audits
    assert [case for case, audit in zip(order, is_audit, strict=True) if not audit] == alerts
    shares = is_audit[:2000].reshape(-1, AUDIT_ONE_IN).mean(axis=0)
    assert np.abs(shares - 1 / AUDIT_ONE_IN).max() < 0.07


def test_passages_hold_all_of_a_text_that_was_cut_before_its_last_span():
    cut = passages("win a prize", [(0, 3, 1.0), (6, 20, -1.0), (30, 35, 1.0)])
    assert [(one.text, one.shade) for one in cut] == [("win", 3), (" a ", 0), ("prize", 3)]
