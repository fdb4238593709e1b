"""What a person sees when a server is away, unsafe or emptied, and that the worker resumes."""

import pytest

from tests.servers import Redis, Sentinel, assert_becomes, free_port, wait_until

PASSWORD = "hunter2-Secret"


@pytest.fixture
def own_redis(tmp_path):
    with Redis(tmp_path / "redis", password=PASSWORD) as server:
        yield server


def complaints(worker):
    return [line for line in worker.log.read_text().splitlines() if " INFO " not in line]


def assert_fails_plainly(done, address):
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert address in line and PASSWORD not in line


def test_a_redis_that_is_away_gets_one_message_and_the_worker_resumes(install, kafka, own_redis):
    site = install(kafka, own_redis.url)
    own_redis.stop()
    worker = site.worker(wait=False)
    worker.wait_for_complaint(f"cannot use Redis at redis://{own_redis.address}/0")
    for command in (["status"], ["user", "ann"], ["model", "export", worker.folder / "backup"]):
        assert_fails_plainly(worker.attempt(*command), own_redis.address)
    [complaint] = complaints(worker)
    assert own_redis.address in complaint and PASSWORD not in complaint

    own_redis.start()
    worker.wait_until_ready()
    site.send("after")
    assert site.ids_up_to("after") == ["after"]


def test_a_kafka_that_is_away_gets_one_message_and_sigterm_still_works(site):
    address = f"127.0.0.1:{free_port()}"
    worker = site.worker(wait=False, DECIBAN_KAFKA=address)
    worker.wait_for_complaint(f"cannot use Kafka at {address}")
    events = worker.folder / "events.jsonl"
    events.write_text('{"text": "hello"}\n')
    assert_fails_plainly(worker.attempt("send", events), address)
    assert_fails_plainly(worker.attempt("tail"), address)
    assert worker.stop() == 0
    [complaint] = complaints(worker)
    assert address in complaint


def test_a_redis_that_can_lose_the_model_is_reported_at_start(install, kafka, tmp_path):
    unsafe = {"appendonly": "no", "maxmemory": "100mb", "maxmemory-policy": "allkeys-lru"}
    with Redis(tmp_path, settings=unsafe) as server:
        worker = install(kafka, server.url).worker()
        for remedy in (
            "maxmemory-policy to noeviction",
            "appendonly to yes",
            "Raise its maxmemory",
        ):
            worker.wait_for_log(remedy)


def test_a_wiped_redis_stops_all_scoring_until_a_person_chooses(install, kafka, own_redis):
    site = install(kafka, own_redis.url)
    running = site.worker()
    site.send("before")
    site.wait_for_checkpoint(1)
    with own_redis.client() as client:
        client.flushall()
        site.send("after")
        for worker in (running, site.worker(wait=False)):
            worker.wait_for_complaint("has run before, and Redis is empty")
        (history := running.folder / "history.csv").write_text("text,label\nhello,ham\n")
        for command in (["train", history], ["check"], ["status"]):
            done = running.attempt(*command)
            assert "has run before, and Redis is empty" in done.stdout + done.stderr
        assert not client.keys("*:meta")
    assert site.ids_up_to("before") == ["before"]

    running.deciban("model", "reset", "--detector", "spam", "--yes")
    assert site.ids_up_to("after") == ["before", "after"]


def test_the_log_is_folded_even_while_nobody_can_learn(install, kafka, own_redis):
    site = install(kafka, own_redis.url)
    worker = site.worker('labels_topic = "missing"', wait=False)
    worker.wait_for_complaint("the topic missing does not exist")
    site.send("scored")
    site.ids_up_to("scored")
    with own_redis.client() as client:
        client.hset(f"{site.prefix}:spam:meta", "log_weight", 10**10)
        wait_until(lambda: not client.exists(f"{site.prefix}:spam:log"), "a snapshot")


def test_sentinel_fails_over_and_no_event_is_lost(install, kafka, own_redis, tmp_path):
    with (
        Redis(tmp_path / "replica", password=PASSWORD, replica_of=own_redis) as replica,
        Sentinel(tmp_path / "sentinel", own_redis) as sentinel,
    ):
        sentinel.wait_for_replica()
        url = f"redis+sentinel://:{PASSWORD}@127.0.0.1:{free_port()},{sentinel.address}/primary"
        site = install(kafka, url)
        worker = site.worker()
        site.send("before")
        site.ids_up_to("before")
        with own_redis.client() as client:
            client.set("replicated", 1)
            assert client.wait(1, 60_000) == 1
        own_redis.kill()
        site.send("during")
        assert site.ids_up_to("during") == ["before", "during"]
        assert_becomes(sentinel.primary_port, replica.port)
        assert PASSWORD not in worker.log.read_text()
