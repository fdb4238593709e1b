"""What any release has stored opens whole, and scores as it did."""

import gzip
from pathlib import Path

import msgspec
import pytest
import redis

from pipeline.demo.embedded import embedded
from pipeline.replica.backup import read_backup
from state.redis_store import RedisStore
from state.store import FORMAT
from tests.pipeline.jobs import asynchronous, label_count, labels_of, letters
from tests.stored.record import SETTINGS, Recording, decibans_of

pytestmark = pytest.mark.parametrize(
    "folder", [Path(__file__).parent / f"format-{number}" for number in range(1, FORMAT + 1)]
)


def recording_in(folder):
    packed = gzip.decompress((folder / "redis.msgpack.gz").read_bytes())
    return msgspec.msgpack.decode(packed, type=Recording)


@asynchronous
async def test_a_stored_detector_goes_on_where_it_stopped(folder, redis_url, prefix):
    then, client = recording_in(folder), redis.from_url(redis_url)
    for name, value in then.keys.items():
        if isinstance(value, dict):
            client.hset(prefix + name, mapping=value)
        elif isinstance(value, list):
            client.rpush(prefix + name, *value)
        else:
            client.set(prefix + name, value)

    store = RedisStore(redis_url, prefix, "spam")
    async with embedded("spam", SETTINGS, store) as job:
        assert decibans_of(job.station.replica.detector, then.probes) == pytest.approx(
            then.decibans, abs=0.01
        )
        assert (await store.positions())["deciban.messages"] == 400
        await job.send([then.awaited])
        await job.label(labels_of(then.labelled + then.unlabelled))
        assert label_count(job) == 401
        await job.label([{"id": event["id"], "label": None} for event in then.labelled])
        assert (label_count(job), letters(job)) == (101, [])
    await store.close()


def test_an_exported_model_scores_as_it_did(folder):
    then, backup = recording_in(folder), read_backup(folder / "spam.model", SETTINGS)
    assert decibans_of(backup.detector, then.probes) == pytest.approx(then.decibans, abs=0.01)
    assert backup.ledger
