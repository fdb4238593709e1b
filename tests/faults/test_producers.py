"""Topics as other people's producers, and the broker's own upkeep, leave them."""

import json
import time
from contextlib import closing

from confluent_kafka import Consumer, TopicPartition
from kafka import KafkaProducer

from pipeline import limits
from pipeline.stream.feed import BLIND_SECONDS
from tests.servers import assert_becomes, wait_until

CODECS = ("none", "gzip", "snappy", "lz4", "zstd")


def event(name, **fields):
    return json.dumps({"id": name, "text": "hello " * 50, **fields}).encode()


def cause_of(letter):
    return dict(letter.headers())["__connect.errors.exception.class.name"].decode()


def test_every_codec_is_read(site):
    site.worker()
    sent = {codec: [f"{codec}-{number}" for number in range(20)] for codec in CODECS}
    for codec, names in sent.items():
        site.topics.send(site.messages, map(event, names), compression_type=codec)
    assert site.ids_up_to("zstd-19") == [name for names in sent.values() for name in names]


def test_only_committed_transactions_are_scored_and_their_markers_are_no_lag(site):
    worker = site.worker()
    producer = site.topics.producer(transactional_id=site.prefix)
    producer.init_transactions()
    for name in ("aborted first", "kept", "aborted between", "also kept", "aborted last"):
        producer.begin_transaction()
        producer.produce(site.messages, event(name))
        producer.flush()
        (producer.abort_transaction if "aborted" in name else producer.commit_transaction)()
    assert site.ids_up_to("also kept") == ["kept", "also kept"]

    def lag():
        return json.loads(worker.deciban("status", "--json"))["detectors"]["spam"]["lag"]

    wait_until(lambda: lag() == 0, "the position to pass the last marker")


def test_the_gaps_of_a_compacted_topic_are_passed(site):
    settings = {"cleanup_policy": "compact", "segment_ms": 1, "min_cleanable_dirty_ratio": 0}
    site.topics.create(site.messages, **settings)
    producer = site.topics.producer()
    for number in range(30):
        producer.produce(site.messages, event(str(number)), key=str(number % 2 and number))
    producer.flush()

    def numbered(ids):
        return [name for name in ids if name.isdigit()]

    def left_on_topic():
        producer.produce(site.messages, event("filler"), key="filler")  # closes the segment
        producer.flush()
        return numbered(json.loads(one.value())["id"] for one in site.topics.read(site.messages))

    latest = [*map(str, range(1, 28, 2)), "28", "29"]
    assert_becomes(left_on_topic, latest)
    producer.produce(site.messages, event("last"), key="last")
    producer.flush()
    site.worker()
    assert numbered(site.ids_up_to("last")) == latest


def test_a_users_history_is_whole_however_the_records_are_keyed(site):
    site.topics.create(site.messages, partitions=4)
    workers = [site.worker(), site.worker()]
    producer = site.topics.producer(sticky_partitioning_linger_ms=0)
    keys = [None, b"", b"\xff\x00", *(b"%d" % number for number in range(37))]
    for number, key in enumerate(keys):
        producer.produce(site.messages, event(str(number), user="ann"), key=key)
    producer.flush()
    wait_until(lambda: sum(w.metric("deciban_events_total") for w in workers) == 40, "scores")
    assert {one.partition() for one in site.topics.read(site.messages)} == {0, 1, 2, 3}
    belief = json.loads(workers[0].deciban("user", "ann", "--json"))["detectors"]["spam"]
    assert round(belief["events_today"]) == 40


def test_tombstones_and_corrupt_values_become_dead_letters_with_their_own_bytes(site):
    site.worker()
    bad = [None, b"", b"\xff\xfe\x00", event("cut")[:-9], b"[" * 100_000]
    producer = site.topics.producer()
    for value in bad:
        producer.produce(
            site.messages, value, key=b"key", headers=[("trace", None), ("t", b"\xff")]
        )
    producer.produce(site.messages, event("next"))
    producer.flush()
    assert site.ids_up_to("next") == ["next"]
    letters = site.letters(len(bad))
    assert [(one.key(), one.value()) for one in letters] == [(b"key", value) for value in bad]
    assert letters[0].headers()[:2] == [("trace", None), ("t", b"\xff")]


