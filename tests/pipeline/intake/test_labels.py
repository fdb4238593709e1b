import pytest

from pipeline.intake.batches import BAD, GOOD, NO_LABEL, Label
from pipeline.intake.events import EventDecoder
from pipeline.intake.fields import Fields
from pipeline.intake.labels import decode_labels
from tests.pipeline.intake.reading import ARRIVAL, KEY, Topic, encoded, event, plain


def decode(*records):
    labels, events, refused = decode_labels(encoded(records), EventDecoder(Fields(), KEY), Topic())
    return labels, plain(events), refused


@pytest.mark.parametrize(
    ("spellings", "meant"),
    [
        (["spam", "FRAUD", "True", "1", True, 1], BAD),
        (["Ham", "legit", "false", "0", False, 0], GOOD),
        ([None], NO_LABEL),
    ],
)
def test_every_spelling_of_a_label_is_read(spellings, meant):
    labels, _, _ = decode(*({"id": 7, "label": word} for word in spellings))
    assert labels == [Label(meant, id="7")] * len(spellings)


def test_a_label_names_an_event_carries_one_or_is_about_a_user():
    labels, events, [refused] = decode(
        {"id": "m1", "label": "spam", "source": "moderator", "kind": "phishing"},
        {"id": "m9", "label": "ham", "event": {"text": 5}},
        {"id": "m0", "label": "ham", "event": {"id": "other", "text": "a"}},
        {"label": "ham", "event": {"id": "own", "ts": 5, "text": "b"}},
        {"label": "ham", "event": {"text": "c"}},
        {"user": "u7", "label": "spam", "event": None},
    )
    assert labels == [
        Label(BAD, id="m1", source="moderator", kind="phishing"),
        Label(GOOD, id="m0", carried=0),
        Label(GOOD, id="own", carried=1),
        Label(GOOD, id="at-4", carried=2),
        Label(BAD, user="u7"),
    ]
    assert [(one["id"], one["ts"]) for one in events] == [
        ("m0", ARRIVAL + 2),
        ("own", 5),
        ("at-4", ARRIVAL + 4),
    ]
    assert (refused.index, refused.message) == (1, "in 'event': 'text' is not a string")


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (None, "null"),
        (b"{", "not_json"),
        (b'{"id": "\xff", "label": 1}', "bad_encoding"),
        ({"id": "m1"}, "bad_label"),
        ({"id": "m1", "label": "maybe"}, "bad_label"),
        ({"id": "m1", "label": 2}, "bad_label"),
        ({"label": "spam"}, "bad_label"),
        ({"id": ["m1"], "label": "spam"}, "wrong_type"),
        ({"id": "m1", "label": "spam", "source": "s" * 600}, "past_limit"),
    ],
)
def test_a_bad_label_is_rejected_and_its_neighbour_is_read(record, reason):
    labels, _, [refused] = decode(record, {"id": "m2", "label": 1})
    assert (labels, refused.index, refused.reason) == ([Label(BAD, id="m2")], 0, reason)


def test_a_label_on_a_card_names_the_same_user_as_its_events():
    [label], _, _ = decode({"user": 4111111111111111, "label": "fraud"})
    assert label.user == event({"user": "4111111111111111", "amount": 1})["user"]
