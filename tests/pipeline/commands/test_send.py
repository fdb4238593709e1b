import asyncio
import json
from contextlib import closing

import pytest
from click.testing import CliRunner
from kafka import KafkaConsumer, TopicPartition

from pipeline.commands.main import deciban
from pipeline.errors import BadInput, Failure
from pipeline.intake.cards import mask_cards
from pipeline.intake.fields import Fields
from pipeline.intake.files.options import FileOptions
from pipeline.intake.files.reading import open_file
from pipeline.replica.opening import load_detector
from pipeline.settings.loading import settings_from
from pipeline.settings.service import Environment
from tests.pipeline.intake.reading import decode, plain
from tests.servers import free_port

EXPORT = """Date;Customer;Amount;Shop;CVV;is_fraud
02/01/2027;4111111111111111;1.234,50;007;737;1
03/01/2027;u2;;s2;;
03/01/2027;u2;2;;;0
"""
SMALL = "[detectors.fraud]\nentity_capacity = 1024\n"
VISA = "4111111111111111"
FLAGS = ("--decimal", ",", "--time-format", "%d/%m/%Y")


@pytest.fixture
def card_key(redis_url, prefix):
    """Call it for that of the model which `send` has started."""
    settings = settings_from(SMALL, Environment(redis=redis_url, prefix=prefix))
    return lambda: asyncio.run(load_detector(settings, "fraud")).card_key


@pytest.fixture
def send(tmp_path, kafka, redis_url, prefix):
    def send(content, *options, config="", address=kafka, redis=redis_url):
        """The topic's name without the prefix, and all that an independent client finds on it."""
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / "c.toml").write_text(SMALL + config)
        variables = {"KAFKA": address, "REDIS": redis, "PREFIX": prefix}
        variables["CONFIG"] = str(tmp_path / "c.toml")
        runner = CliRunner(env={f"DECIBAN_{name}": value for name, value in variables.items()})
        call = ["send", str(tmp_path / "file"), "--json", *options]
        result = json.loads(runner.invoke(deciban, call, catch_exceptions=False).stdout)
        records = drain(kafka, result["topic"])
        assert len(records) == result["sent"]
        return result["topic"].removeprefix(f"{prefix}."), records

    return send


def drain(kafka, topic):
    with closing(KafkaConsumer(bootstrap_servers=kafka, auto_offset_reset="earliest")) as consumer:
        places = [TopicPartition(topic, at) for at in consumer.partitions_for_topic(topic)]
        consumer.assign(places)
        return [next(consumer) for _ in range(sum(consumer.end_offsets(places).values()))]


def values(records):
    return [json.loads(record.value) for record in records]


def from_file(path, key, **options):
    with open_file(str(path), FileOptions(**options)) as file:
        return [one for rows in file.rows(file.roles(Fields()), key) for one in plain(rows.events)]


def from_topic(records, **fields):
    events, refused = decode(*(record.value for record in records), **fields)
    assert not refused
    return sorted(events, key=lambda event: event["id"])


@pytest.mark.parametrize("fields", [{}, {"amount": "row.total", "user": "row.buyer"}])
def test_a_worker_reads_sent_events_as_the_file_is_read(send, card_key, tmp_path, fields):
    config = "[detectors.fraud.fields]\n" + "".join(f'{k} = "{v}"\n' for k, v in fields.items())
    topic, records = send(EXPORT, *FLAGS, "--detector", "fraud", config=config)
    assert topic == "transactions"
    expected = from_file(tmp_path / "file", card_key(), decimal=",", time_format="%d/%m/%Y")
    assert from_topic(records, **fields) == expected
    assert sorted(record.key for record in records) == [expected[0]["user"].encode(), b"u2", b"u2"]
    assert not any(VISA.encode() in record.key + record.value for record in records)
    assert not {"CVV", "is_fraud", "label"} & {name for one in values(records) for name in one}


