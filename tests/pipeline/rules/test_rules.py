import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.commands.main import deciban
from pipeline.detector.records import encode
from pipeline.errors import BadInput
from pipeline.settings.loading import settings_from
from tests.pipeline.rules.scoring_rules import detector_with, names, rule, score

# A condition, events for which it holds, and events for which it does not.
CONDITIONS = [
    ("n > 5", [{"n": 6}, {"n": 5.5}, {"n": "+7.25"}], [{"n": 5}, {"n": "six"}, {"n": [9]}, {}]),
    ("not n > 5", [{"n": 1}], [{"n": None}, {"n": "x"}, {"n": {"a": 1}}, {"n": True}]),
    ("n = '7'", [{"n": 7}, {"n": "7"}, {"n": 7.0}], [{"n": 8}]),
    ("n in (-1, 2)", [{"n": -1}, {"n": "2"}], [{"n": 1}, {}]),
    ("c not in ('GB', 'IE')", [{"c": "FR"}], [{"c": "GB"}, {"c": ""}, {}]),
    ("a.b.c.d.e between 1 and 2", [{"a": {"b": {"c": {"d": {"e": 2}}}}}], [{"a": 1}, {"a": None}]),
    ("bill <> ship", [{"bill": "GB", "ship": "FR"}], [{"bill": "GB", "ship": "GB"}, {"bill": 1}]),
    ("new and not old", [{"new": True, "old": "False"}], [{"new": True}, {"new": "maybe"}]),
    ("ok is not true", [{"ok": False}, {}], [{"ok": 1}]),
    ("box is null", [{}, {"box": None}], [{"box": {"a": 1}}, {"box": 0.5}, {"box": []}]),
    ("a / b > 1 or a % 100 = 0", [{"a": 3, "b": 2}, {"a": 200}], [{"a": 3, "b": 0}]),
    ("coalesce(n, 0) + abs(-1) < 2", [{}, {"n": 0}], [{"n": 1}]),
    ("text ilike '%ПРИЗ%'", [{"text": "ваш\nприз"}], [{"text": "prize"}]),
    ("text not like 'a_c'", [{"text": "abcd"}], [{"text": "abc"}]),
    (r"regexp_like(lower(text), '^\d{3}x')", [{"text": "123X"}], [{"text": "12x"}]),
    ("length(text) = 2 and ends_with(user, '7')", [{"user": 17}], [{"user": 71}, {}]),
    ("contains(tags, '\"vip\"')", [{"tags": ["a", "vip"]}], [{"tags": ["vips"]}]),
    ("amount >= 5 and currency = 'EUR'", [{"amount": "5", "currency": "eur"}], [{"amount": 5}]),
    ("hour = 3", [{"ts": "2027-01-02T05:30:00+02:00"}], [{"ts": "2027-01-02T05:30:00Z"}]),
    ('"hour" = 3 and "x-y".z = 1', [{"hour": 3, "x-y": {"z": 1}}], [{"hour": 3}]),
    ("probability between 0.05 and 0.2 and true", [{}], []),
    ("1 = 2", [], [{}]),
]


def hits(detector, events):
    return ['rule "it"' in names(record) for record in score(detector, events)]


@pytest.mark.parametrize(("when", "yes", "no"), CONDITIONS)
def test_a_condition_holds_as_in_sql_whatever_the_batch(when, yes, no):
    expected = [True] * len(yes) + [False] * len(no)
    assert hits(detector_with(rule(when)), yes + no) == expected
    assert [hits(detector_with(rule(when)), [event])[0] for event in yes + no] == expected


ODD = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5)
    | st.text("0123456789+-.eE", max_size=6)
    | st.just("9" * 400),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("b"), inner),
    max_leaves=3,
)
EVERY_RULE = "".join(rule(when, name=str(n)) for n, (when, _, _) in enumerate(CONDITIONS))


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.dictionaries(st.sampled_from(["n", "a", "b", "c", "new"]), ODD), max_size=12))
def test_no_value_stops_a_batch_or_changes_its_neighbours(events):
    together, alone = detector_with(EVERY_RULE), detector_with(EVERY_RULE)
    records = score(together, events)
    assert len(records) == len(events)
    assert records == [score(alone, [event])[0] for event in events]


def test_history_counts_the_earlier_events_of_the_same_batch():
    detector = detector_with(rule("history.user_events_1h >= 3"))
    events = [{"user": "busy"}] * 5 + [{"user": "new"}, {}]
    assert hits(detector, events) == [False, False, False, True, True, False, False]


