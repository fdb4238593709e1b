import math

import pytest

from pipeline.demo import traffic
from pipeline.rules import listing
from state.errors import Refused
from tests.pipeline.jobs import another_replica, asynchronous, job, letters, scores, teach


@asynchronous
async def test_a_bad_record_becomes_a_dead_letter_and_its_neighbours_are_scored():
    bad = {
        b"{oops": "not_json",
        b"null": "null",
        b'{"text": ["a"]}': "wrong_type",
        b'{"amount": NaN}': "bad_number",
        b'{"text": "a", "ts": "2027-02-30T00:00:00Z"}': "bad_time",
    }
    async with job() as running:
        records = [one for value in bad for one in (value, {"text": "hello"})]
        scored = await scores(running, records)
        assert [record["id"] for record in scored] == [
            f"deciban.messages:0:{n}" for n in (1, 3, 5, 7, 9)
        ]
        assert [one.value for one in running.published["deciban.dead-letters"]] == list(bad)
        assert [one["exception.class.name"] for one in letters(running)] == list(bad.values())


@asynchronous
async def test_alerts_are_the_events_past_the_threshold_and_audits_a_sample_of_the_rest():
    async with job(more="audit_rate = 0.1\naudits_per_day = 1e9") as running:
        await teach(running, list(traffic.messages(1500, seed=1)))
        everything = await scores(running, list(traffic.messages(2000, seed=2)))
        alerts, audits = map(running.read, ("deciban.alerts.spam", "deciban.audit.spam"))
    assert alerts == [one for one in everything if one["probability"] > 0.9] != []
    assert all(one["reasons"] and one["threshold"] == 0.9 for one in alerts)
    assert {(one["decision"], one["audit_chance"]) for one in audits} == {("allow", 0.1)}
    assert 130 < len(audits) < 240


@asynchronous
async def test_a_batch_whose_partition_has_passed_on_sends_and_stores_nothing():
    async with job() as running:
        await scores(running, [{"text": "first"}])
        store = running.station.replica.store
        before = await store.shelf_use("journal")
        await store.claim("deciban.messages")
        with pytest.raises(Refused):
            await running.send([{"text": "second"}])
        assert (await store.shelf_use("journal"), running.published) == (before, {})


@asynchronous
async def test_once_a_change_is_heard_no_event_is_scored_without_it():
    async with job() as running:
        await scores(running, [{"user": "ann", "text": "hello"}])
        writer = another_replica(running)
        await listing.change(writer, "user", ["ann"], "blocked", math.inf)
        await writer.heard()
        (record,) = await scores(running, [{"user": "ann", "text": "hello"}])
    assert record["decision"] == "block"
