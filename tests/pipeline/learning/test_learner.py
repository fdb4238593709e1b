import asyncio
import time

import numpy as np
import pytest

from pipeline import limits
from pipeline.agents import tutor
from pipeline.demo import traffic
from pipeline.learning.training import train
from tests.pipeline.jobs import (
    another_replica,
    asynchronous,
    job,
    label_count,
    labels_of,
    letters,
    rows_of,
    scores,
    state_of,
    teach,
)

HISTORY = list(traffic.messages(600, seed=1, spam_share=0.3))
ODD = {"id": "odd", "user": "newcomer", "text": "quokka marmalade zeppelin"}


async def evidence_in(running, text):
    (record,) = await scores(running, [{"text": text}])
    return record["decibans"]


def counted(running, outcome):
    value = running.metrics.registry.get_sample_value
    if outcome in ("bad", "good"):
        return value("deciban_labels_total", {"detector": "spam", "label": outcome})
    return value("deciban_other_labels_total", {"detector": "spam", "outcome": outcome})


@asynchronous
async def test_a_label_by_id_changes_later_scores():
    async with job() as running:
        await teach(running, HISTORY)
        before = await evidence_in(running, ODD["text"])
        await teach(running, [{**ODD, "label": "spam"}])
        assert await evidence_in(running, ODD["text"]) > before + 3
        assert label_count(running) == len(HISTORY) + 1


@asynchronous
async def test_a_label_on_an_event_topic_teaches_nothing():
    async with job() as running:
        learnt = state_of(running.station.replica.detector, "learnt")
        await running.send(HISTORY)
        assert state_of(running.station.replica.detector, "learnt") == learnt


@asynchronous
async def test_a_repeated_label_counts_once_within_a_batch_and_across_batches():
    async with job() as running:
        await running.send(HISTORY)
        await running.label(labels_of(HISTORY) * 2)
        learnt = state_of(running.station.replica.detector, "learnt")
        await running.label(labels_of(HISTORY))
        assert state_of(running.station.replica.detector, "learnt") == learnt
        assert label_count(running) == counted(running, "bad") + counted(running, "good") == 600
        assert counted(running, "repeated") == 1200


@asynchronous
async def test_a_new_learner_knows_what_the_last_one_learnt():
    async with job() as first:
        await teach(first, HISTORY)
    async with job(store=first.station.replica.store) as second:
        await second.label(labels_of(HISTORY))
        assert label_count(second) == len(HISTORY)


@asynchronous
async def test_a_retraction_undoes_a_label_and_a_change_reverses_it():
    async with job() as running:
        await teach(running, HISTORY)
        before = await evidence_in(running, ODD["text"])
        await teach(running, [{**ODD, "label": "spam"}])
        taught = await evidence_in(running, ODD["text"])

        await running.label([{"id": "odd", "label": None}])
        assert label_count(running) == len(HISTORY)
        assert abs(await evidence_in(running, ODD["text"]) - before) < (taught - before) / 3

        await running.label([{"id": "odd", "label": "spam"}])
        await running.label([{"id": "odd", "label": "ham"}])
        assert label_count(running) == len(HISTORY) + 1
        assert await evidence_in(running, ODD["text"]) < before + 1
        assert not letters(running)


@pytest.mark.parametrize(
    ("sources", "bad", "good"),
    [
        (("moderator", "report"), 1, 0),
        (("report", "moderator"), 1, 1),
        (("report", "report"), 1, 1),
    ],
)
@asynchronous
async def test_a_report_never_overrides_another_source(sources, bad, good):
    async with job() as running:
        await running.send([ODD])
        for verdict, source in zip(("spam", "ham"), sources, strict=True):
            await running.label([{"id": "odd", "label": verdict, "source": source}])
        assert (counted(running, "bad"), counted(running, "good")) == (bad, good)
        assert label_count(running) == 1


@asynchronous
async def test_a_label_waits_for_its_event_even_across_a_change_of_learner():
    async with job() as first:
        await first.label([{"id": "odd", "label": "spam"}, {"id": "odd", "label": "ham"}])
        assert label_count(first) == 0
    async with job(store=first.station.replica.store) as second:
        await second.send([ODD])
        await second.label([])
        assert (counted(second, "bad"), counted(second, "good")) == (0, 1)
        assert await second.station.replica.store.waiting() == {}


@asynchronous
async def test_a_retraction_that_follows_a_waiting_label_cancels_it():
    async with job() as running:
        await running.label([{"id": "odd", "label": "spam"}])
        await running.label([{"id": "odd", "label": None}])
        await running.send([ODD])
        await running.label([])
        assert (label_count(running), len(running.tutor.waiting)) == (0, 0)


