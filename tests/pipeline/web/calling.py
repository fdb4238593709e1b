"""A trained worker, and a plain HTTP client for it."""

import json
import uuid
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any, NamedTuple

from redis import Redis

from pipeline.demo.traffic import messages, transactions
from tests.faults.topics import Topics
from tests.servers import Worker, wait_until
from tests.servers.waiting import PATIENCE_SECONDS

SCORE, LABELS = "/v1/detectors/spam/score", "/v1/detectors/spam/labels"
SPAM = next(one["text"] for one in messages(500, seed=9) if one["label"] == "spam")


class Answer(NamedTuple):
    status: int
    body: Any
    headers: Any


def call(address, path, body=None, method="POST", **headers):
    return answer_on(ask(address, path, body, method, **headers))


def ask(address, path, body=None, method="POST", **headers):
    """`body` is bytes, or anything that JSON can hold. Underscores in headers stand for dashes."""
    sent = {"Content-Type": "application/json"}
    sent |= {name.replace("_", "-"): value for name, value in headers.items()}
    if method == "POST" and not isinstance(body, bytes):
        body = json.dumps(body).encode()
    connection = HTTPConnection(address, timeout=PATIENCE_SECONDS)
    connection.request(method, path, body, sent)
    return connection


def answer_on(connection):
    with closing(connection):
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
    return [one.value() for one in Topics(worker.environment["DECIBAN_KAFKA"]).read(topic)]


def record_on_topic(worker, suffix, event_id):
    def find():
        records = map(json.loads, on_topic(worker, suffix))
        return next((record for record in records if record.get("id") == event_id), None)

    return wait_until(find, f"{event_id} on {suffix}")
