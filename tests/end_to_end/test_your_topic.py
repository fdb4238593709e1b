"""Does what docs/your-topic.md says, with the settings and commands read from that page."""

import json
import random
import re
import shlex
import subprocess
import uuid
from contextlib import closing
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
import redis
from confluent_kafka import Producer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from kafka import KafkaAdminClient

from tests.servers import Worker, free_port, wait_until
from tests.servers.waiting import PATIENCE_SECONDS, assert_becomes
from tests.servers.worker import DECIBAN

PAGE = (Path(__file__).parents[2] / "docs" / "your-topic.md").read_text()
SMALL = "entity_capacity = 4096\n"
FLAGGING = """
[[detectors.payments.rules]]
name = "change"
when = "op = 'c' and after.total > 100"
decibans = 40

[[detectors.comments.rules]]
name = "prize"
when = "text ilike '%prize%'"
decision = "block"

[detectors.cautious]
shadow_of = "orders"
miss_cost = 40
"""


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


def avro(name, **fields):
    members = [{"name": key, "type": kind} for key, kind in fields.items()]
    return {"type": "record", "name": name, "fields": members}


MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
ORDER = avro(
    "Order",
    orderId="string",
    placedAt={"type": "long", "logicalType": "timestamp-millis"},
    buyer=avro("Buyer", id="long", country=["null", "string"], street="string"),
    payment=avro("Payment", total=MONEY, currency="string", terminal="string"),
)
EXAMPLE = json.loads(blocks("json")[0])


def order(name, minutes, buyer, total, terminal):
    placed = datetime.fromisoformat(EXAMPLE["placedAt"]) + timedelta(minutes=minutes)
    return {
        "orderId": name,
        "placedAt": placed.isoformat(),
        "buyer": EXAMPLE["buyer"] | {"id": buyer},
        "payment": EXAMPLE["payment"] | {"total": f"{total:.2f}", "terminal": terminal},
    }


def history():
    """One terminal has been taken over."""
    chance = random.Random(1)
    for n in range(3000):
        fraud = chance.random() < 0.03
        terminal = "t-bad" if fraud else f"t-{chance.randrange(20)}"
        total = chance.uniform(600, 900) if fraud else chance.uniform(5, 200)
        yield order(f"h-{n}", n - 3000, chance.randrange(200), total, terminal) | {"label": fraud}


