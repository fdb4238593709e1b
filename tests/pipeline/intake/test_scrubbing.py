import json

import pytest

from pipeline.intake.cards import mask_cards
from pipeline.intake.scrubbing import scrub_bytes
from pipeline.stream.batch import Incoming
from pipeline.stream.censoring import censored
from pipeline.stream.shortening import LARGEST_BATCH
from tests.pipeline.intake.reading import KEY
from tests.pipeline.jobs import asynchronous, job, label_count

VISA = b"4111111111111111"
STAND_IN = mask_cards(VISA.decode(), KEY).encode()


@pytest.mark.parametrize(
    ("raw", "scrubbed"),
    [
        (b'{"pan": %s, "cvv": 737, "a": 1}', b'{"pan":"%s","a":1}'),
        (b'{"card": {"code": 737, "numbers": ["%s"]}}', b'{"card":{"numbers":["%s"]}}'),
        (b'{"pan": "%s", "cvv": "737", "a', b'{"pan": "%s", "cvv": null, "a'),
        (b'{"pan": "%s", "password": "a \\"b', b'{"pan": "%s", "password": null'),
        (b'{"a": "\\u00a0%s", "pin": {"is": 7}', b'{"a": "\\u00a0%s", "pin": null'),
        (b"{'pan': '%s', 'Security Code': '7 7'}", b"{'pan': '%s', 'Security Code': null}"),
        (b'"{\\"cvv\\": \\"737\\", \\"a\\": %s}"', b'"{\\"cvv\\": null, \\"a\\": %s}"'),
        (b"\xff\0pan=%s&cardCvc=737&a=1", b"\xff\0pan=%s&cardCvc=null&a=1"),
    ],
)
def test_cards_and_secrets_leave_a_record_however_it_is_written(raw, scrubbed):
    assert scrub_bytes(raw % VISA, KEY) == scrubbed % STAND_IN


@pytest.mark.parametrize("raw", [b'{ "a" : 1.50, "cvv_result": "y" }', b"\xff\0 spin: 1", b""])
def test_any_other_record_keeps_its_bytes_and_gets_no_header(raw):
    record = Incoming("t", 0, 0, 0, b"key", raw, [("trace", None)])
    assert censored(record, KEY, ()) == record


def test_the_key_and_the_headers_are_masked_too():
    record = Incoming("t", 0, 0, 0, VISA, b"{", [("pan", VISA), ("pin", b"1234")])
    headers = [("pan", STAND_IN), ("pin", None), ("deciban.masked", b"true")]
    assert censored(record, KEY, ()) == record._replace(key=STAND_IN, headers=headers)


def test_avro_with_a_secret_gives_way_to_its_masked_json():
    record = Incoming("t", 0, 0, 0, None, b"\0\0\0\0\1\x06737", [])
    assert censored(record, KEY, (), b'{"a":"737"}') == record
    assert censored(record, KEY, (), b'{"a":1,"cvv":"737"}').value == b'{"a":1}'


def test_a_long_record_is_never_cut_within_a_card():
    value = b"x" * (LARGEST_BATCH - 12) + VISA
    assert censored(Incoming("t", 0, 0, 0, None, value), KEY, ()).value == value[: -len(VISA)]


@asynchronous
async def test_a_label_waits_without_its_card_and_still_finds_its_event():
    async with job() as running:
        await running.label([{"id": int(VISA), "label": "spam", "password": "hunter2"}])
        [stored] = (await running.station.replica.store.waiting()).values()
        assert VISA not in stored and b"hunter2" not in stored
        await running.send([{"id": VISA.decode(), "text": "hello"}])
        await running.label([])
        assert label_count(running) == 1


@asynchronous
async def test_a_dead_letter_names_a_card_as_a_scored_event_does():
    async with job() as running:
        await running.send([{"user": int(VISA), "text": text} for text in ("hello", 5)])
        await running.label([{"user": int(VISA), "label": "maybe"}])
        [scored] = running.read("deciban.scores")
        letters = running.published["deciban.dead-letters"]
    assert [json.loads(one.value)["user"] for one in letters] == [scored["user"]] * 2
    assert all(("deciban.masked", b"true") in one.headers for one in letters)
