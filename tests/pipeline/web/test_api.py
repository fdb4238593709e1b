"""The API of a real worker on loopback, with no token."""

import gzip
import json
import re
import subprocess

import jsonschema
import pytest
from kafka.admin import ConfigResource, KafkaAdminClient

from pipeline import limits
from pipeline.demo.traffic import messages, transactions
from tests.pipeline.web.calling import (
    LABELS,
    SCORE,
    SPAM,
    answer_on,
    ask,
    call,
    on_topic,
    record_on_topic,
    trained_worker,
    write_lines,
)
from tests.servers import wait_until
from tests.servers.worker import ROOT

DRY = SCORE + "?dry_run=true"
CARD = "4111 1111 1111 1111"
CONFIG = """
[detectors.spam]
emit_scores = true
[detectors.fraud]
emit_scores = true
fields.verbatim = ["order.number"]
[detectors.trial]
shadow_of = "spam"
emit_scores = false
entity_capacity = 1024
"""


@pytest.fixture(scope="module")
def worker(tmp_path_factory, kafka, redis_url):
    folder = tmp_path_factory.mktemp("worker")
    with trained_worker(folder, kafka, redis_url, CONFIG, payments=True) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def post(worker):
    return lambda path, body, **headers: call(worker.address, path, body, **headers)


@pytest.mark.parametrize(("detector", "traffic"), [("spam", messages), ("fraud", transactions)])
def test_events_get_the_same_scores_by_http_kafka_and_the_command(worker, post, detector, traffic):
    events = list(traffic(60, seed=3, start=1_768_000_000, users=10))
    # One user, so that Kafka keeps them in one order.
    events = [event | {"user": "same"} for event in events]
    file = write_lines(worker.folder / "three-ways.jsonl", events)
    by_command = [
        *map(json.loads, worker.deciban("score", file, "--detector", detector).splitlines())
    ]
    by_http = post(f"/v1/detectors/{detector}/score?dry_run=true", events).body
    worker.deciban("send", file, "--detector", detector)
    record_on_topic(worker, "scores", events[-1]["id"])
    by_kafka = {record["id"]: record for record in map(json.loads, on_topic(worker, "scores"))}

    assert by_http == by_command
    assert len({record["decibans"] for record in by_http}) > 30
    for record in by_http:
        assert {"reasons": record["reasons"]} | by_kafka[record["id"]] == record


def test_single_requests_score_as_one_batch_would(post):
    events = list(messages(20, seed=4, start=1_768_100_000, users=3))
    together = post(DRY, events).body
    assert [post(SCORE, event).body for event in events] == together


def test_a_scored_event_is_committed_and_alerts_with_the_record_of_its_answer(worker, post):
    status, record, _ = post(SCORE, {"id": "loud", "user": "shouter", "text": SPAM})
    assert (status, record["decision"]) == (200, "block")
    assert sum(one["decibans"] for one in record["reasons"]) == pytest.approx(record["decibans"])
    assert json.loads(worker.deciban("explain", "loud", "--json")) == record
    assert record_on_topic(worker, "alerts.spam", "loud") == record


def test_a_dry_run_leaves_no_trace(worker, post):
    event = {"id": "dry", "user": "ghost", "text": SPAM, "ts": "2026-01-11T00:00:00Z"}
    before = worker.metric("deciban_events_total")
    first = post(DRY, event).body
    post(DRY, [event] * 200)
    assert post(DRY, event).body == first
    assert worker.metric("deciban_events_total") == before
    with pytest.raises(RuntimeError, match="nothing is known"):
        worker.deciban("user", "ghost")


def test_concurrent_requests_share_commits_and_each_gets_its_own_answer(worker, post):
    def ask_about(number):
        batch = [{"id": f"c{number}", "text": "hello"}, "no event", {"text": "no id"}]
        return ask(worker.address, SCORE if number % 3 else DRY, batch)

    events, commits = (
        worker.metric(f"deciban_{name}", detector="spam")
        for name in ("events_total", "batch_duration_seconds_count")
    )
    worker.pause()
    try:
        waiting = [*map(ask_about, range(90))]
    finally:
        worker.resume()
    answers = [answer_on(connection).body for connection in waiting]
    assert [answer[0]["id"] for answer in answers] == [f"c{number}" for number in range(90)]
    assert {answer[1]["reason"] for answer in answers} == {"wrong_type"}
    assert len({answer[2]["id"] for answer in answers}) == 90
    assert worker.metric("deciban_events_total", detector="spam") == events + 120
    assert worker.metric("deciban_batch_duration_seconds_count", detector="spam") < commits + 60