@asynchronous
async def test_a_label_that_matches_nothing_becomes_a_dead_letter():
    async with job(more='label_wait = "0.05s"') as running:
        await running.label([{"id": "nobody", "label": "spam"}, {"id": "x", "label": "maybe"}])
        await asyncio.sleep(0.06)
        await running.label([])
        causes = [(one["offset"], one["exception.class.name"]) for one in letters(running)]
        assert causes == [("1", "bad_label"), ("0", "unmatched_label")]


@asynchronous
async def test_a_full_waiting_room_sends_its_oldest_to_the_dead_letters(monkeypatch):
    monkeypatch.setattr(limits, "WAITING_LABELS", 5)
    monkeypatch.setattr(tutor, "PATIENCE_SECONDS", 0)
    async with job() as running:
        for number in range(8):
            await running.label([{"id": number, "label": "spam"}])
        assert [one["offset"] for one in letters(running)] == ["0", "1", "2"]
        assert len(await running.station.replica.store.waiting()) == 5


@asynchronous
async def test_a_label_may_carry_its_event():
    async with job() as running:
        await teach(running, HISTORY)
        before = await evidence_in(running, ODD["text"])
        for _ in range(2):
            await running.label([{"id": "odd", "label": "spam", "event": ODD}])
        assert label_count(running) == len(HISTORY) + 1
        assert await evidence_in(running, ODD["text"]) > before + 3


@asynchronous
async def test_an_alert_can_be_labelled_after_the_journal_has_moved_on():
    async with job(more="journal_megabytes = 1\nbase_rate = 0.99") as running:
        await running.send([ODD])
        for seed in range(3):
            await running.send(traffic.messages(3000, seed=seed))
        store = running.station.replica.store
        assert (await store.shelf_use("journal")).size < 1.2 * limits.MIB
        await running.label([{"id": "odd", "label": "spam"}])
        assert label_count(running) == 1


@asynchronous
async def test_a_label_on_a_user_moves_their_later_scores():
    async with job() as running:
        await teach(running, HISTORY)
        await running.label([{"user": 7, "label": "spam"}])
        events = [{"user": user, "text": f"hello {user}"} for user in ("7", "8")]
        labelled, other = await scores(running, events)
        assert labelled["decibans"] > other["decibans"] + 5


@asynchronous
async def test_silence_matures_audit_samples_only_and_a_chargeback_overrides_it(monkeypatch):
    monkeypatch.setattr(tutor, "MATURING_SECONDS", 0)
    now = time.time()
    old = [{"id": n, "ts": now - 200 * 86400 + n, "user": n, "amount": 10} for n in range(60)]
    young = [{"id": f"y{n}", "ts": now + n, "user": n, "amount": 10} for n in range(60)]
    more = 'assume_legit_after = "120d"\naudit_rate = 0.5\naudits_per_day = 1e9'
    async with job("fraud", more) as running:
        await running.send(old + young)
        audits = [one["id"] for one in running.read(running.station.topics.audit)]
        ripe = [name for name in audits if not name.startswith("y")]
        for _ in range(2):
            await running.label([])
        assert 10 < label_count(running) == len(ripe) < len(audits)
        await running.label([{"id": ripe[0], "label": "fraud", "source": "report"}])
        bad = {"detector": "fraud", "label": "bad"}
        assert running.metrics.registry.get_sample_value("deciban_labels_total", bad) == 1
        assert label_count(running) == len(ripe)

        missed = next(event["id"] for event in old if str(event["id"]) not in ripe)
        for _ in range(2):
            await running.label([{"id": missed, "label": "fraud", "source": "chargeback"}])
        assert running.metrics.registry.get_sample_value("deciban_labels_total", bad) == 2
        assert label_count(running) == len(ripe) + 1


@pytest.mark.parametrize("delay", [0, 600])
@asynchronous
async def test_training_twice_on_one_file_changes_nothing(delay):
    events = [{**one, "label": None} if n % 7 == 0 else one for n, one in enumerate(HISTORY)]
    async with job() as running:
        replica = another_replica(running)

        def read(_):
            return [rows_of(replica.detector, part) for part in (events[:300], events)]

        first = await train(replica, read, delay)
        state = state_of(await another_replica(running).refresh())
        second = await train(replica, read, delay)
        assert first["bad"] + first["good"] == sum(one["label"] is not None for one in events)
        assert dict(+second) == {"repeated": 900}
        assert state_of(await another_replica(running).refresh()) == state


@asynchronous
async def test_training_again_with_a_corrected_row_changes_that_label_alone():
    corrected = [{**HISTORY[0], "label": HISTORY[0]["label"] == "ham"}, *HISTORY[1:]]
    async with job() as running:
        replica = another_replica(running)
        await train(replica, lambda _: [rows_of(replica.detector, HISTORY)])
        outcomes = await train(replica, lambda _: [rows_of(replica.detector, corrected)])
        assert (outcomes["bad"] + outcomes["good"], outcomes["repeated"]) == (1, 599)
        assert np.array_equal(replica.detector.model.learnt.label_count, [600])