def test_rules_are_terms_of_the_sum():
    rules = rule("n > 1", "decibans = 25", "big") + rule("n > 0", "decibans = -3.5", "any")
    (plain,), (ruled,) = (score(detector_with(toml), [{"n": 2}]) for toml in ("", rules))
    terms = {reason.name: reason.decibans for reason in ruled.reasons}
    assert (terms['rule "big"'], terms['rule "any"']) == (25, -3.5)
    assert ruled.decibans == pytest.approx(plain.decibans + 21.5, abs=1e-3)
    assert sum(terms.values()) == pytest.approx(ruled.decibans, abs=1e-3)
    assert (plain.decision, ruled.decision) == ("allow", "block")


def test_the_first_forced_decision_stands_and_leaves_the_probability_alone():
    rules = rule("n > 1", "decision = 'review'", "a") + rule("n > 0", "decision = 'block'", "b")
    events = [{"n": 2}, {"n": 1}, {"n": 0}]
    records, plain = score(detector_with(rules), events), score(detector_with(), events)
    assert [record.decision for record in records] == ["review", "block", "allow"]
    assert 'rule "b": block' in names(records[1])
    assert [one.probability for one in records] == [one.probability for one in plain]


def test_a_field_that_only_a_rule_reads_stays_out_of_the_record():
    toml = "fields.keep = ['order']\n" + rule("home.street like '%Elm%'", "decision = 'block'")
    (record,) = score(detector_with(toml), [{"order": 5, "home": {"street": "2 Elm Road"}}])
    assert (record.decision, record.fields) == ("block", {"order": 5})
    assert b"Elm" not in encode(record)


def test_a_rejected_record_does_not_shift_its_neighbours_values():
    assert hits(detector_with(rule("n = 1")), [{"n": 1, "text": 5}, {"n": 2}, {"n": 1}]) == [0, 1]


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("amount >", "not SQL"),
        ("", "not SQL"),
        ("text = 'open", "not SQL"),
        ("amount > avg(amount)", "cannot be used"),
        ("lag(amount) over () > 1", "cannot be used"),
        ("user in (select 1)", "cannot be used"),
        ("read_text('notes.txt') = 'x'", "cannot be used"),
        ("a; b", "cannot be used"),
        ("regexp_like(text, 'a', 'i')", "cannot be used"),
        ("n = null", "IS NULL"),
        ("amount like '1%'", "is a number, where text"),
        ("user = 7", "is a number, where text"),
        ("amount + 1", "true or false is needed"),
        ("n in (1, 'a')", "list of constants"),
        ("text like user", "single quotes"),
        ("regexp_like(text, '(')", "regular expression"),
        ("history.user_events_2h > 1", "_events_1h"),
        ("user_events_1h > 1", "write history.user_events_1h"),
        ("card.cvv = '000'", "secret"),
        ("label = 'spam'", "answer"),
        (" or ".join(["n = 1"] * 2000), "too long"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_condition_is_refused_by_the_name_of_its_rule(when, cause):
    with pytest.raises(BadInput, match=f"rule 'mine': .*{cause}"):
        detector_with(rule(when, name="mine"))


@pytest.mark.parametrize(
    "toml",
    [
        rule("true", ""),
        rule("true", "decibans = 1\ndecision = 'block'"),
        rule("true", "decibans = nan"),
        rule("true") * 2,
    ],
)
def test_a_rule_needs_one_effect_and_a_name_of_its_own(toml):
    with pytest.raises(BadInput, match="'it'"):
        detector_with(toml)


@pytest.mark.parametrize("page", ["rules.md", "shadow.md"])
def test_the_settings_in_the_manual_are_accepted(page):
    text = (Path(__file__).parents[3] / "docs" / page).read_text()
    for toml in re.findall(r"```toml\n(.*?)```", text, re.S):
        detectors = settings_from(toml).detectors.values()
        assert any(one.rules or one.shadow_of for one in detectors)


def test_without_rules_their_libraries_are_not_imported():
    code = (
        "import sys; from tests.pipeline.rules.scoring_rules import *;"
        "score(detector_with(), [{}]); print({'sqlglot', 'pyarrow'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_backtest_reports_the_hits_and_precision_of_each_rule(tmp_path, form):
    rows = [
        {"ts": 1.7e9 - n, "text": f"note {n}", "links": n % 5, "label": int(n % 10 == 4)}
        for n in range(200)
    ]
    lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
    file, config = tmp_path / f"events.{form}", tmp_path / "deciban.toml"
    file.write_text("\n".join(lines if form == "csv" else map(json.dumps, rows)))
    config.write_text(rule("links > 3", name="links") + rule("links > 9", name="never"))
    call = ["backtest", str(file), "--json"]
    result = CliRunner().invoke(deciban, call, env={"DECIBAN_CONFIG": str(config)})
    found = {one["name"]: (one["hits"], one["bad"]) for one in json.loads(result.stdout)["rules"]}
    assert found == {'rule "links"': (40, 20), 'rule "never"': (0, 0)}
