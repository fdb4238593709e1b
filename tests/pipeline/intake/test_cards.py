import pytest

from pipeline.intake.cards import mask_cards
from tests.pipeline.intake.reading import KEY, event

VISA = "4111111111111111"
STAND_IN = mask_cards(VISA, KEY)


def test_a_card_number_is_masked_in_every_field():
    read = event(
        {
            "id": VISA,
            "user": int(VISA),
            "amount": 1,
            "pan": "4111-1111-1111-1111",
            "memo": "use 4111 1111 1111 1111 123 please",
            "raw": {"cards": [int(VISA)], "cvv": "123"},
            VISA: "as a name",
        },
        keep=("raw",),
    )
    assert read["id"] == read["user"] == read["@pan"] == STAND_IN
    assert read["text"] == f"use {STAND_IN} 123 please"
    assert read["+raw"] == {"cards": [STAND_IN]}
    assert "4111" not in str(read)


def test_a_card_number_is_masked_in_a_mail():
    assert event({"email": f"Subject: card\n\n{VISA}"})["text"] == f"card\n{STAND_IN}"


@pytest.mark.parametrize(
    "card",
    [
        "4222222222222",
        "3782 822463 10005",
        "30569309025904",
        "5555-5555-5555-4444",
        "6011111111111117",
    ],
)
def test_a_card_number_is_found_wherever_it_stands(card):
    for before in ("x" * length + tail for length in range(26) for tail in ("", "1 ", "é")):
        assert event({"text": before + card})["text"] == before + mask_cards(card, KEY)
    assert mask_cards(card, KEY).startswith("card-")


def test_the_stand_in_keeps_the_last_four_digits_and_depends_on_the_key():
    assert STAND_IN.endswith("-1111")
    assert mask_cards(VISA, b"another key") != STAND_IN
    assert mask_cards(STAND_IN, KEY) == STAND_IN


@pytest.mark.parametrize(
    "number", ["4111111111111112", "1798884000004", "9" + VISA, "+46701234567"]
)
def test_other_long_numbers_are_left_alone(number):
    assert event({"id": number, "text": number})["id"] == number


def test_a_verbatim_field_is_left_alone():
    assert event({"id": VISA, "text": "a"}, verbatim=("id",))["id"] == VISA


@pytest.mark.parametrize(
    "name", ["cvv", "CVC2", "cardCvv", "card.security_code", "PIN", "pin_block", "userPassword"]
)
def test_a_secret_is_not_read_even_when_the_settings_name_it(name):
    record = {"id": "1", "ts": 5, "amount": 1}
    assert event(record | {name: "737"}) == record
    assert event(record | {name: "737"}, entities=(name,), keep=(name,), user=name) == record


@pytest.mark.parametrize("name", ["shipping", "cvv_result", "pin_entered", "spin"])
def test_a_name_that_only_resembles_a_secret_is_read(name):
    assert event({"amount": 1, name: "y"})[f"@{name}"] == "y"
