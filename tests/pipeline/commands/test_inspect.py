import json
import random

import pytest
from click.testing import CliRunner

from pipeline.commands.main import deciban


@pytest.fixture
def inspect(tmp_path):
    def inspect(records, *options, config=""):
        (tmp_path / "in").write_text("".join(json.dumps(record) + "\n" for record in records))
        (tmp_path / "c.toml").write_text(config)
        runner = CliRunner(env={"DECIBAN_CONFIG": str(tmp_path / "c.toml")}, catch_exceptions=False)
        shown = runner.invoke(deciban, ["inspect", str(tmp_path / "in"), *options]).stdout
        return json.loads(shown) if "--json" in options else shown

    return inspect


def test_each_field_is_shown_with_its_role_and_no_secret(inspect):
    record = {"TX_AMOUNT": 5, "customer_id": "\x1b[2Ju", "pan": "4111111111111111", "cvv": "737"}
    record |= {"risk": 0.5, "is_fraud": 0}
    found = inspect([record], "--json")
    roles = ["amount", "user", "entity", "secret", "ignored", "label"]
    assert (found["detector"], [one["role"] for one in found["columns"]]) == ("fraud", roles)
    shown = inspect([record])
    assert 'amount = "TX_AMOUNT"' in shown
    assert not any(part in shown for part in ("737", "4111", "\x1b"))


def test_fields_that_give_the_label_away_are_named_and_honest_ones_are_not(inspect):
    draw = random.Random(0)

    def record():
        bad = draw.random() < 0.1
        return {
            "amount": draw.uniform(1, 100) + 40 * bad,
            "shop": draw.randrange(20),
            "user": f"{bad}{draw.randrange(100)}",
            "status": "refunded" if bad else "paid",
            "disputed_on": "Monday" if bad and draw.random() < 0.4 else None,
            "old_score": draw.random() + bad,
            "label": bad,
        }

    found = inspect([record() for _ in range(2000)], "--json")
    leaks = [one["name"] for one in found["columns"] if one["leak"]]
    assert (leaks, found["sorted_by_label"]) == (["status", "disputed_on", "old_score"], False)


def test_bad_rows_and_rows_grouped_by_label_are_reported(inspect):
    records = [{"text": "a", "label": at < 50} for at in range(100)]
    shown = inspect([*records, {"text": 5}])
    assert "grouped by label" in shown
    assert "line 101: 'text' is not a string" in shown


def test_a_detectors_own_paths_pick_it(inspect):
    config = '[detectors.reviews.fields]\ntext = "review.words"'
    assert inspect([{"review": {"words": "a"}}], "--json", config=config)["detector"] == "reviews"
    assert inspect([{"text": "a"}], "--json", config=config)["detector"] == "spam"


def test_a_file_that_fits_no_detector_still_shows_its_fields(inspect):
    assert "--map text=NAME" in inspect([{"colour": "red"}])


def test_a_card_number_that_is_taken_for_a_name_shows_no_digest_to_search(inspect):
    found = inspect([{"amount": 1, "4111111111111111": "a"}], "--json")
    assert found["columns"][1]["name"] == "card-hidden-1111"
