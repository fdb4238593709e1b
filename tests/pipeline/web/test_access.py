"""Tokens and an outage, on a real worker with a Redis of its own."""

import socket

import pytest

from tests.pipeline.web.calling import LABELS, SCORE, SPAM, call, on_topic, trained_worker
from tests.servers import Redis, assert_becomes, wait_until

TOKENS = {"DECIBAN_SCORE_TOKEN": "to-score", "DECIBAN_LABEL_TOKEN": "to-label"}
EVENT, LABEL = {"id": "e", "text": "hello"}, {"id": "e", "label": "ham"}


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis"), settings={"appendonly": "yes"}) as running:
        yield running


@pytest.fixture(scope="module")
def worker(tmp_path_factory, kafka, redis):
    folder, config = tmp_path_factory.mktemp("worker"), "[detectors.fraud]\nenabled = false"
    with trained_worker(folder, kafka, redis.url, config, **TOKENS) as running:
        yield running
        assert not any(token in running.log.read_text() for token in TOKENS.values())


@pytest.mark.parametrize(
    ("path", "body", "right", "other"),
    [(SCORE, EVENT, "to-score", "to-label"), (LABELS, LABEL, "to-label", "to-score")],
)
def test_each_route_takes_its_own_token_and_no_other(worker, path, body, right, other):
    assert call(worker.address, path, body).headers["WWW-Authenticate"] == "Bearer"
    for wrong in ("", "Bearer ", f"Bearer {other}", f"Bearer {right}x", "Bearer é", right):
        assert call(worker.address, path, body, Authorization=wrong).status == 401
    headers = {"Authorization": f"Bearer {right}", "Host": "behind.a.proxy"}
    assert call(worker.address, path, body, **headers).status in (200, 202)
    assert call(worker.address, path, body, **headers, Origin="http://a.example").status == 403


def test_a_malformed_request_leaves_no_token_in_the_log(worker):
    with socket.create_connection(("127.0.0.1", worker.port)) as connection:
        connection.sendall(b"POST / HTTP/1.1\r\nAuthorization Bearer to-score\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert call(worker.address, "/review", b"token=\xff%ff&to=\xff").status == 401
    assert "to-score" not in worker.log.read_text()


def test_only_health_and_metrics_need_no_token(worker):
    paths = ("/healthz", "/readyz", "/metrics", "/openapi.json", "/review/spam")
    statuses = [call(worker.address, path, method="GET").status for path in paths]
    assert statuses == [200, 200, 200, 401, 401]
    assert call(worker.address, "/review/spam", b"do=revisit").status == 401


def test_a_reviewer_signs_in_with_the_label_token(worker, page):
    call(worker.address, SCORE, {"id": "seen", "text": SPAM}, Authorization="Bearer to-score")
    page.goto(f"http://{worker.address}/review")
    for token, shown in (("to-score", "[role=alert]"), ("to-label", "#event-id")):
        assert SPAM[:12] not in page.inner_text("body")
        page.fill("#token", token)
        page.keyboard.press("Enter")
        page.wait_for_selector(shown)
    assert page.evaluate("document.cookie") == ""

    cookies = page.context.cookies()
    page.context.add_cookies([one | {"value": one["value"][:-1] + "x"} for one in cookies])
    assert page.reload().status == 401


def test_requests_get_503_while_redis_is_away_and_the_same_score_after(worker, redis):
    def score(query=""):
        event = {"id": "again", "text": SPAM, "ts": "2026-01-02T00:00:00Z"}
        return call(worker.address, SCORE + query, event, Authorization="Bearer to-score")

    assert_becomes(
        lambda: worker.metric("deciban_labels_total"), len(on_topic(worker, "labels.spam"))
    )
    before = score("?dry_run=true").body
    redis.stop()
    for answer in (score(), score(), score("?dry_run=true")):
        assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
    review = call(worker.address, "/review/spam", method="GET", Authorization="Bearer to-label")
    assert review.status == 503
    redis.start()
    after = wait_until(lambda: (one := score()).status != 503 and one, "the model to load again")
    assert after.body == before
