"""Seeded fuzzing of the decoders, and input far past each limit."""

import json
import random

import pytest

from pipeline import limits
from pipeline.intake.events import EventDecoder
from pipeline.intake.fields import Fields
from pipeline.intake.labels import decode_labels
from tests.pipeline.intake.reading import KEY, Topic, decode, plain

NAMES = ["id", "ts", "user", "text", "memo", "amount", "currency", "label", "event", "a", "b", "A"]
NAMES += ["a.b", "", 'q"', "é", "null", "bayes_factor", "email"]
SCALARS = [None, True, 0, -5, 2**64, 1.5, 1e300, "", "x", "spam", "12.5", ".", "é😀", "\0", "a: b"]
SCALARS += ["2027-01-02T10:00:00.", "2027-01-02T10:00:00+0", "4111111111111111", "y" * 600]
SETTINGS = [Fields(), Fields(entities=("a", "b.*"), keep=("a", "b.a", "text"), user="a.b")]


class Nowhere:
    def default_id(self, index):
        return "id"

    def default_time(self, index):
        return 0.0


def random_value(draw, depth):
    if depth and (depth > 3 or draw.random() < 0.85):
        return draw.choice(SCALARS)
    members = {draw.choice(NAMES): random_value(draw, depth + 1) for _ in range(draw.randrange(5))}
    return list(members.values()) if depth and draw.random() < 0.3 else members


def random_records(seed, count):
    draw = random.Random(seed)
    for _ in range(count):
        sound = draw.choice([{"amount": 2}, {"text": "hi", "label": 1}])
        record = bytearray(json.dumps(sound | random_value(draw, 0)).encode())
        for _ in range(draw.choice([0, 0, 0, 1, 3])):
            at = draw.randrange(len(record))
            record[at : at + draw.randrange(3)] = draw.randbytes(draw.randrange(3))
        yield bytes(record)


@pytest.mark.parametrize("fields", SETTINGS)
def test_a_record_is_read_the_same_whatever_came_before_it(fields):
    seasoned = EventDecoder(fields, KEY)
    for seed in range(30):
        records = list(random_records(seed, 40))
        together, refused = seasoned.decode(records, Nowhere())
        alone = [EventDecoder(fields, KEY).decode([record], Nowhere()) for record in records]
        assert [one.index for one in refused] == [at for at, (_, no) in enumerate(alone) if no]
        assert plain(together) == [row for events, _ in alone for row in plain(events)]


def test_every_label_is_accepted_or_rejected():
    records = list(random_records(1, 3000))
    labels, events, refused = decode_labels(records, EventDecoder(Fields(), KEY), Topic())
    assert len(labels) + len(refused) == len(records)
    assert [one.carried for one in labels if one.carried >= 0] == list(range(len(events)))


def nested(depth):
    return b'{"amount": 1, "a": ' + b'{"a": ' * depth + b"1" + b"}" * (depth + 1)


def wide(fields):
    return {"amount": 1} | {f"f{number}": 1 for number in range(fields - 1)}


def long(size):
    return b'{"amount": 1, "a": "'.ljust(size - 2, b"x") + b'"}'


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (long, limits.RECORD_BYTES),
        (nested, limits.NESTING - 1),
        (wide, limits.FIELDS),
        (lambda size: {"text": "x" * size}, limits.TEXT_BYTES),
        (lambda size: {"amount": 1, "id": "x" * size}, limits.NAME_BYTES),
        (lambda size: {"amount": 1, "x" * size: 1}, limits.NAME_BYTES),
    ],
)
def test_input_at_a_limit_is_read_and_input_past_it_is_refused(make, limit):
    events, refused = decode(make(limit), make(limit + 1))
    assert (len(events), [(one.index, one.reason) for one in refused]) == (1, [(1, "past_limit")])


@pytest.mark.parametrize("depth", [limits.NESTING * 10, 900, 100_000])
def test_deep_nesting_in_a_kept_field_is_refused(depth):
    record = b'{"amount": 1, "a": ' + b"[" * depth + b"]" * depth + b"}"
    _, [refused] = decode(record, keep=("a",))
    assert refused.reason == "past_limit"