def test_a_header_name_that_is_not_utf8_stops_nothing(site, kafka):
    class Latin1(str):
        def encode(self, *_):
            return super().encode("latin-1")

    site.worker()
    with closing(KafkaProducer(bootstrap_servers=kafka)) as producer:
        for value in (event("good"), b"bad"):
            producer.send(site.messages, value, headers=[(Latin1("café"), b"1")]).get(60)
    assert site.ids_up_to("good") == ["good"]
    assert site.letters(1)[0].value() == b"bad"


def test_a_record_past_the_limit_becomes_a_short_dead_letter_and_a_large_one_is_scored(site):
    site.topics.create(site.messages, max_message_bytes=2 * limits.RECORD_BYTES)
    site.worker()
    huge = event("huge", text="a" * limits.RECORD_BYTES)
    values = [huge, event("large", text="word " * 600_000), event("next")]
    site.topics.send(site.messages, values, message_max_bytes=2 * limits.RECORD_BYTES)
    assert site.ids_up_to("next") == ["large", "next"]
    [letter] = site.letters(1)
    assert len(letter.value()) > 900_000 and huge.startswith(letter.value())
    assert dict(letter.headers())["deciban.shortened-from"] == b"%d" % len(huge)
    assert cause_of(letter) == "past_limit"


def test_records_that_compress_a_thousandfold_do_not_fill_the_workers_memory(site):
    site.topics.create(site.messages)
    padded = (event(str(number)) + b" " * 900_000 for number in range(1500))
    site.topics.send(
        site.messages, padded, compression_type="zstd", queue_buffering_max_kbytes=2_000_000
    )
    worker = site.worker()
    assert len(site.ids_up_to("1499")) == 1500
    assert worker.peak_bytes() < 1e9


def test_a_label_that_waits_outlasts_its_topic(site):
    worker, labels = site.worker(), f"{site.prefix}.labels.spam"
    site.topics.send(labels, [b'{"id": "a", "label": "spam"}'])
    wait_until(lambda: worker.metric("deciban_waiting_labels"), "the first label")
    site.topics.delete(labels)
    wait_until(lambda: site.topics.partitions(labels), "the new topic")
    site.topics.send(labels, [b'{"id": "b", "label": "spam"}'])
    wait_until(lambda: worker.metric("deciban_waiting_labels") == 2, "both, at the same offset")
    site.send("a", "b")
    wait_until(lambda: worker.metric("deciban_model_labels") == 2, "both to be learnt")


def test_records_that_retention_took_unread_are_reported(site):
    worker = site.worker()
    site.send("read")
    site.ids_up_to("read")
    worker.stop()
    site.send("gone", "kept")
    site.topics.delete_records(site.messages, before=2)
    worker.start()
    assert site.ids_up_to("kept") == ["read", "kept"]
    assert f"Kafka no longer has {site.messages}:0:1; reading on from 2" in worker.log.read_text()


def test_a_checkpoint_of_a_deleted_topic_skips_nothing_in_the_new_one(site, kafka):
    site.topics.create(site.messages)
    site.send("first", "second")
    options = {"bootstrap.servers": kafka, "group.id": f"{site.prefix}.spam"}
    worker = site.worker()
    site.wait_for_checkpoint(2)
    worker.stop()
    with closing(Consumer(options)) as late_worker:
        checkpoints = late_worker.committed([TopicPartition(site.messages, 0)])
        assert checkpoints[0].offset == 2
        site.topics.delete(site.messages)
        site.topics.create(site.messages)
        site.send("a", "b", "c")
        late_worker.commit(offsets=checkpoints, asynchronous=False)
    worker.start()
    assert site.ids_up_to("c") == ["first", "second", "a", "b", "c"]


def test_a_topic_made_again_behind_a_workers_back_is_scored_once_from_its_start(site):
    worker = site.worker()
    site.send("old")
    site.wait_for_checkpoint(1)
    worker.pause()
    time.sleep(2 * BLIND_SECONDS)
    site.topics.delete(site.messages)
    site.topics.create(site.messages)
    site.send("first", "second", "last")
    worker.resume()
    site.ids_up_to("first")
    site.wait_for_checkpoint(3)
    assert site.ids_up_to("last") == ["old", "first", "second", "last"]
    assert worker.metric("deciban_events_total") == 4
