"""Records what this release stores, for every later release to open.

Run `python -m tests.stored.record REDIS_URL` once for each new format. Never record a format again
after its release.
"""

import asyncio
import gzip
import sys
import uuid
from pathlib import Path

import msgspec
import redis

from pipeline.demo import traffic
from pipeline.demo.embedded import embedded
from pipeline.detector.records import score_records
from pipeline.replica.backup import write_backup
from pipeline.settings.loading import settings_from
from state.redis_store import RedisStore
from state.store import FORMAT
from tests.pipeline.jobs import decoded, labels_of

SETTINGS = settings_from("""
[detectors.spam]
entity_capacity = 1024
journal_retention = "5000w"
alerts_retention = "5000w"
label_wait = "5000w"
""")


class Recording(msgspec.Struct):
    keys: dict[str, bytes | list[bytes] | dict[bytes, bytes]]  # without the prefix
    labelled: list[dict]
    unlabelled: list[dict]
    awaited: dict  # its label came first, and waits
    probes: list[dict]
    decibans: list[float]


def decibans_of(detector, probes):
    scored = detector.score(decoded(detector, probes))
    detector.undo(scored.undo)
    return [record.decibans for record in score_records(detector, scored)]


async def record(url, folder):
    messages = list(traffic.messages(200, spam_share=0.3, users=30))
    payments = list(traffic.transactions(200, fraud_share=0.2, users=30))
    events = sorted(messages + payments, key=lambda event: event["ts"])
    labelled, unlabelled = events[:300], events[300:]
    probes, awaited = messages[::10] + payments[::10], {"id": "awaited", "text": "late again"}
    prefix = uuid.uuid4().hex
    store = RedisStore(url, prefix, "spam")
    async with embedded("spam", SETTINGS, store) as job:
        for part in (labelled[:150], labelled[150:]):
            await job.station.replica.snapshot("embedded")
            await job.send(part)
            await job.label(labels_of(part, kind="promotion"))
        await job.send(unlabelled)
        await job.label([{"id": "awaited", "label": "spam"}])
        with (folder / "spam.model").open("wb") as file:
            await write_backup(job.station.replica, file)
        decibans = decibans_of(job.station.replica.detector, probes)
    await store.close()
    return Recording(dump(url, prefix), labelled, unlabelled, awaited, probes, decibans)


def dump(url, prefix):
    client = redis.from_url(url)
    read = {
        b"string": client.get,
        b"hash": client.hgetall,
        b"list": lambda key: client.lrange(key, 0, -1),
    }
    names = [key.decode() for key in client.scan_iter(f"{prefix}:*") if b":lease:" not in key]
    return {name.removeprefix(prefix): read[client.type(name)](name) for name in names}


if __name__ == "__main__":
    folder = Path(__file__).parent / f"format-{FORMAT}"
    folder.mkdir(exist_ok=True)
    recording = msgspec.msgpack.encode(asyncio.run(record(sys.argv[1], folder)))
    (folder / "redis.msgpack.gz").write_bytes(gzip.compress(recording, mtime=0))