class Newcomer:
    """Has the page, and topics of their own, whose names get a prefix on the shared broker."""

    def __init__(self, folder, kafka, redis_url, registry):
        self.prefix, self.folder = f"test-{uuid.uuid4().hex[:12]}", folder
        settings = "\n".join(blocks("toml")).replace('topics = ["', f'{SMALL}topics = ["@')
        topics = [self.topic(name) for name in re.findall(r'"@(.*?)"', settings)]
        settings = settings.replace("@", f"{self.prefix}.") + FLAGGING
        self.worker = Worker(
            folder, kafka, redis_url, self.prefix, settings, DECIBAN_SCHEMA_REGISTRY=registry.url
        )
        assert set(re.findall(r"export (\w+)=", PAGE)) <= self.worker.environment.keys()
        with closing(KafkaAdminClient(bootstrap_servers=kafka)) as admin:
            admin.create_topics({t: {"num_partitions": 1} for t in topics}, wait_for_metadata=True)
        self._producer = Producer({"bootstrap.servers": kafka})
        self._avro = AvroSerializer(registry.client(), json.dumps(ORDER))

    def topic(self, name):
        return f"{self.prefix}.{name}"

    def produce(self, topic, *records):
        for one in records:
            value = one if isinstance(one, bytes) else json.dumps(one).encode()
            self._producer.produce(self.topic(topic), value)
        assert self._producer.flush(PATIENCE_SECONDS) == 0

    def place(self, one):
        typed = one | {"placedAt": datetime.fromisoformat(one["placedAt"])}
        typed["payment"] = one["payment"] | {"total": Decimal(one["payment"]["total"])}
        context = SerializationContext(self.topic("shop.orders"), MessageField.VALUE)
        self.produce("shop.orders", self._avro(typed, context))

    def run(self, command, more="", status=0, **variables):
        """The page's line for this command."""
        (line,) = re.findall(rf"^deciban ({command}\b.*)", "".join(blocks("sh")), re.M)
        done = subprocess.run(
            [*DECIBAN, *shlex.split(f"{line} {more}")],
            env=self.worker.environment | variables,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr * bool(status)

    def alerts(self, detector, count):
        lines = self.run("tail", f"--detector {detector} --count {count} --json").splitlines()
        return {alert["id"]: alert for alert in map(json.loads, lines)}


def change(name, total, op="c"):
    after = {"payment_id": name, "customer": 5, "total": total, "order_id": 9, "shop": "s"}
    return {"before": None, "after": after, "op": op, "source": {"ts_ms": 1798884000000}}


def comment(name, body):
    envelope = {"specversion": "1.0", "id": name, "source": "/forum", "subject": "prize-threads"}
    return envelope | {"time": "2027-01-02T10:00:00Z", "data": {"author": "ann", "body": body}}


@pytest.fixture(scope="module")
def newcomer(tmp_path_factory, kafka, redis_url, registry):
    newcomer = Newcomer(tmp_path_factory.mktemp("newcomer"), kafka, redis_url, registry)
    newcomer.place(EXAMPLE)
    newcomer.produce("shop.public.payments", change("old", "500.00"))
    newcomer.produce("forum.comments", comment("c-0", "\x1b[2J 4111 1111 1111 1111"), b"{")
    return newcomer


@pytest.fixture(scope="module")
def running(newcomer):
    lines = "".join(json.dumps(row) + "\n" for row in history())
    (newcomer.folder / "history.jsonl").write_text(lines)
    assert "large first order" in newcomer.run("backtest")
    newcomer.run("train")
    model = newcomer.folder / "orders.model"
    newcomer.worker.deciban("model", "export", model, "--detector", "orders")
    newcomer.worker.deciban("model", "import", model, "--detector", "cautious")
    assert "deciban run\n" in blocks("sh")
    with newcomer.worker:
        yield newcomer


def test_check_shows_what_the_page_shows_and_changes_nothing(newcomer, kafka, redis_url):
    def traces():
        with closing(KafkaAdminClient(bootstrap_servers=kafka)) as admin:
            names = [*admin.list_topics(), *(group["group_id"] for group in admin.list_groups())]
        with closing(redis.from_url(redis_url)) as client:
            keys = client.keys(f"*{newcomer.prefix}*")
        return sorted(name for name in names if newcomer.prefix in name), sorted(keys)

    before = traces()
    shown = newcomer.run("check").replace(f"{newcomer.prefix}.", "")
    assert traces() == before
    assert blocks("text")[0] in shown
    assert "1 of the last 2 records cannot be read" in shown
    assert "none of these records has the field data.title" in shown
    assert r"\x1b[2J card-" in shown
    assert "\x1b" not in shown and "4111 1111" not in shown


def test_check_names_each_mistake(newcomer, tmp_path):
    (config := tmp_path / "wrong.toml").write_text(f"""
        [detectors]
        spam.enabled = false
        fraud.topics = ["{newcomer.topic("absent")}"]
        plain.topics = ["{newcomer.topic("shop.orders")}"]
        avro = {{topics = ["{newcomer.topic("shop.orders")}"], format = "registry"}}
        typo.topics = ["{newcomer.topic("shop.public.payments")}"]
        typo.fields.amount = "after.totl"
        ruled.topics = ["{newcomer.topic("forum.comments")}"]
        ruled.fields.text = "data.body"
        ruled.rules = [{{name = "r", when = "history.ip_events_1h > 1", decibans = 1}}]
    """)
    wrong = {"DECIBAN_CONFIG": str(config), "DECIBAN_SCHEMA_REGISTRY": ""}
    away = f"redis://:hunter2@127.0.0.1:{free_port()}"
    shown = newcomer.run("check", status=1, DECIBAN_REDIS=away, **wrong)
    for mistake in (
        "cannot use Redis",
        "needs the address in DECIBAN_SCHEMA_REGISTRY",
        "absent does not exist",
        'set format = "registry"',
        "did you mean after.total?",
        "rule 'r': none of these records has the entity ip",
    ):
        assert mistake in shown
    assert "hunter2" not in shown
    assert "DECIBAN_SCHEMA_REGISTRY" in newcomer.run("run", status=2, **wrong)


def test_a_nested_avro_topic_yields_alerts_and_learns_from_labels(running):
    running.place(order("usual", 1, 3, 40, "t-2"))
    running.place(order("stolen", 2, 4, 800, "t-bad"))
    running.place(order("first", 3, 9999, 6000, "t-2"))
    alerts = running.alerts("orders", 2)
    assert {name: one["decision"] for name, one in alerts.items()} == {
        "stolen": "block",
        "first": "review",
    }
    assert alerts["stolen"]["fields"] == {"payment.total": 800, "buyer.country": "GB"}

    (running.folder / "chargebacks.csv").write_text("orderId\nstolen\n")
    running.run("send", "--detector orders")
    wait_until(lambda: running.worker.metric("deciban_model_labels") == 2 * 3001, "the label")

    def shadow_status():
        shadow = json.loads(running.run("status", "--json"))["detectors"]["cautious"]
        return shadow["shadow"]["paired_labels"], shadow["workers"], shadow["lag"]

    assert_becomes(shadow_status, (1, 1, 0))
    assert "cheaper than orders" in running.run("status", "--detector cautious")


def test_debezium_is_read_from_the_latest_record_on(running):
    running.produce("shop.public.payments", change("small", 5), change("new", "500.00"))
    (alert,) = running.alerts("payments", 1).values()
    assert (alert["id"], alert["user"], alert["fields"]) == ("new", "5", {"after.order_id": 9})
    assert alert["ts"] == "2027-01-02T10:00:00Z"
    assert_becomes(lambda: running.worker.metric("deciban_events_total", detector="payments"), 2)


def test_cloudevents_are_read_and_a_list_changes_a_running_worker(running):
    running.worker.deciban("list", "block", "host", "evil.example", "--for", "1h")
    bodies = ["hello", "a Prize", "see www.evil.example"]
    running.produce("forum.comments", *(comment(f"c-{n}", b) for n, b in enumerate(bodies, 1)))
    alerts = running.alerts("comments", 2)
    assert alerts.keys() == {"c-2", "c-3"}
    assert (alerts["c-2"]["user"], alerts["c-2"]["fields"]) == ("ann", {"source": "/forum"})
    assert {"name": "block list: link", "decibans": 0} in alerts["c-3"]["reasons"]
