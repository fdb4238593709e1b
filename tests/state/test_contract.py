"""What the Redis store and the memory store both promise."""

import time

import pytest
import redis

from state.errors import Damaged, Refused
from state.store import ENTRY_WEIGHT, LEARNER, PAGE_BYTES, Commit, Mark, Move, Piece, Shelf, Span
from tests.servers import wait_until

SHELF = Shelf("journal", row_bytes=2 * PAGE_BYTES, index_bytes=4)
FULL_PAGE = b"r" * PAGE_BYTES


@pytest.fixture(params=["memory", "redis"])
def store(request, open_store, prefix):
    if request.param == "memory":
        yield open_store()
        return
    url = request.getfixturevalue("redis_url")
    yield open_store(url)
    with redis.from_url(url) as client:
        for key in client.keys(f"{prefix}:*"):
            client.unlink(key)


def everything(mark, claim, **changes):
    return Commit(
        mark,
        [b"entry"],
        [Piece(SHELF, b"i", b"row")],
        [Move("in:0", claim, 10)],
        outbox={"parcel": b"alerts"},
        waiting={"label": b"spam"},
        **changes,
    )


def assert_refused_whole(store, start, commit):
    def contents():
        kept = store.positions(), store.outbox(), store.waiting(), store.shelf_use(SHELF.name)
        return store.summary(), store.log_after(start), *kept

    before = contents()
    with pytest.raises(Refused):
        store.commit(commit)
    assert contents() == before


def test_a_new_store_has_no_model_and_takes_no_commit(store):
    assert store.summary() is None
    with pytest.raises(Damaged):
        store.commit(Commit(Mark(0, ""), [b"entry"]))
    with pytest.raises(Damaged):
        store.claim("in:0")


def test_only_the_first_of_two_creations_stands(store):
    store.begin([b"a", b"bc"])
    store.begin([b"late"])
    snapshot = store.summary().snapshot
    assert (snapshot.chunks, snapshot.size) == (2, 3)
    assert [store.read_chunk(snapshot, number) for number in (0, 1)] == [b"a", b"bc"]


def test_a_commit_writes_all_its_parts(store):
    start = store.begin()
    end = store.commit(everything(start, store.claim("in:0")))
    assert store.read_log(start) == ([b"entry"], end, False)
    assert store.summary().log_weight == len(b"entry") + ENTRY_WEIGHT
    assert store.positions() == {"in:0": 10}
    assert (store.outbox(), store.waiting()) == ({"parcel": b"alerts"}, {"label": b"spam"})
    assert store.read_index(SHELF.name, 0) == b"i"
    assert store.read_rows(SHELF.name, [Span(0, 1, 2), Span(0, 0, 0)]) == [b"ow", b""]


def test_entries_come_back_whole_and_in_order_whatever_their_size(store):
    start = store.begin()
    entries = [b"", b"@", b"a" * 1_000_000, b"b" * 1_000_001, b"c" * 9_000_000, b"."]
    store.commit(Commit(start, entries))
    assert store.log_after(start) == entries


def test_a_writer_hears_that_another_wrote_first(store):
    start = store.begin()
    assert store.commit(Commit(start)) == start
    first = store.commit(Commit(start, [b"first"]))
    assert store.commit(Commit(start, [b"second"])) is None
    assert store.log_after(first) == [b"second"]


def test_a_new_claim_fences_off_the_old_owner(store):
    start, old = store.begin(), store.claim("in:0")
    new = store.claim("in:0")
    assert_refused_whole(store, start, everything(start, old))
    assert store.commit(everything(start, new))


def test_a_batch_cannot_be_committed_twice(store):
    start = store.begin()
    commit = everything(start, store.claim("in:0"))
    store.commit(commit)
    assert_refused_whole(store, start, commit)


def test_one_lost_partition_refuses_the_whole_batch(store):
    start = store.begin()
    moves = [Move(name, store.claim(name), 5) for name in ("in:0", "in:1")]
    store.claim("in:1")
    assert_refused_whole(store, start, Commit(start, [b"entry"], moves=moves))


@pytest.mark.parametrize("position", [0, 7, 2**62 + 1])
def test_the_next_owner_finds_the_exact_position(store, position):
    store.commit(Commit(store.begin(), moves=[Move("in:0", store.claim("in:0", "id"), position)]))
    assert store.claim("in:0", "id").position == position


def test_a_topic_made_again_has_no_position(store):
    store.commit(Commit(store.begin(), moves=[Move("in:0", store.claim("in:0", "old"), 7)]))
    assert store.claim("in:0", "new").position is None
    assert store.positions() == {}


def test_a_mark_from_another_history_is_refused(store):
    start = store.begin()
    end = store.commit(Commit(start, [b"entry"]))
    for mark in (Mark(end.sequence, "other"), Mark(end.sequence + 1, end.stamp)):
        assert_refused_whole(store, start, Commit(mark, [b"entry"]))
        with pytest.raises(Refused):
            store.read_log(mark)


def test_parcels_stay_until_they_are_cleared(store):
    start = store.begin()
    store.commit(Commit(start, outbox={"a|1": b"1", "a|2": b"2", "b|1": b"3"}))
    assert store.outbox("b|") == {"b|1": b"3"}
    store.commit(Commit(start, delivered=["a|1", "unknown"]))
    store.clear_outbox(["b|1"])
    store.clear_outbox([])
    assert store.outbox() == {"a|2": b"2"}


