import asyncio
import json
import math
import time

import pytest
from click.testing import CliRunner

from pipeline import limits
from pipeline.commands.main import deciban
from pipeline.errors import BadInput
from pipeline.replica.opening import open_replica
from pipeline.replica.replica import Replica
from pipeline.rules import listing
from pipeline.settings.loading import load_settings
from state.memory_store import MemoryStore
from tests.pipeline.rules.scoring_rules import detector_with, names, rule, score

ENTITIES = "fields.entities = ['device', 'card']\n"


def listed(*changes, toml=ENTITIES):
    """A detector that has followed the changes that another replica made."""

    async def play():
        store, settings = MemoryStore(), detector_with(toml).settings
        writer, follower = (Replica("spam", settings, store) for _ in range(2))
        await writer.create()
        await follower.refresh()
        for onto, field, value, *seconds in changes:
            await listing.change(writer, field, [value], onto, *seconds or [math.inf])
        return await follower.refresh()

    return asyncio.run(play())


def decisions(detector, events):
    return [record.decision for record in score(detector, events)]


def test_a_blocked_user_or_entity_blocks_and_is_named_among_the_reasons():
    detector = listed(
        ("blocked", "user", "7"),
        ("blocked", "Device", "d1"),
        ("blocked", "card", "4111 1111 1111 1111"),
    )
    events = [{"user": 7}, {"device": "d1"}, {"card": 4111111111111111}, {"user": "d1"}]
    records = score(detector, events)
    assert [record.decision for record in records] == ["block", "block", "block", "allow"]
    assert "block list: user" in names(records[0])
    assert "block list: entity" in names(records[1])
    assert records[0].probability == pytest.approx(0.1)


def test_the_allow_list_overrules_rules_and_yields_to_the_block_list():
    toml = ENTITIES + rule("true", "decision = 'block'")
    detector = listed(("allowed", "user", "u"), ("blocked", "device", "d"), toml=toml)
    events = [{"user": "u"}, {"user": "u", "device": "d"}, {"user": "other"}]
    assert decisions(detector, events) == ["allow", "block", "block"]


def test_the_last_change_to_a_value_stands():
    block, allow, remove = ((onto, "user", "u") for onto in ("blocked", "allowed", None))
    assert listing.look_up(listed(block, allow), "user", "u").list == "allowed"
    assert listing.look_up(listed(allow, block), "user", "u").list == "blocked"
    assert decisions(listed(block, remove), [{"user": "u"}]) == ["allow"]


def test_a_blocked_host_is_found_however_it_is_written():
    hosts = ("https://Evil.example/path", "пример.рф", "zip")
    detector = listed(*[("blocked", "host", host) for host in hosts])
    mail = "From: a@b.example\nContent-Type: text/html\n\n<a href='http://x.evil.example'>Go</a>"
    blocked = [
        "see http://evil.example/win",
        "WWW.EVIL.EXAMPLE.",
        "https://bank.example@evil.example:8080",
        "请访问evil.example了解",
        "_ｅvil.exa\u200bmple_",
        "a.b.c.d.e.f.g.h.i.j.evil.example",
        "на ПРИМЕР.РФ!",
        "xn--e1afmkfd.xn--p1ai",
        "get.zip",
    ]
    spared = ["notevil.example", "not-evil.example", "evil.example.org", "evil. example", "zip."]
    events = [{"text": text} for text in blocked + spared] + [{"text": "", "email": mail}]
    expected = ["block"] * len(blocked) + ["allow"] * len(spared) + ["block"]
    assert decisions(detector, events) == expected


def test_an_allowed_host_spares_itself_and_nothing_that_mentions_it():
    changes = ("blocked", "host", "site.example"), ("allowed", "host", "docs.site.example")
    detector = listed(*changes, toml=rule("text like 'win%'", "decibans = 40"))
    texts = ["a.docs.site.example", "docs.site.example x.site.example", "win docs.site.example"]
    assert decisions(detector, [{"text": text} for text in texts]) == ["allow", "block", "block"]


def test_an_entry_expires_by_the_clock_and_then_leaves(monkeypatch):
    detector, now = listed(("blocked", "user", "u", 3600)), time.time()
    assert decisions(detector, [{"user": "u", "ts": "2999-01-01T00:00:00Z"}]) == ["block"]
    monkeypatch.setattr(time, "time", lambda: now + 3700)
    assert decisions(detector, [{"user": "u", "ts": now}]) == ["allow"]
    assert detector.notes.whole().registers["blocked"] == {}


def test_a_full_list_refuses_more(monkeypatch):
    monkeypatch.setattr(limits, "LIST_ENTRIES", 1)
    with pytest.raises(BadInput, match="1 entries at most"):
        listed(("blocked", "user", "a"), ("allowed", "user", "b"))


def test_the_commands_change_and_show_what_redis_holds(redis_url, prefix, tmp_path):
    (config := tmp_path / "deciban.toml").write_text("[detectors.spam]\nentity_capacity = 1024")
    env = {"DECIBAN_REDIS": redis_url, "DECIBAN_PREFIX": prefix, "DECIBAN_CONFIG": str(config)}

    async def create():
        async with open_replica(load_settings(env), "spam") as replica:
            await replica.create()

    def run(line, **options):
        result = CliRunner().invoke(deciban, line, env=env, catch_exceptions=False, **options)
        return result.stdout

    asyncio.run(create())
    assert run("list block user u7 --for 7d") == "spam: 1 blocked for 7d\n"
    run("list block host --file -", input="a.example\n\nb.example\n")
    run("forget u7")  # which also folds the log into a snapshot
    run("model reset --detector spam --yes")
    assert "u7 is blocked until 2" in run("list test user u7")
    assert run("list test host www.a.example") == "spam: a.example is blocked for good\n"
    sizes = json.loads(run("list show --json"))["detectors"]["spam"]
    assert sizes["blocked"] == {"entries": 3, "expiring": 1}
    assert run("list remove user u7 u8") == "spam: 1 removed\n"
    assert run("list test user u7") == "spam: on no list\n"
    with pytest.raises(BadInput, match="no event has had an entity 'usr'"):
        run("list block usr u7")
    with pytest.raises(BadInput, match="not a host"):
        run("list block host 'two words'")
