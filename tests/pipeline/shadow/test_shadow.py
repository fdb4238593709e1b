import asyncio
import math
import random
import time
from contextlib import asynccontextmanager

import pytest

from pipeline.demo.embedded import embedded
from pipeline.errors import BadInput
from pipeline.replica import snapshots
from pipeline.replica.replica import Replica
from pipeline.rules import listing
from pipeline.settings.loading import settings_from
from pipeline.shadow.comparing import compare
from pipeline.shadow.shadowing import attach_shadows
from scoring.outcomes.quality import quality
from state.errors import Unavailable

LIVE = "entity_capacity = 1024\naudit_rate = 0.2\naudits_per_day = 10000\nemit_scores = true\n"


def pushing(when):
    """Rules that make a detector's decisions known in advance."""
    block = f"{{name = 'a', when = '{when}', decibans = 200}}"
    return f"rules = [{block}, {{name = 'b', when = 'not {when}', decibans = -200}}]\n"


@asynccontextmanager
async def pair(live="", shadow=""):
    toml = f"[detectors.spam]\n{LIVE}{live}\n[detectors.next]\nshadow_of = 'spam'\n{shadow}"
    settings = settings_from(toml)
    async with embedded("spam", settings) as first, embedded("next", settings) as second:
        (link,) = attach_shadows([first.station, second.station])
        yield first, second, link


def events(count, first=0):
    """`bad` is the truth, and `weak` a sign that misses half of it."""
    chance = random.Random(first)
    for number in range(first, first + count):
        bad = chance.random() < 0.2
        weak = bad and chance.random() < 0.5
        yield {"id": number, "text": f"note {chance.random()}", "bad": bad, "weak": weak}


async def review(live, shadow, sent):
    """People label what the live detector asks them to, and the shadow learns it."""
    asked = live.read("deciban.alerts.spam") + live.read("deciban.audit.spam")
    truth = {str(event["id"]): event["bad"] for event in sent}
    labels = [{"id": record["id"], "label": truth[record["id"]]} for record in asked]
    labels.sort(key=lambda label: int(label["id"]))
    await shadow.label(labels)
    return labels


def compared(live, shadow):
    return compare(live.station.replica, shadow.station.replica)


@pytest.mark.parametrize(
    ("live_sign", "shadow_sign", "low", "high"),
    [("weak", "bad", 0.99, 1), ("bad", "weak", 0, 0.01)],
)
def test_the_better_detector_is_found_cheaper_from_alerts_and_audits(
    live_sign, shadow_sign, low, high
):
    async def play():
        async with pair(pushing(live_sign), pushing(shadow_sign)) as (live, shadow, _):
            await live.send(sent := [*events(1500)])
            labels = await review(live, shadow, sent)
            before = await compared(live, shadow)
            await shadow.label([{"id": labels[0]["id"], "label": None}])
            return len(labels), before, await compared(live, shadow), set(shadow.published)

    labels, comparison, after_retraction, topics = asyncio.run(play())
    assert low <= comparison.probability_cheaper <= high
    assert (comparison.paired_labels, after_retraction.paired_labels) == (labels, labels - 1)
    assert topics == {"deciban.scores"}


def test_a_shadow_weighs_labels_by_the_live_detectors_chances():
    async def play():
        async with pair(pushing("weak"), "audit_rate = 0\n" + pushing("false")) as (
            live,
            shadow,
            _,
        ):
            await live.send(sent := [*events(3000)])
            await live.label(await review(live, shadow, sent))
            models = [(await job.station.replica.refresh()).model for job in (live, shadow)]
            own = {record["decision"] for record in shadow.read("deciban.scores")}
            replica = shadow.station.replica
            follower = await Replica("next", replica.settings, replica.store).refresh()
            assert snapshots.chunks_of(follower) == snapshots.chunks_of(replica.detector)
            return own, [quality(model).recall.value for model in models]

    own, (live_recall, recall_seen_by_shadow) = asyncio.run(play())
    assert own == {"allow"}
    assert recall_seen_by_shadow == pytest.approx(live_recall, abs=0.05)
    assert live_recall == pytest.approx(0.5, abs=0.1)


def test_silence_matures_the_live_detectors_audits_in_the_shadow():
    async def play():
        async with pair("assume_legit_after = '1h'", "audit_rate = 0") as (live, shadow, _):
            await live.send(event | {"ts": time.time() - 7200} for event in events(200))
            await shadow.label([])
            return len(live.read("deciban.audit.spam")), await compared(live, shadow)

    audits, comparison = asyncio.run(play())
    assert comparison.paired_labels == audits > 10


def test_a_shadow_reads_its_own_fields_and_is_bound_by_the_live_lists():
    async def play():
        shadow_settings = "fields.text = 'body'\n" + pushing("bad")
        async with pair("", shadow_settings) as (live, shadow, _):
            await listing.change(live.station.replica, "user", ["u"], "blocked", math.inf)
            both = {"text": "a", "body": "b"}
            await live.send(
                [
                    {"id": 1, "body": "only the shadow reads this"},
                    {"id": 2, "text": "only the live one reads this"},
                    {"id": 3, "user": "u", **both},
                    {"id": 4, "bad": True, **both},
                    {"id": 5, **both},
                ]
            )
            await shadow.station.courier.flushed()
            return {one["id"]: one["decision"] for one in shadow.read("deciban.scores")}

    assert asyncio.run(play()) == {"3": "block", "4": "block", "5": "allow"}


def test_thompson_sampling_moves_decisions_to_the_cheaper_detector_on_one_alert_stream():
    async def play():
        sampling = "thompson_sampling = true\n" + pushing("bad")
        async with pair(pushing("weak"), sampling) as (live, shadow, link):
            shares = []
            for first in (0, 1500):
                await live.send(sent := [*events(1500, first)])
                alerts = [m.value for m in live.published["deciban.alerts.spam"]]
                only_shadow = sum(one["bad"] and not one["weak"] for one in sent)
                taken = sum(b"decided by the shadow" in alert for alert in alerts)
                assert len(set(alerts)) == len(alerts) == taken + sum(one["weak"] for one in sent)
                shares.append(taken / only_shadow)
                await review(live, shadow, sent)
                await link.reconsider()
            replica = live.station.replica
            follower = await Replica("spam", replica.settings, replica.store).refresh()
            assert snapshots.chunks_of(follower) == snapshots.chunks_of(replica.detector)
            return shares, set(shadow.published)

    (at_first, later), topics = asyncio.run(play())
    assert 0.3 < at_first < 0.7
    assert later > 0.9
    assert topics == {"deciban.scores"}


def test_a_shadow_that_cannot_commit_does_not_stop_the_live_detector():
    async def refuse(_commit):
        raise Unavailable("away")

    async def play():
        async with pair(pushing("true")) as (live, shadow, _):
            shadow.station.replica.store.commit = refuse
            await live.send(events(3))
            await live.send(events(2, 3))
            return live.read("deciban.alerts.spam")

    assert len(asyncio.run(play())) == 5


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("[detectors.spam]\nthompson_sampling = true", "a setting of the shadow"),
        ("[detectors.a]\nshadow_of = 'spam'\ntopics = ['t']", "its live detector's topics"),
        (
            "[detectors]\n"
            + "".join(f"{n} = {{shadow_of = 'spam', thompson_sampling = true}}\n" for n in "ab"),
            "only one shadow",
        ),
    ],
)
def test_settings_that_a_shadow_cannot_have_are_refused(toml, cause):
    with pytest.raises(BadInput, match=cause):
        settings_from(toml)