def test_a_commit_ends_waits_and_begins_others(store):
    start = store.begin()
    store.commit(Commit(start, waiting={"a": b"1", "b": b"2"}))
    store.commit(Commit(start, waiting={"a": None, "c": b"3", "unknown": None}))
    assert store.waiting() == {"b": b"2", "c": b"3"}


def test_a_lease_has_one_holder_until_released_or_seized(store):
    assert store.hold(LEARNER, "a", 60) and store.renew(LEARNER, "a", 60)
    store.release(LEARNER, "b")
    assert not store.hold(LEARNER, "b", 60)
    assert store.hold(LEARNER, "b", 60, seize=True)
    assert not store.renew(LEARNER, "a", 60)
    store.release(LEARNER, "b")
    assert store.hold(LEARNER, "a", 60)


def test_a_lapsed_lease_cannot_be_renewed_even_if_it_is_free(store):
    store.hold(LEARNER, "a", 0.01)
    wait_until(lambda: store.hold(LEARNER, "b", 60), "the lease to lapse")
    store.release(LEARNER, "b")
    assert not store.renew(LEARNER, "a", 60)


def test_only_the_holder_of_the_lease_teaches_or_publishes(store):
    start, claim = store.begin(), store.claim("in:0")
    store.hold(LEARNER, "a", 60)
    assert_refused_whole(store, start, everything(start, claim, learner="b"))
    with pytest.raises(Refused):
        store.publish(store.stage([b"new"]), start, "b")


def test_a_learner_must_have_read_what_the_last_one_taught(store):
    start, claim = store.begin(), store.claim("in:0")
    store.hold(LEARNER, "a", 60)
    taught = store.commit(Commit(start, [b"lesson"], learner="a"))
    store.hold(LEARNER, "b", 60, seize=True)
    assert_refused_whole(store, start, everything(start, claim, learner="b"))
    assert store.commit(everything(taught, claim, learner="b"))


def test_a_snapshot_takes_over_when_published_and_frees_the_log_when_trimmed(store):
    start, old = store.begin(), store.summary().snapshot
    folded = store.commit(Commit(start, [b"folded"]))
    store.commit(Commit(folded, [b"later"]))
    store.hold(LEARNER, "a", 60)
    new = store.stage([b"new"])
    assert store.summary().snapshot == old

    store.publish(new, folded, "a")
    assert store.summary()[:2] == (new, folded)
    assert store.log_after(start) == [b"folded", b"later"]
    with pytest.raises(Refused):
        store.read_chunk(old, 0)
    with pytest.raises(Refused, match="newer snapshot"):
        store.publish(store.stage([b"stale"]), start, "a")

    store.trim_log()
    assert store.log_after(folded) == [b"later"]
    with pytest.raises(Refused):
        store.read_log(start)


def test_replacing_the_model_puts_every_replica_off_the_log_and_keeps_positions(store):
    end = store.commit(everything(store.begin(), store.claim("in:0")))
    store.replace(store.stage([b"backup"]), [SHELF.name], [Piece(SHELF, b"j", b"restored")])
    assert_refused_whole(store, store.summary().snapshot_mark, Commit(end, [b"entry"]))
    assert store.positions() == {"in:0": 10}
    assert store.outbox() == {"parcel": b"alerts"}
    assert [store.read_index(SHELF.name, page) for page in store.shelf_use(SHELF.name).pages] == [
        b"j"
    ]


def test_a_shelf_drops_its_oldest_pages_and_an_index_outlasts_its_rows(store):
    start = store.begin()
    for number in range(6):
        store.commit(Commit(start, pieces=[Piece(SHELF, b"%d" % number, FULL_PAGE)]))
    use = store.shelf_use(SHELF.name)
    assert (use.pages, use.size) == (range(2, 6), SHELF.row_bytes + SHELF.index_bytes)
    assert use.oldest == pytest.approx(time.time(), abs=600)
    assert b"".join(store.read_index(SHELF.name, page) for page in range(6)) == b"2345"
    assert store.read_indexes(SHELF.name, range(3, 7), start=1) == [b"", b"4", b"5", b""]
    assert store.read_rows(SHELF.name, [Span(3, 0, 1), Span(4, 0, 1)]) == [b"", b"r"]


def test_rows_leave_with_their_index(store):
    store.commit(Commit(store.begin(), pieces=[Piece(SHELF, b"iii", FULL_PAGE)] * 2))
    assert store.read_rows(SHELF.name, [Span(0, 0, 1), Span(1, 0, 1)]) == [b"", b"r"]


def test_small_pieces_share_a_page_whose_index_can_be_followed(store):
    store.commit(Commit(store.begin(), pieces=[Piece(SHELF, b"a", b"1"), Piece(SHELF, b"b", b"2")]))
    assert [store.read_index(SHELF.name, 0, start) for start in range(3)] == [b"ab", b"b", b""]


def test_erasing_zeroes_only_its_rows_and_brings_no_page_back(store):
    store.commit(Commit(store.begin(), pieces=[Piece(SHELF, b"i", b"keepGONEkeep")]))
    store.erase_rows(SHELF.name, [Span(0, 4, 4), Span(9, 0, 4)])
    assert store.read_rows(SHELF.name, [Span(0, 0, 12), Span(9, 0, 4)]) == [
        b"keep\0\0\0\0keep",
        b"",
    ]