def test_a_shadow_gets_its_live_detectors_events_and_takes_none_of_its_own(worker, post):
    before = worker.metric("deciban_events_total", detector="trial")
    name = post(SCORE, {"text": "no id"}).body["id"]
    assert post("/v1/detectors/trial/score", {"text": "hi"}).body["reason"] == "shadow"
    assert worker.metric("deciban_events_total", detector="trial") == before + 1
    assert name in worker.deciban("explain", name, "--detector", "trial")


def test_a_label_teaches_the_model_and_a_retraction_after_it_takes_it_back(worker, post):
    event = {"id": "taught", "text": "zanzibar quokka marmalade"}
    before = post(SCORE, event).body
    assert post(LABELS, {"id": "taught", "label": "spam"})[:2] == (202, {"accepted": 1})
    wait_until(lambda: post(DRY, event).body["model"] == before["model"] + 1, "the label")
    assert post(DRY, event).body["decibans"] > before["decibans"] + 1
    post(LABELS, [{"id": "taught", "label": label} for label in ("ham", "spam", None)])
    wait_until(lambda: post(DRY, event).body["model"] == before["model"], "the retraction")


def test_a_carried_event_reaches_kafka_without_its_card_or_secrets(worker, post):
    order = {"number": "5555555555554444", "note": CARD, "pin": "7291"}
    event = {"amount": 5, "card": CARD, "cvv": "8642", "order": order}
    label = {"id": "carried", "label": "fraud", "event": event, "password": "hunter2"}
    assert post("/v1/detectors/fraud/labels", label).status == 202
    sent = record_on_topic(worker, "labels.fraud", "carried")
    stand_in = sent["event"]["card"]
    assert stand_in.startswith("card-")
    kept = {"amount": 5, "card": stand_in, "order": {"number": order["number"], "note": stand_in}}
    assert sent == {"id": "carried", "label": "fraud", "event": kept}
    wait_until(lambda: worker.metric("deciban_labels_total", detector="fraud"), "the label")
    # The card is the same entity as in an event that names it in the clear.
    assert post("/v1/detectors/fraud/score", event | {"user": CARD}).body["user"] == stand_in


def test_one_bad_label_refuses_its_batch_before_any_is_sent(worker, post):
    before = on_topic(worker, "labels.spam")
    good, huge = {"id": "a", "label": "spam"}, {"text": "x" * limits.REQUEST_LABEL_BYTES}
    for bad, status in (({"id": "b", "label": "maybe"}, 400), (good | {"event": huge}, 413)):
        answer = post(LABELS, [good, bad])
        assert (answer.status, answer.body["index"]) == (status, 1)
    assert on_topic(worker, "labels.spam") == before


def test_a_label_too_large_for_its_topic_is_refused_and_never_shortened(worker, post, kafka):
    def label(name, size):
        return {"id": name, "label": "legit", "event": {"amount": 1, "memo": "x" * size}}

    topic, path = f"{worker.prefix}.labels.fraud", "/v1/detectors/fraud/labels"
    admin = KafkaAdminClient(bootstrap_servers=kafka)
    admin.alter_configs([ConfigResource("TOPIC", topic, {"max.message.bytes": "50000"})])
    admin.close()
    wait_until(lambda: post(path, label("early", 60_000)).status == 413, "the topic's new limit")
    assert post(path, label("large", 60_000)).status == 413
    assert post(path, [label(f"fits{n}", 45_000) for n in range(3)]).status == 202
    sent = {one["id"]: one for one in map(json.loads, on_topic(worker, "labels.fraud"))}
    assert "large" not in sent
    assert all(sent[f"fits{n}"] == label(f"fits{n}", 45_000) for n in range(3))


