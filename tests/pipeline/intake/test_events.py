import math
import random
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import msgspec
import pytest

from pipeline import limits
from pipeline.intake.events import EventDecoder
from pipeline.intake.fields import Fields
from pipeline.intake.objects import as_record
from tests.pipeline.intake.reading import ARRIVAL, KEY, Topic, decode, encoded, event, plain

TEN_O_CLOCK = datetime(2027, 1, 2, 10, tzinfo=UTC).timestamp()
GOOD = {"id": "ok", "ts": 5, "text": "hello"}


def test_a_message_and_a_transaction_are_read_with_no_settings():
    when = {"ts": "2027-01-02T10:00:00Z", "user": "u7"}
    events, refused = decode(
        {"id": "m1", **when, "subject": "Hello", "text": "Win a prize"},
        {"id": "t1", **when, "amount": 129.5, "currency": "eur", "memo": "rent", "Device": "d3"},
    )
    read = {"ts": TEN_O_CLOCK, "user": "u7"}
    assert refused == []
    assert events == [
        {"id": "m1", **read, "text": "Hello\nWin a prize"},
        {"id": "t1", **read, "amount": 129.5, "currency": "EUR", "text": "rent", "@device": "d3"},
    ]


def test_a_missing_id_or_time_comes_from_the_place_of_the_record():
    events, _ = decode(b"?", GOOD, {"text": "a", "id": None, "ts": ""})
    assert events == [GOOD, {"id": "at-2", "ts": ARRIVAL + 2, "text": "a"}]


@pytest.mark.parametrize(
    "number", [0, 7, -1, -33, 255, -129, 2**16, -(2**31) - 1, -(2**63), 2**64 - 1, 10**30]
)
def test_an_integer_and_its_digits_are_the_same_name(number):
    read = event({"id": number, "user": number, "amount": 1, "shop": number})
    assert read["id"] == read["user"] == read["@shop"] == str(number)


def test_only_short_strings_integers_and_booleans_are_entities():
    others = {"score": 0.5, "rate": "0.5", "tags": ["a"], "note": "x" * 200, "gone": None}
    kept = {"mcc": 5411, "online": True, "card": {"country": "SE"}, "email": "a@b.example"}
    read = event({"id": 1, "ts": 5, "amount": 3, **others, **kept})
    entities = {"@mcc": "5411", "@online": "true", "@card.country": "SE", "@email": "a@b.example"}
    assert read == {"id": "1", "ts": 5, "amount": 3, **entities}


def test_a_transaction_with_a_null_amount_is_scored_by_its_entities():
    assert event({"id": 1, "ts": 5, "amount": None, "shop": "s"}) == {
        "id": "1",
        "ts": 5,
        "@shop": "s",
    }


def test_a_message_has_only_the_entities_that_the_settings_name():
    record = {**GOOD, "ip": "10.0.0.1", "trace": "abc", "email": "a@b.example"}
    assert event(record) == GOOD
    assert event(record, entities=("ip",)) == {**GOOD, "@ip": "10.0.0.1"}


@pytest.mark.parametrize("entities", [None, ("*",), ("label",)])
def test_a_label_on_an_event_is_never_read(entities):
    record = {"id": "1", "ts": 5, "amount": 3}
    told = {"label": "fraud", "kind": "theft", "labelled_at": "later", "meta": {"label": 1}}
    assert event(record | told, entities=entities) == record


def test_a_change_envelope_needs_only_a_mapping():
    row = {"id": 9, "total": "12.50", "buyer": 4, "shop": "s1", "note": "x", "cart": [1, {"n": 2}]}
    change = {"before": None, "after": row, "source": {"db": "sales"}, "op": "c", "ts_ms": 1.7e12}
    events, [deletion] = decode(
        change,
        {**change, "before": row, "after": None},
        id="after.id",
        ts="ts_ms",
        user="after.buyer",
        amount="after.total",
        ignore=("after.note",),
        keep=("op", "after.cart"),
    )
    kept = {"+op": "c", "+after.cart": row["cart"]}
    assert events == [{"id": "9", "ts": 1.7e9, "user": "4", "amount": 12.5, "@shop": "s1", **kept}]
    assert deletion.reason == "nothing_to_score"


def test_an_unknown_key_in_the_fields_is_refused():
    with pytest.raises(msgspec.ValidationError, match="txet"):
        msgspec.toml.decode('txet = "body"', type=Fields)


def test_a_raw_mail_gives_its_text_and_its_sender():
    read = event({"email": "From: Ann <ann@example.org>\nSubject: Hé\n\nSee you"})
    assert (read["text"], read["user"], read["ts"]) == ("Hé\nSee you", "ann@example.org", ARRIVAL)


