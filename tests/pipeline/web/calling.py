"""A trained worker, and a plain HTTP client for it."""

import json
import uuid
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any, NamedTuple

from kafka import KafkaConsumer, TopicPartition
from redis import Redis

from pipeline.demo.traffic import messages, transactions
from tests.servers import Worker, wait_until

SCORE, LABELS = "/v1/detectors/spam/score", "/v1/detectors/spam/labels"
SPAM = next(one["text"] for one in messages(500, seed=9) if one["label"] == "spam")


class Answer(NamedTuple):
    status: int
    body: Any
    headers: Any


def call(address, path, body=None, method="POST", **headers):
    """`body` is bytes, or anything that JSON can hold. Underscores in headers stand for dashes."""
    sent = {"Content-Type": "application/json"}
    sent |= {name.replace("_", "-"): value for name, value in headers.items()}
    if method == "POST" and not isinstance(body, bytes):
        body = json.dumps(body).encode()
    with closing(HTTPConnection(address, timeout=60)) as connection:
        connection.request(method, path, body, sent)
        response = connection.getresponse()
        text = response.read().decode()
    is_json = response.headers.get_content_type() == "application/json"
    return Answer(response.status, json.loads(text) if is_json else text, response.headers)


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@contextmanager
def trained_worker(folder, kafka, redis_url, config="", payments=False, **variables):
    worker = Worker(folder, kafka, redis_url, f"test-{uuid.uuid4().hex[:12]}", config, **variables)
    worker.prefix = worker.environment["DECIBAN_PREFIX"]
    worker.deciban(
        "train", write_lines(folder / "messages.jsonl", messages(3000)), "--detector", "spam"
    )
    if payments:
        worker.deciban(
            "train",
            write_lines(folder / "payments.jsonl", transactions(5000)),
            "--detector",
            "fraud",
        )
    try:
        with worker:
            yield worker
    finally:
        with Redis.from_url(redis_url) as redis:
            redis.delete(worker.prefix, *redis.scan_iter(f"{worker.prefix}:*"))


def on_topic(worker, suffix):
    """The values of all that a topic holds now."""
    topic = f"{worker.environment['DECIBAN_PREFIX']}.{suffix}"
    with closing(KafkaConsumer(bootstrap_servers=worker.environment["DECIBAN_KAFKA"])) as consumer:
        partitions = [TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)]
        consumer.assign(partitions)
        consumer.seek_to_beginning()
        count, values = sum(consumer.end_offsets(partitions).values()), []
        while len(values) < count:
            values += [one.value for part in consumer.poll(200).values() for one in part]
    return values


def record_on_topic(worker, suffix, event_id):
    def find():
        records = map(json.loads, on_topic(worker, suffix))
        return next((record for record in records if record.get("id") == event_id), None)

    return wait_until(find, f"{event_id} on {suffix}")
