"""A user's first afternoon, on a real broker, Redis and Prometheus."""

import json
import uuid

import pytest
import redis

from pipeline.demo import traffic
from tests.pipeline.web.calling import on_topic
from tests.servers import Worker, assert_becomes, wait_until

STREAMS = {
    "spam": (list(traffic.messages(5000, seed=4)), 3000),
    "fraud": (list(traffic.transactions(12_000, seed=4, fraud_share=0.04, users=300)), 9000),
}
CONFIG = (
    "[detectors.spam]\nemit_scores = true\n[detectors.fraud]\nemit_scores = true\nbase_rate = 0.04"
)


def write(path, events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def records_in(worker, topic):
    """By a client that shares no code with the worker's."""
    return [json.loads(value) for value in on_topic(worker, topic)]


def scored(worker, ids):
    """The score records of these events, once all are out."""
    found = {}

    def are_out():
        found.update({one["id"]: one for one in records_in(worker, "scores") if one["id"] in ids})
        return len(found) == len(ids)

    wait_until(are_out, "the score records")
    return found


@pytest.fixture(scope="module")
def worker(tmp_path_factory, kafka, redis_url):
    """Trained before it runs, and then sent the rest of both streams."""
    folder = tmp_path_factory.mktemp("worker")
    worker = Worker(folder, kafka, redis_url, f"test-{uuid.uuid4().hex[:12]}", CONFIG)
    for name, (events, history) in STREAMS.items():
        worker.deciban("train", write(folder / f"{name}-history.jsonl", events[:history]))
    with worker:
        for name, (events, history) in STREAMS.items():
            worker.deciban("send", write(folder / f"{name}.jsonl", events[history:]))
        scored(
            worker, {one["id"] for events, history in STREAMS.values() for one in events[history:]}
        )
        yield worker


@pytest.mark.parametrize(
    ("name", "precision", "recall"), [("spam", 0.97, 0.85), ("fraud", 0.4, 0.4)]
)
def test_alerts_catch_the_bad_events_and_labels_reach_prometheus(
    worker, prometheus, name, precision, recall
):
    events, history = STREAMS[name]
    bad = {event["id"] for event in events[history:] if event["label"] == name}
    scores = scored(worker, {event["id"] for event in events[history:]})
    alerts = {record["id"] for record in scores.values() if record["decision"] != "allow"}
    assert_becomes(lambda: {one["id"] for one in records_in(worker, f"alerts.{name}")}, alerts)
    assert len(alerts & bad) / len(alerts) >= precision
    assert len(alerts & bad) / len(bad) >= recall

    scraper, gauge = prometheus(worker.address), f'deciban_precision_ratio{{detector="{name}"}}'
    wait_until(lambda: scraper.query("deciban_events_total"), "a scrape")
    assert not scraper.query(gauge)
    worker.deciban("send", "--labels", worker.folder / f"{name}.jsonl")
    counted = f'sum(deciban_labels_total{{detector="{name}"}}) == {len(events) - history}'
    wait_until(lambda: scraper.query(counted) and scraper.query(gauge), "the labels")
    true = pytest.approx(len(alerts & bad) / len(alerts), abs=0.03)
    assert_becomes(lambda: scraper.value(gauge), true)

    def status():
        shown = json.loads(worker.deciban("status", "--json"))["detectors"][name]
        precision = shown["estimates"]["precision"]["value"]
        return shown["workers"], shown["lag"], shown["labels_learnt"], precision

    assert_becomes(status, (1, 0, len(events), true))


def test_training_beside_a_running_worker_changes_its_scores_and_import_rolls_back(worker):
    def score_of(name):
        probe = [{"id": name, "text": "quokka marmalade zeppelin"}]
        worker.deciban("send", write(worker.folder / "probe.jsonl", probe))
        return scored(worker, {name})[name]

    backup, before = worker.folder / "spam.model", score_of("before")
    worker.deciban("model", "export", backup, "--detector", "spam")
    campaign = [{"text": f"quokka marmalade zeppelin {n}", "label": "spam"} for n in range(5)]
    worker.deciban("train", write(worker.folder / "campaign.jsonl", campaign))
    after = score_of("after")
    assert after["model"] == before["model"] + 5
    assert after["decibans"] > before["decibans"] + 10

    worker.deciban("model", "import", backup)
    assert score_of("rolled back")["model"] == before["model"]
    offline = json.loads(worker.deciban("score", worker.folder / "probe.jsonl", "--model", backup))
    assert offline["decibans"] == pytest.approx(before["decibans"], abs=3)


def test_people_can_follow_alerts_and_ask_why(worker):
    shown = worker.deciban("tail", "--detector", "spam", "--count", 2)
    assert shown.count("BLOCK") == shown.count("base rate") == 2

    alert = records_in(worker, "alerts.fraud")[0]
    assert json.loads(worker.deciban("explain", alert["id"], "--json")) == alert
    allowed = next(one for one in records_in(worker, "scores") if "reasons" not in one)
    explained = json.loads(worker.deciban("explain", allowed["id"], "--json"))
    assert sum(one["decibans"] for one in explained["reasons"]) == pytest.approx(
        allowed["decibans"], abs=1e-3
    )


def test_a_forgotten_user_is_gone_from_redis_and_a_replay_does_not_bring_them_back(
    worker, redis_url
):
    client, user = redis.from_url(redis_url), "zebulon\x1b[2J"
    events = [
        {"id": f"z{n}", "ts": 1.7e9 + n, "user": user, "text": "my xylophone"} for n in range(4)
    ]
    file = write(worker.folder / "zebulon.jsonl", [{**event, "label": "spam"} for event in events])

    def traces():
        keys = client.scan_iter(f"{worker.environment['DECIBAN_PREFIX']}:*")
        read = {
            b"string": client.get,
            b"hash": client.hgetall,
            b"list": lambda key: client.lrange(key, 0, -1),
        }
        contents = (repr(read.get(client.type(key), str)(key)) for key in keys)
        return sum("zebulon" in content or "xylophone" in content for content in contents)

    def send_all():
        sent = worker.metric("deciban_events_total")
        worker.deciban("send", file)
        wait_until(lambda: worker.metric("deciban_events_total") == sent + 4, "the events")

    send_all()
    learnt = worker.metric("deciban_labels_total")
    worker.deciban("send", "--labels", file)
    wait_until(lambda: worker.metric("deciban_labels_total") == learnt + 4, "the labels")
    assert (
        json.loads(worker.deciban("user", user, "--json"))["detectors"]["spam"]["posterior"] > 0.5
    )
    assert "\x1b" not in worker.deciban("user", user) + worker.deciban("explain", "z0")
    assert traces()

    worker.deciban("forget", user)
    send_all()
    worker.deciban("train", file)
    wait_until(lambda: not traces(), "the outbox to clear")
    with pytest.raises(RuntimeError, match=r"exited 1: .*nothing is known"):
        worker.deciban("user", user)
    with pytest.raises(RuntimeError, match=r"exited 1: .*no event 'z0'"):
        worker.deciban("explain", "z0")
