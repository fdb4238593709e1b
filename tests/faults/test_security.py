"""Encrypted and authenticated servers, and what a worker must never show."""

import pytest

from tests.servers import Kafka, Redis, issue_certificates

KAFKA_PASSWORD, REDIS_PASSWORD, WRONG = "kafkaSecret1", "redis/Secret@2", "wrongSecret3"
RIGHTS = "~test-* +@all -@dangerous +info"


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return issue_certificates(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def secure_kafka(tmp_path_factory, tls):
    users = {"scorer": KAFKA_PASSWORD}
    with Kafka(tmp_path_factory.mktemp("kafka"), tls=tls, users=users) as server:
        yield server


@pytest.fixture(scope="module")
def secure_redis(tmp_path_factory, tls):
    folder = tmp_path_factory.mktemp("redis")
    with Redis(folder, tls=tls, user="scorer", password=REDIS_PASSWORD, acl=RIGHTS) as server:
        yield server


@pytest.fixture
def site(install, secure_kafka, secure_redis):
    return install(secure_kafka.address, secure_redis.url)


@pytest.fixture
def credentials(tmp_path, tls, secure_kafka, secure_redis):
    (tmp_path / "kafka").write_text(KAFKA_PASSWORD + "\n")
    (tmp_path / "redis").write_text(REDIS_PASSWORD + "\n")
    return {
        "DECIBAN_KAFKA": secure_kafka.secure_address,
        "DECIBAN_KAFKA_PROTOCOL": "SASL_SSL",
        "DECIBAN_KAFKA_CA": str(tls.authority),
        "DECIBAN_KAFKA_USER": "scorer",
        "DECIBAN_KAFKA_PASSWORD_FILE": str(tmp_path / "kafka"),
        "DECIBAN_REDIS": f"rediss://scorer@{secure_redis.address}/0?ssl_ca_certs={tls.authority}",
        "DECIBAN_REDIS_PASSWORD_FILE": str(tmp_path / "redis"),
    }


def shown_by(worker):
    return worker.log.read_text() + worker.page("/metrics") + worker.page("/readyz")


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_the_whole_job_runs_over_tls_with_secrets_from_files(site, credentials, mechanism):
    worker = site.worker(**credentials, DECIBAN_KAFKA_MECHANISM=mechanism)
    (worker.folder / "events.jsonl").write_text('{"id": "sent", "text": "hello"}\n')
    worker.deciban("send", worker.folder / "events.jsonl")
    assert site.ids_up_to("sent") == ["sent"]
    assert "Secret" not in shown_by(worker)


@pytest.mark.parametrize("server", ["Kafka", "Redis"])
def test_a_wrong_password_is_named_as_the_cause_and_never_shown(
    site, credentials, tmp_path, server
):
    (tmp_path / server.lower()).write_text(WRONG)
    worker = site.worker(wait=False, **credentials)
    worker.wait_for_complaint(f"cannot use {server} at")
    worker.wait_for_complaint("password")
    status = worker.attempt("status")
    assert status.returncode == 1
    assert "Secret" not in shown_by(worker) + status.stdout + status.stderr


@pytest.mark.parametrize("server", ["Kafka", "Redis"])
def test_a_server_that_no_trusted_authority_vouches_for_is_refused(site, credentials, server):
    if server == "Kafka":
        del credentials["DECIBAN_KAFKA_CA"]
    else:
        credentials["DECIBAN_REDIS"] = credentials["DECIBAN_REDIS"].partition("?")[0]
    worker = site.worker(wait=False, **credentials)
    worker.wait_for_complaint(f"cannot use {server} at")
    worker.wait_for_complaint("certificate")


def test_no_users_words_reach_logs_or_metrics_and_no_card_reaches_redis(site, secure_redis):
    worker = site.worker("base_rate = 0.99")
    card = b"4111111111111111"
    bad = [b'{"text": "private %s' % card, b'{"ts": "private"}', b'{"private": 1, "text": [1]}']
    site.topics.send(site.messages, bad)
    site.topics.send(f"{site.prefix}.labels.spam", [b'{"id": "private", "label": "private"}'])
    site.send("private", user="private", text=f"private {card.decode()}")
    site.ids_up_to("private")
    assert any(b"private card-" in letter.value() for letter in site.letters(len(bad) + 1))
    assert "private" not in shown_by(worker)

    assert worker.stop() == 0
    with secure_redis.client() as client:
        assert not client.exists(f"{site.prefix}:spam:outbox")
    written = b"".join(path.read_bytes() for path in secure_redis.folder.glob("appendonlydir/*"))
    assert b"private card-" in written and card not in written