@pytest.mark.parametrize(
    ("record", "reason", "named"),
    [
        (None, "null", "tombstone"),
        (b"null", "null", "null"),
        (b"", "not_json", "not JSON"),
        (b'{"text": "private', "not_json", "not JSON"),
        (b"\0\0\0\0\1private", "not_json", "schema registry"),
        (b'["private"]', "wrong_type", "object"),
        ({"text": 5}, "wrong_type", "'text'"),
        ({"text": {"private": 1}}, "wrong_type", "'text'"),
        ({"text": "private", "user": 1.5}, "wrong_type", "'user'"),
        ({"text": "private", "id": True}, "wrong_type", "'id'"),
        ({"amount": [1]}, "wrong_type", "'amount'"),
        ({"amount": True}, "wrong_type", "'amount'"),
        ({"amount": "private"}, "bad_number", "'amount'"),
        ({"amount": "nan"}, "bad_number", "'amount'"),
        ({"amount": math.nan}, "bad_number", "NaN"),
        ({"amount": -math.inf}, "bad_number", "infinite"),
        ({"amount": 1e16}, "bad_number", "'amount'"),
        (b'{"amount": 1e999}', "bad_number", "'amount'"),
        ({"amount": 1, "bayes_factor": 0}, "bad_number", "'bayes_factor'"),
        ({"amount": 1, "ts": "2027-02-29T10:00:00Z"}, "bad_time", "'ts'"),
        ({"amount": 1, "ts": "2027-01-02T25:00:00Z"}, "bad_time", "'ts'"),
        ({"amount": 1, "ts": "0001-01-01T00:00:00Z"}, "bad_time", "'ts'"),
        ({"amount": 1, "ts": "private"}, "bad_time", "'ts'"),
        ({"amount": 1, "ts": -1}, "bad_time", "'ts'"),
        ({"amount": 1, "ts": 1e18}, "bad_time", "'ts'"),
        (b'{"text": "private \xff"}', "bad_encoding", "UTF-8"),
        ({"text": "private \ud800"}, "bad_encoding", "surrogate"),
        ({"text": "\udc00 private"}, "bad_encoding", "surrogate"),
        ({"id": "a", "body": "private"}, "nothing_to_score", "'text'"),
        ({"text": "a", "user": "u" * (limits.NAME_BYTES + 1)}, "past_limit", "'user'"),
    ],
)
def test_a_bad_record_is_rejected_by_cause_and_its_neighbours_are_read(record, reason, named):
    events, [rejection] = decode(GOOD, record, GOOD)
    assert events == [GOOD, GOOD]
    assert (rejection.index, rejection.reason) == (1, reason)
    assert named in rejection.message
    assert "private" not in rejection.message


@pytest.mark.parametrize(
    "written",
    [
        *("2027-01-02 10:00:00", "2027-01-02T15:30:00+05:30", "2027-01-02T11:00:00+0100"),
        *("2027-01-02t10:00z", "20270102T100000Z", "2027-01-02 10:00:00 UTC", " 2027-01-02T10:00 "),
        *(TEN_O_CLOCK, int(TEN_O_CLOCK) * 1000, str(int(TEN_O_CLOCK))),
    ],
)
def test_every_spelling_of_a_time_gives_the_same_instant(written):
    assert event({"text": "a", "ts": written})["ts"] == TEN_O_CLOCK


def test_times_and_amounts_in_strings_are_read_as_python_reads_them():
    draw = random.Random(1)
    moments = [
        datetime.fromtimestamp(
            draw.uniform(-2e9, 8e9), timezone(timedelta(minutes=draw.randrange(-720, 720)))
        ).isoformat(timespec=draw.choice(["seconds", "milliseconds", "microseconds"]))
        for _ in range(3000)
    ]
    amounts = [f"{draw.uniform(-1, 9) * 10 ** draw.randrange(9):.{at % 12}f}" for at in range(3000)]
    events, _ = decode(*({"ts": t, "amount": a} for t, a in zip(moments, amounts, strict=True)))
    assert [one["ts"] for one in events] == [datetime.fromisoformat(t).timestamp() for t in moments]
    assert [one["amount"] for one in events] == [float(amount) for amount in amounts]


def test_a_flood_of_new_field_names_costs_no_record_its_roles():
    decoder = EventDecoder(Fields(), KEY)
    flood = [{"amount": 1, f"junk{number}": "x"} for number in range(3 * limits.FIELDS)]
    events, refused = decoder.decode(encoded([*flood, GOOD]), Topic())
    assert (refused, plain(events)[-1]) == ([], GOOD)
    assert len(events.entities) <= 2 * limits.FIELDS
    events, _ = decoder.decode(encoded([{"amount": 1, "shop": "s"}]), Topic())
    assert plain(events)[0]["@shop"] == "s"


def test_parsed_objects_follow_the_same_rules():
    sound = {"id": 1, "ts": datetime.fromtimestamp(TEN_O_CLOCK, UTC), "amount": Decimal("1.10")}
    objects = [sound, {"amount": math.nan, "memo": "a"}, {"text": "\ud800"}, None, {"a": object()}]
    records = [as_record(one, Fields()) for one in objects]
    events, refused = EventDecoder(Fields(), KEY).decode(records, Topic())
    assert plain(events) == [{"id": "1", "ts": TEN_O_CLOCK, "amount": 1.1}]
    assert [one.reason for one in refused] == ["bad_number", "bad_encoding", "null", "wrong_type"]


def test_spaces_around_a_currency_or_an_entity_are_dropped():
    spaced = event({"amount": 1, "currency": " eur ", "shop": "s1 "})
    assert (spaced["currency"], spaced["@shop"]) == ("EUR", "s1")
