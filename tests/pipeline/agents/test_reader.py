import asyncio
from functools import partial

import msgspec
import pytest

from pipeline.demo import traffic
from pipeline.stream.batch import Batch, Incoming
from state.store import Move
from tests.pipeline.jobs import asynchronous, job, state_of, teach

TOPIC = "backlog"


def batches_of(events, size):
    values = [*map(msgspec.json.encode, events)]
    values[size + 1] = b"{"
    records = [Incoming(TOPIC, 0, at, 1, None, value) for at, value in enumerate(values)]
    return [Batch.of(records[start : start + size]) for start in range(0, len(records), size)]


async def drain(running, batches, ahead):
    station = running.station
    claim = await station.replica.store.claim(TOPIC)
    for batch, following in zip(batches, [*batches[1:], Batch.of([])], strict=True):
        fetch = partial(asyncio.sleep, 0, following)
        upcoming = asyncio.create_task(station.reader.read_ahead(fetch) if ahead else fetch())
        await asyncio.sleep(0)
        await station.take(batch, [Move(TOPIC, claim, batch.ends[TOPIC, 0])])
        claim = claim._replace(position=batch.ends[TOPIC, 0])
        assert await upcoming is following
    await station.courier.flushed()
    return dict(running.published), state_of(station.replica.detector, "live")


@asynchronous
async def test_reading_ahead_changes_no_output_and_no_history(monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda _: 7)
    batches, results = batches_of(traffic.messages(1200, seed=2), 300), []
    for ahead in (False, True):
        async with job() as running:
            await teach(running, list(traffic.messages(600, seed=1)))
            results.append(await drain(running, batches, ahead))
    assert results[0] == results[1]
    published, _ = results[1]
    assert (len(published["deciban.scores"]), len(published["deciban.dead-letters"])) == (1199, 1)


@asynchronous
async def test_nothing_is_fetched_ahead_of_a_batch_that_is_never_scored():
    async with job() as running:
        upcoming = asyncio.create_task(running.station.reader.read_ahead(pytest.fail))
        await asyncio.sleep(0.01)
        upcoming.cancel()
        with pytest.raises(asyncio.CancelledError):
            await upcoming
        await running.send([{"text": "hello"}])
        assert len(running.read("deciban.scores")) == 1
