"""An output that its topic will not take is shortened, and never blocks its partition."""

import json

import pytest

ALWAYS_ALERTS = 'base_rate = 0.99\nfields = { keep = ["note"] }\n'


@pytest.mark.parametrize("limit", [300, 2000, 100_000])
def test_a_small_topic_gets_every_dead_letter_with_its_origin(site, limit):
    site.topics.create(site.dead_letters, max_message_bytes=limit)
    site.worker()
    values = [b"x" * size for size in (900_000, 10, 500_000, *[1000] * 300, 900_000)]
    site.topics.send(site.messages, values)
    site.send("next")
    assert site.ids_up_to("next") == ["next"]
    letters = site.letters(len(values))
    offsets = [int(dict(one.headers())["__connect.errors.offset"]) for one in letters]
    assert offsets == [*range(len(values))]
    assert all(map(bytes.startswith, values, [one.value() for one in letters]))


def test_an_alert_too_large_for_its_topic_keeps_its_decision_and_reasons(site):
    site.topics.create(f"{site.prefix}.alerts.spam", max_message_bytes=5000)
    site.worker(ALWAYS_ALERTS)
    site.send("large", note="n" * 50_000)
    site.send("small", note="n")
    assert site.ids_up_to("small") == ["large", "small"]
    records = site.at_least(2, f"{site.prefix}.alerts.spam")
    large, small = (json.loads(one.value()) for one in records)
    assert (large["id"], large["decision"], "fields" in large) == ("large", "block", False)
    assert large["reasons"] and small["fields"] == {"note": "n"}
    assert int(dict(records[0].headers())["deciban.shortened-from"]) > 50_000


def test_an_output_topic_that_is_deleted_is_made_again_and_gets_what_follows(site):
    site.worker()
    site.send("before")
    site.wait_for_checkpoint(1)
    site.topics.delete(f"{site.prefix}.scores")
    site.send("after")
    assert site.ids_up_to("after") == ["after"]
