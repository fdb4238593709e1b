import math

import pytest

from pipeline.errors import BadInput
from pipeline.settings.loading import load_settings, settings_from


def test_the_defaults_are_those_of_the_manual():
    settings = load_settings({})
    environment = settings.environment
    assert (environment.kafka, environment.redis) == ("localhost:9092", "redis://localhost:6379/0")
    assert (environment.http, environment.prefix) == ("127.0.0.1:8642", "deciban")
    assert settings.topics("fraud") == (
        ("deciban.transactions",),
        "deciban.labels.fraud",
        "deciban.alerts.fraud",
        "deciban.audit.fraud",
        "deciban.scores",
        "deciban.dead-letters",
    )
    assert [one.base_rate for one in settings.detectors.values()] == [0.1, 0.005]


def test_a_table_changes_only_the_keys_that_it_names():
    policy = (
        settings_from('[detectors.fraud]\nassume_legit_after = "120d"').detector("fraud").policy()
    )
    assert (policy.base_rate, policy.assume_legit_after) == (0.005, 120 * 86400)
    assert policy.review_cost == math.inf


def test_an_input_topic_that_the_user_names_is_never_ours_to_create():
    settings = settings_from('[detectors.spam]\ntopics = ["chat"]\nlabels_topic = "verdicts"')
    assert not {"chat", "verdicts", "deciban.messages"} & settings.own_topics("spam").keys()


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        (
            "[detectors.spam]\nbase_rat = 0.2",
            r"`base_rat`.*detectors.spam.*did you mean `base_rate`",
        ),
        ("[detector.spam]\nbase_rate = 0.2", r"did you mean `detectors`"),
        ("base_rate = 0.2", r"belongs in another table"),
        ("[detectors.spam]\nbase_rate = 1.5", r"< 1.0 - at `detectors.spam.base_rate`"),
        ("[detectors.spam]\nmiss_cost = nan", r"miss_cost"),
        ('[detectors.spam]\nlabel_wait = "soon"', r"a length of time"),
        ("[detectors.spam]\nmiss_cost = 0", r"a miss must cost something"),
        ('[detectors.trial]\nshadow_of = "nobody"', r"must name a live detector"),
        ("[detectors.spam", r"line 1|end of document"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(toml, message):
    with pytest.raises(BadInput, match=message):
        settings_from(toml)


def test_a_secret_may_come_from_a_file_and_is_never_shown(tmp_path):
    (tmp_path / "secret").write_text("hunter2\n")
    settings = load_settings({"DECIBAN_REDIS_PASSWORD_FILE": str(tmp_path / "secret")})
    assert settings.environment.redis_password == "hunter2"
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize("name", ["DECIBAN_HTTP", "DECIBAN_PREFIX", "DECIBAN_CONFIG"])
def test_a_wrong_variable_is_named(name):
    with pytest.raises(BadInput, match=name):
        load_settings({name: "not right"})