ZIPPED = {"Content_Encoding": "gzip"}
EVENT = b'{"text": "hi"}'


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "reason"),
    [
        (SCORE, b"", {}, 400, "not_json"),
        (SCORE, b'{"text": ', {}, 400, "not_json"),
        (SCORE, b'[{"text": "a"},', {}, 400, "not_json"),
        (SCORE, b'{"text": "\xff"}', {}, 400, "bad_encoding"),
        (SCORE, b"null", {}, 400, "null"),
        (SCORE, b"{}", {}, 400, "nothing_to_score"),
        (SCORE, b'{"text": "a", "ts": "soon"}', {}, 400, "bad_time"),
        (SCORE, b"[" * 100_000, {}, 413, "past_limit"),
        (SCORE, b"[" + b"0," * limits.REQUEST_EVENTS + b"0]", {}, 413, "past_limit"),
        (SCORE, b"", {"Content_Length": str(10 * limits.REQUEST_BYTES)}, 413, "past_limit"),
        (SCORE, EVENT, ZIPPED, 400, "not_json"),
        (SCORE, gzip.compress(EVENT, mtime=0)[:-4], ZIPPED, 400, "not_json"),
        (SCORE, EVENT, {"Content_Encoding": "br"}, 415, "wrong_type"),
        (SCORE, EVENT, {"Content_Type": "text/plain"}, 415, "wrong_type"),
        (SCORE, EVENT, {"Origin": "http://other.example"}, 403, "foreign_origin"),
        (SCORE, EVENT, {"Origin": "null"}, 403, "foreign_origin"),
        (LABELS, EVENT, {"Sec_Fetch_Site": "same-site"}, 403, "foreign_origin"),
        (SCORE, EVENT, {"Host": "a.example", "Origin": "http://a.example"}, 403, "foreign_host"),
        (SCORE + "?dryrun=true", EVENT, {}, 400, "bad_query"),
        (SCORE + "?dry_run=perhaps", EVENT, {}, 400, "bad_query"),
        (LABELS + "?dry_run=true", b'{"id": 1, "label": 1}', {}, 400, "bad_query"),
        (LABELS, b'{"label": 1, "event": {"text": "a", "n": 1e999}}', {}, 400, "bad_number"),
        ("/v1/detectors/nobody/score", EVENT, {}, 404, "no_detector"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_request_is_refused_by_name_and_the_model_stays_loaded(
    post, path, body, headers, status, reason
):
    answer = post(path, body, **headers)
    assert (answer.status, answer.body["reason"]) == (status, reason)
    assert post(DRY, EVENT).status == 200


def test_gzip_is_read_up_to_the_limit_of_a_request(post):
    def padded(size):
        return gzip.compress(EVENT.ljust(size), compresslevel=1)

    assert post(DRY, padded(limits.REQUEST_BYTES), **ZIPPED).status == 200
    # More of them than may be open at once, so each refusal has to give its bytes back.
    bomb = padded(2 * limits.REQUEST_BYTES)
    assert {post(DRY, bomb, **ZIPPED).status for _ in range(6)} == {413}


def test_the_largest_batch_and_the_empty_one_are_answered_in_full(post):
    assert post(SCORE, []).body == []
    ids = [str(number) for number in range(limits.REQUEST_EVENTS)]
    assert [one["id"] for one in post(DRY, [{"id": i, "text": "hi"} for i in ids]).body] == ids


def test_requests_and_answers_fit_the_openapi_description(worker, post):
    description = call(worker.address, "/openapi.json", method="GET").body

    def fits(value, part):
        schema = part["content"]["application/json"]["schema"]
        rooted = schema | {"components": description["components"]}
        return jsonschema.Draft202012Validator(rooted).is_valid(value)

    event, label = {"id": 7, "text": SPAM}, {"id": "none", "label": None}
    for route, bodies in (("score", [event, [event, 5], 5]), ("labels", [label, [label], 5])):
        operation = description["paths"][f"/v1/detectors/{{detector}}/{route}"]["post"]
        assert fits(bodies[0], operation["requestBody"])
        assert not fits({"id": []}, operation["requestBody"])
        for body in bodies:
            status, answer, _ = post(f"/v1/detectors/spam/{route}", body)
            assert fits(answer, operation["responses"][str(status)])
            assert not fits({"id": "only"}, operation["responses"][str(status)])


def test_the_manuals_requests_get_the_answers_that_it_describes(worker):
    manual = (ROOT / "docs/http.md").read_text().replace("localhost:8642", worker.address)
    one, batch, label = (
        json.loads(subprocess.check_output(command, shell=True))
        for command in re.findall(r"```sh\n(curl .*?)```", manual, re.DOTALL)
    )
    assert (one["id"], one["user"]) == ("m1", "u7")
    assert (batch[0]["decision"], batch[1]["reason"]) == ("allow", "bad_time")
    assert label == {"accepted": 1}
