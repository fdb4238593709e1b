"""Records from confluent-kafka's own serializers, with their schemas in a real registry."""

import asyncio
import base64
import json
import random
import threading
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from confluent_kafka import Producer
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from pipeline.errors import Failure
from pipeline.intake.events import EventDecoder
from pipeline.intake.fields import Fields
from pipeline.intake.registry import Registered, SchemaRegistry
from pipeline.intake.wire import Unwrapper
from tests.pipeline.intake.reading import KEY, Topic, plain
from tests.pipeline.jobs import asynchronous
from tests.servers import Worker, free_port, wait_until
from tests.servers.waiting import PATIENCE_SECONDS

FIELDS = Fields(id="ref", ts="at", user="order.buyer", amount="order.total")
MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
JSON_SCHEMA = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Sale"}
SALE = {
    "ref": 7,
    "at": datetime(2027, 1, 2, tzinfo=UTC),
    "order": {"buyer": "u1", "total": Decimal("12.50"), "shop": "s3"},
}
READ = {"id": "7", "ts": SALE["at"].timestamp(), "user": "u1", "amount": 12.5, "@shop": "s3"}


def record(name, **fields):
    members = [{"name": key, "type": kind} for key, kind in fields.items()]
    return {"type": "record", "name": name, "fields": members}


ORDER = record("Order", buyer="string", total=MONEY, shop=["null", "string"])


def sale(order):
    at = {"type": "long", "logicalType": "timestamp-micros"}
    return json.dumps(record("Sale", ref="long", at=at, order=["null", order]))


@pytest.fixture
def url(registry):
    return registry.url


@pytest.fixture
def client(registry):
    with registry.client() as client:
        yield client


@pytest.fixture
def serialize(client, prefix):
    def serialize(serializer, schema, value):
        by_topic = {"subject.name.strategy.type": "TOPIC"}
        context = SerializationContext(prefix + serializer.__name__, MessageField.VALUE)
        return serializer(schema_registry_client=client, schema_str=schema, conf=by_topic)(
            value, context
        )

    return serialize


def decode(url, values):
    records = asyncio.run(Unwrapper(SchemaRegistry(url), FIELDS).unwrap(values))
    events, refused = EventDecoder(FIELDS, KEY).decode(records, Topic())
    return plain(events), [one.reason for one in refused]


def test_avro_json_schema_and_plain_json_give_the_same_event(url, serialize):
    as_json = {**SALE, "at": "2027-01-02T00:00:00Z", "order": {**SALE["order"], "total": 12.5}}
    values = [
        serialize(AvroSerializer, sale(ORDER), SALE),
        serialize(JSONSerializer, json.dumps(JSON_SCHEMA), as_json),
        json.dumps(as_json).encode(),
    ]
    assert decode(url, values) == ([READ] * 3, [])


def test_a_schema_may_refer_to_another(url, client, serialize, prefix):
    client.register_schema(prefix, Schema(json.dumps(ORDER), "AVRO"))
    schema = Schema(sale("Order"), "AVRO", [SchemaReference("Order", prefix, 1)])
    assert decode(url, [serialize(AvroSerializer, schema, SALE)]) == ([READ], [])


def test_a_damaged_record_or_an_unknown_schema_is_rejected(url, serialize):
    sound = serialize(AvroSerializer, sale(ORDER), SALE)
    values = [sound[:-2], sound + b"x", b"\0\0\1\0\0abc", b"\0", None, sound]
    assert decode(url, values) == ([READ], ["bad_schema"] * 3 + ["not_json", "null"])


def test_random_damage_never_stops_a_batch(url, serialize):
    sound, draw = serialize(AvroSerializer, sale(ORDER), SALE), random.Random(0)
    cuts = (draw.randrange(5, len(sound)) for _ in range(5000))
    noise = [b"\xff" * 9 + b"\x01", b"\xfe" + b"\xff" * 7 + b"\x7f", b"\x7f", b"\x01", b"\x80"]
    values = [
        sound[:at] + draw.choice([*noise, draw.randbytes(1)]) + sound[at + 1 :] for at in cuts
    ]
    events, refused = decode(url, [*values, sound])
    assert (len(events) + len(refused), events[-1]) == (5001, READ)


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (record("Chain", next=["null", "Chain"]), {"next": None}),
        (record("Nothings", all={"type": "array", "items": "null"}), {"all": []}),
    ],
)
def test_a_schema_that_bounds_nothing_is_refused(url, serialize, schema, value):
    assert decode(url, [serialize(AvroSerializer, json.dumps(schema), value)])[1] == ["past_limit"]


def test_a_registry_that_is_away_is_a_failure_and_no_dead_letter():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(Failure, match=f"registry at http://{address}") as raised:
        decode(f"http://ann:hunter2@{address}", [b"\0\0\0\0\1abc"])
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("status", [401, 404, 503])
def test_a_proxy_that_refuses_is_a_failure_and_no_dead_letter(status):
    logins = []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.handle_request).start()
        with pytest.raises(Failure):
            decode(f"http://ann:a%40b@127.0.0.1:{proxy.server_port}", [b"\0\0\0\0\1abc"])
    assert logins == [f"Basic {base64.b64encode(b'ann:a@b').decode()}"]


def test_a_worker_waits_for_the_registry_and_then_scores_nested_avro(
    registry, serialize, kafka, redis_url, prefix, tmp_path
):
    config = """
        detectors.spam.enabled = false
        [detectors.fraud]
        format = "registry"
        fields = {id = "ref", ts = "at", user = "order.buyer", amount = "order.total"}
    """
    value, producer = (
        serialize(AvroSerializer, sale(ORDER), SALE),
        Producer({"bootstrap.servers": kafka}),
    )
    with Worker(
        tmp_path, kafka, redis_url, prefix, config, DECIBAN_SCHEMA_REGISTRY=registry.url
    ) as worker:
        registry.pause()
        try:
            producer.produce(f"{prefix}.transactions", value)
            producer.flush()
            worker.wait_for_log("schema registry")
        finally:
            registry.resume()
        wait_until(lambda: worker.metric("deciban_events_total") == 1, "the event")
        assert worker.metric("deciban_dead_letters_total") == 0


@asynchronous
async def test_the_event_loop_runs_on_while_a_schema_is_fetched():
    asked, may_answer = threading.Event(), threading.Event()

    class SlowRegistry:
        def by_id(self, _):
            asked.set()
            assert may_answer.wait(PATIENCE_SECONDS)
            return Registered("{}", "JSON")

    unwrapper, values = Unwrapper(SlowRegistry(), FIELDS), [b"\0\0\0\0\1{}"]
    fetching = asyncio.create_task(unwrapper.unwrap(values))
    await asyncio.to_thread(asked.wait)
    may_answer.set()
    assert await fetching == [b"{}"]
