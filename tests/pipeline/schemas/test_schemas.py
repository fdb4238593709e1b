import asyncio
import json
from functools import reduce
from pathlib import Path

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

from pipeline.commands.main import deciban
from pipeline.demo import traffic
from pipeline.demo.embedded import embedded
from pipeline.intake.fields import Fields
from pipeline.schemas.asyncapi import asyncapi
from pipeline.schemas.records import event_schema
from pipeline.settings.loading import settings_from

FOLDER = Path(__file__).parents[3] / "docs" / "schemas"


def committed(name):
    schema = json.loads((FOLDER / f"{name}.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.mark.parametrize("name", ["event", "label", "score", "asyncapi"])
def test_the_committed_copy_is_current(name):
    unset = dict.fromkeys(["DECIBAN_CONFIG", "DECIBAN_PREFIX", "DECIBAN_KAFKA"])
    printed = CliRunner().invoke(deciban, ["schema", name], env=unset).stdout
    advice = f"run: deciban schema {name} > docs/schemas/{name}.json"
    assert (FOLDER / f"{name}.json").read_text() == printed, advice


def test_the_schemas_take_what_a_detector_takes_and_describe_what_it_sends():
    good_events = [*traffic.messages(50, seed=1), *traffic.transactions(50, seed=1)]
    bad_events = [{"text": 5}, {"text": "a", "user": 1.5}, {"amount": [1]}, ["text"]]
    good_labels = [
        {"id": good_events[0]["id"], "label": "SPAM", "source": "moderator", "kind": "phishing"},
        {"id": good_events[0]["id"], "label": None},
        {"label": 0, "event": {"text": "See you at six"}},
        {"user": 7, "label": True},
    ]
    bad_labels = [{"id": "a"}, {"label": "spam"}, {"label": 1, "event": {"text": 5}}]
    toml = "entity_capacity = 1024\nemit_scores = true\naudit_rate = 0.5\nfields.keep = ['user']"
    rule = "rules = [{name = 'paid', when = 'amount > 50', decision = 'review'}]"

    async def play():
        async with embedded("spam", settings_from(f"[detectors.spam]\n{toml}\n{rule}")) as job:
            await job.send(good_events + bad_events)
            await job.label(good_labels + bad_labels)
            sent = [job.read(f"deciban.{one}") for one in ("scores", "alerts.spam", "audit.spam")]
            return sent, job.read("deciban.dead-letters")

    sent, letters = asyncio.run(play())
    assert letters == bad_events + bad_labels
    for name, good, bad in (("event", good_events, bad_events), ("label", good_labels, bad_labels)):
        assert [one for one in good + bad if not committed(name).is_valid(one)] == bad
    score = committed("score")
    for records in sent:
        assert records and all(map(score.is_valid, records))
        assert {key for one in records for key in one} <= score.schema["properties"].keys()
    assert not score.is_valid(sent[0][0] | {"decision": "maybe"})


def test_an_event_schema_follows_the_detectors_paths():
    schema = Draft202012Validator(event_schema(Fields(amount="after.total")))
    assert schema.is_valid({"after": {"total": "1.50"}, "amount": [1]})
    assert not schema.is_valid({"after": {"total": [1]}})


def test_asyncapi_has_every_topic_of_the_settings_and_no_loose_reference():
    toml = "[detectors.a]\ntopics = ['x', 'y']\nemit_scores = true\n[detectors.b]\nshadow_of = 'a'"
    settings = settings_from(toml)
    document = asyncapi(settings)
    own = {topic for name in settings.detectors for topic in settings.own_topics(name)}
    assert document["channels"].keys() == own | {"x", "y"}
    references = [one["channel"] for one in document["operations"].values()]
    references += [m for one in document["channels"].values() for m in one["messages"].values()]
    for reference in references:
        assert reduce(dict.get, reference["$ref"].split("/")[1:], document)
