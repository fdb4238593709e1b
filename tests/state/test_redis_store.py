"""What only Redis can do to a model: evict it, outgrow it, lose its end, or give it away."""

import pytest

from state.connection import address_of
from state.errors import Damaged, Refused, Unavailable
from state.store import FORMAT, LEARNER, PAGE_BYTES, Commit, Move, Piece, Shelf
from tests.servers import Redis, free_port

JOURNAL = Shelf("journal", 3 * PAGE_BYTES, 4000, seconds=600)
LEDGER = Shelf("ledger", 3 * PAGE_BYTES, 1000)
LONG_ENTRY = b"e" * 2_500_000
PIECES = [Piece(shelf, b"i" * 400, b"r" * (PAGE_BYTES // 2)) for shelf in (JOURNAL, LEDGER)]


@pytest.fixture
def server(tmp_path):
    with Redis(tmp_path) as running:
        yield running


@pytest.fixture
def client(server):
    with server.client() as connected:
        yield connected


@pytest.fixture
def store(server, open_store):
    return open_store(server.url)


def load(store):
    summary = store.summary()
    store.read_chunk(summary.snapshot, 0)
    store.log_after(summary.snapshot_mark)
    return [store.read_index("ledger", page) for page in store.shelf_use("ledger").pages]


@pytest.mark.parametrize("key", ["meta", "log", "stamps", "part:*", "snapshot:*", "ledger:index:0"])
def test_a_missing_part_is_never_read_as_a_smaller_model(store, client, prefix, key):
    store.commit(Commit(store.begin(), [b"entry", LONG_ENTRY], PIECES))
    load(store)
    client.delete(*client.keys(f"{prefix}:spam:{key}"))
    with pytest.raises(Damaged, match=r"has lost part of a model: .* `deciban model import`"):
        load(store)

    store.replace(store.stage([b"backup"]), ["journal", "ledger"], PIECES)
    assert load(store) == [b"i" * 400]


def test_an_expired_page_of_events_is_no_damage(store, client, prefix):
    start = store.begin()
    store.commit(Commit(start, pieces=PIECES))
    client.delete(*client.keys(f"{prefix}:spam:journal:*:0"))
    assert store.read_index("journal", 0) == b""
    store.commit(Commit(start, pieces=PIECES))
    assert store.shelf_use("journal").pages == range(1, 2)


def test_a_staged_snapshot_that_has_expired_is_not_published(store, client, prefix):
    start, staged = store.begin(), store.stage([b"a", b"b"])
    store.hold(LEARNER, "a", 60)
    client.delete(f"{prefix}:spam:snapshot:{staged.name}")
    with pytest.raises(Refused, match="not whole"):
        store.publish(staged, start, "a")


def test_replacing_the_model_leaves_no_entry_of_the_old_log(store, client, prefix):
    store.commit(Commit(store.begin(), [LONG_ENTRY]))
    assert client.keys(f"{prefix}:spam:part:*")
    store.replace(store.stage([b"backup"]), [], [])
    assert not client.keys(f"{prefix}:spam:part*")


def test_a_newer_format_is_refused_by_name(store, client, prefix):
    store.begin()
    client.hset(f"{prefix}:spam:meta", "format", FORMAT + 1)
    with pytest.raises(Damaged, match=f"has format {FORMAT + 1}, .* up to format {FORMAT}"):
        store.summary()


def test_a_full_redis_takes_no_part_of_a_commit_but_lets_outputs_go(store, client):
    start = store.begin()
    store.commit(Commit(start, outbox={"old": b"alerts"}))
    commit = Commit(start, [b"entry"], PIECES, [Move("in:0", store.claim("in:0"), 1)], {"new": b""})
    client.config_set("maxmemory", 1)
    for write in (lambda: store.commit(commit), lambda: store.stage([b"private"])):
        with pytest.raises(Unavailable, match=r"^cannot use Redis at \S+: it is full. Raise its"):
            write()
    store.clear_outbox(["old"])
    assert (store.log_after(start), store.positions(), store.outbox()) == ([], {}, {})

    client.config_set("maxmemory", 0)
    assert store.commit(commit)


def test_a_commit_that_fills_redis_is_still_whole(store, client):
    start, claim = store.begin(), store.claim("in:0")
    entries = [b"e" * 10_000] * 100
    store.commit(Commit(start))
    client.config_set("maxmemory", client.info("memory")["used_memory"] + 4_000_000)
    store.commit(Commit(start, entries, PIECES * 3, [Move("in:0", claim, 1)]))
    assert (store.log_after(start), store.positions()) == (entries, {"in:0": 1})


def test_a_redis_that_lost_its_end_refuses_a_replica_that_had_read_it(server, store):
    start = store.begin()
    [appended] = server.folder.glob("appendonlydir/*.incr.aof")
    server.stop()
    earlier = appended.read_bytes()
    server.start()
    store.close()
    lost = store.commit(Commit(start, [b"lost"]))
    server.stop()
    appended.write_bytes(earlier)
    server.start()
    store.close()

    assert store.commit(Commit(start, [b"other"])).sequence == lost.sequence
    with pytest.raises(Refused):
        store.commit(Commit(lost, [b"entry"]))


def test_every_key_has_the_prefix_and_an_expiry_or_a_bound(store, client, prefix):
    def work(rounds):
        """What keys without an expiry hold after many batches, owners and snapshots."""
        for _ in range(rounds):
            moves = [Move("in:0", store.claim("in:0"), 1)]
            seen = store.read_log(store.summary().snapshot_mark).end
            entries = [b"e" * 50_000, LONG_ENTRY]
            end = store.commit(Commit(seen, entries, PIECES, moves, {"parcel": b"alerts"}))
            store.clear_outbox(["parcel"])
            store.stage([b"abandoned"])
            store.publish(store.stage([b"snapshot"]), end, "a")
            store.trim_log()
        lasting = [key for key in client.scan_iter() if client.ttl(key) < 0]
        fields = sum(client.hlen(key) for key in lasting if client.type(key) == b"hash")
        return len(lasting), fields, sum(map(client.memory_usage, lasting))

    store.begin()
    store.hold(LEARNER, "a", 600)
    (keys, fields, size), later = work(20), work(50)
    assert later == (keys, fields, pytest.approx(size, rel=0.05))
    assert all(key.startswith(f"{prefix}:spam:".encode()) for key in client.scan_iter())
    expiring = client.keys("*:journal:*:*") + client.keys("*:lease:*")
    assert expiring and all(client.ttl(key) > 0 for key in expiring)


def test_a_user_with_few_rights_can_commit(tmp_path, open_store, prefix):
    rights = f"~{prefix}:* +@all -@dangerous -memory"
    with Redis(tmp_path, user="scorer", password="p@ss/word", acl=rights) as server:
        store = open_store(server.url)
        start = store.begin()
        store.commit(Commit(start, [b"entry", LONG_ENTRY], PIECES * 3))
        assert store.shelf_use("journal").pages.stop == 3
        assert "does not allow INFO" in store.risks()[0]


def test_eviction_and_forgetfulness_are_reported(store, client):
    assert store.risks() == []
    client.config_set("maxmemory", "1gb", "maxmemory-policy", "volatile-lru", "appendonly", "no")
    evicts, forgets = store.risks()
    assert "volatile-lru" in evicts and "appendonly" in forgets


@pytest.mark.parametrize(
    "url",
    [
        "redis://user:hunter2@{address}/0",
        "redis://:hunter2@hunter2@{address}",
        "redis://{address}/0?password=hunter2@hunter2",
        "redis://:hunter2/hunter2@{address}",
        "redis://:hunter2?hunter2@{address}",
        "redis://:hunter2?hunter2=hunter2@{address}",
        "user:hunter2@{address}",
        "redis+sentinel://:hunter2@{address}/primary?sentinel_password=hunter2",
    ],
)
def test_no_form_of_url_shows_its_password(open_store, url):
    url = url.format(address=f"127.0.0.1:{free_port()}")
    with pytest.raises(Unavailable) as failure:
        open_store(url).summary()
    assert "hunter2" not in str(failure.value)
    assert address_of(url) in str(failure.value)
