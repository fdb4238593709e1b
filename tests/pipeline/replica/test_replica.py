import pytest

from pipeline.demo import traffic
from pipeline.errors import BadInput
from pipeline.replica.entries import activity_of
from pipeline.replica.replica import Replica
from state.errors import Damaged
from tests.pipeline.jobs import (
    another_replica,
    asynchronous,
    decoded,
    job,
    labels_of,
    small,
    state_of,
    teach,
)

STREAMS = {"spam": traffic.messages, "fraud": traffic.transactions}


@pytest.mark.parametrize("name", STREAMS)
@asynchronous
async def test_replicas_that_score_at_once_end_equal_and_equal_to_a_fresh_load(name):
    events = list(STREAMS[name](3000, seed=2, users=40))
    async with job(name) as running:
        other = another_replica(running)
        for start in range(0, len(events), 300):
            await running.send(events[start : start + 150])
            async with other.held() as detector:
                scored = detector.score(decoded(detector, events[start + 150 : start + 300]))
                await other.commit(detector, [activity_of(scored)], scored.undo)
            await running.label(labels_of(events[start : start + 150]))
            if start == 1500:
                await running.station.replica.snapshot("embedded")
        replicas = (running.station.replica, other, another_replica(running))
        first, *rest = [await replica.refresh() for replica in replicas]
        assert [state_of(detector) for detector in rest] == [state_of(first)] * 2

        probe = list(STREAMS[name](200, seed=3, users=40))
        facts = {one.score(decoded(one, probe)).cases.facts.tobytes() for one in (first, *rest)}
        assert len(facts) == 1


@asynchronous
async def test_a_replica_that_the_log_has_left_behind_loads_again():
    async with job() as running:
        behind = another_replica(running)
        await behind.refresh()
        await teach(running, list(traffic.messages(200)))
        await running.station.replica.snapshot("embedded")
        await behind.store.trim_log()
        assert state_of(await behind.refresh()) == state_of(running.station.replica.detector)


@asynchronous
async def test_a_batch_that_fails_before_its_commit_leaves_no_trace():
    async with job() as running:
        replica = running.station.replica
        before = state_of(replica.detector)
        with pytest.raises(ZeroDivisionError):
            async with replica.held() as detector:
                detector.score(decoded(detector, list(traffic.messages(20))))
                raise ZeroDivisionError
        assert state_of(await replica.refresh()) == before


@asynchronous
async def test_a_damaged_snapshot_is_never_scored_with():
    async with job() as running:
        store, chunks = running.station.replica.store, running.station.replica.empty_snapshot()
        chunks[1] = chunks[1][:-1] + bytes([chunks[1][-1] ^ 1])
        await store.replace(await store.stage(chunks), [], [])
        with pytest.raises(Damaged, match="checksum"):
            await another_replica(running).refresh()


@asynchronous
async def test_a_stored_model_of_the_other_kind_is_refused_by_name():
    async with job() as running:
        plain = small(more='model = "plain"').detector("spam")
        with pytest.raises(BadInput, match="is 'default', but the settings say 'plain'"):
            await Replica("spam", plain, running.station.replica.store).refresh()