def test_cards_are_masked_under_the_models_key_and_nested_secrets_stay_behind(send, card_key):
    event = {"id": VISA, "amount": 1, "v1": f"0.{VISA}", "ref": VISA, "memo": f"pay {VISA}"}
    nested = {"cards": [{"number": int(VISA), "cvv": "737"}]}
    verbatim = 'fields.verbatim = ["ref"]'
    _, records = send(json.dumps(event | nested), "--detector", "fraud", config=verbatim)
    stand_in = mask_cards(VISA, card_key())
    masked = {"id": stand_in, "memo": f"pay {stand_in}", "cards": [{"number": stand_in}]}
    assert values(records) == [event | masked]

    label = {"id": VISA, "label": True, "event": {"amount": 1, "card": VISA, "pin": "1234"}}
    _, records = send(json.dumps(label), "--labels", "--detector", "fraud")
    assert values(records) == [label | {"id": stand_in, "event": {"amount": 1, "card": stand_in}}]


def test_cards_that_cannot_be_masked_are_sent_only_on_request(send):
    rows, rule = (
        f"amount,card\n1,{VISA}\n",
        "{name = 'bin', when = \"card like '4%'\", decibans = 1}",
    )
    with pytest.raises(Failure, match=r"--unmasked .* cannot use Redis"):
        send(rows, redis=f"redis://127.0.0.1:{free_port()}")
    with pytest.raises(BadInput, match=r"a rule reads 'card'.* --unmasked"):
        send(rows, config=f"rules = [{rule}]")
    assert values(send(rows, "--unmasked")[1])[0]["card"] == VISA


def test_labels_name_the_ids_that_their_events_were_given(send):
    ids = sorted(one["id"] for one in values(send(EXPORT, *FLAGS)[1]))
    topic, records = send(EXPORT, *FLAGS, "--labels")
    assert topic == "labels.fraud"
    assert values(records) == [{"id": ids[0], "label": True}, {"id": ids[2], "label": False}]


def test_a_bare_list_of_ids_is_labelled(send):
    topic, records = send("t1\nt2\n", "--label", "fraud", "--source", "chargeback")
    told = {"label": True, "source": "chargeback"}
    assert (topic, values(records)) == (
        "labels.fraud",
        [{"id": "t1", **told}, {"id": "t2", **told}],
    )


def test_a_file_of_label_records_keeps_their_meaning(send):
    labels = [
        {"id": "m1", "label": "spam", "source": "moderator", "kind": "phishing"},
        {"id": "m0", "label": "spam", "event": {"user": "u2", "text": "Win now"}},
        {"user": "u7", "label": "spam"},
    ]
    _, records = send("\n".join(map(json.dumps, labels)), "--labels")
    assert values(records) == [{**label, "label": True} for label in labels]


def test_each_users_events_stay_in_order_on_one_partition(send):
    rows = "".join(f"{at},u{at % 7},{'word ' * 100}\n" for at in range(4000))
    _, records = send("id,user,text\n" + rows)
    for user in range(7):
        own = [record for record in records if record.key == b"u%d" % user]
        assert len({record.partition for record in own}) == 1
        assert [one["id"] for one in values(own)] == [str(at) for at in range(user, 4000, 7)]


def test_a_mail_in_another_charset_keeps_its_text(send):
    mail = "From a\nContent-Type: text/plain; charset=koi8-r\n\nмир\n".encode("koi8-r")
    assert from_topic(send(mail)[1])[0]["text"] == "мир"


def test_what_cannot_be_sent_is_said_plainly(send, prefix):
    with pytest.raises(BadInput, match="--detector spam or --detector fraud"):
        send("id,label\na,1\n", "--labels")
    with pytest.raises(BadInput, match=r"line 3: .*after sending 0 records"):
        send("id,amount\na,1\nb,x\n")
    with pytest.raises(Failure, match="too large"):
        send("text\n" + "x" * 2_000_000)
    with pytest.raises(Failure, match="does not exist"):
        send("text\na\n", config=f'[detectors.spam]\ntopics = ["{prefix}.theirs"]')


def test_a_broker_that_is_away_is_named(send):
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(Failure, match=f"Kafka at {address}"):
        send("text\na\n", address=address)
