import numpy as np
import pytest

from pipeline.advice import advice, on_an_import
from scoring.lessons import REPORTED
from scoring.outcomes.quality import quality
from scoring.policy import Policy
from tests.scoring.ideal import Stream, alerted


def said(stream):
    return "\n".join(advice(quality(stream.model), stream.model.policy))


def test_a_team_with_no_labels_is_told_how_to_start():
    assert "deciban train" in said(Stream())
    assert "audit topic" in said(Stream())
    assert "raise audit_rate" in said(Stream(audit_rate=0.0))


def test_a_well_labelled_stream_needs_no_advice():
    stream = Stream()
    cases, bad = stream.decide(3000, 0.1)
    stream.label(cases, bad, stream.some(cases, 1))
    assert said(stream) == ""


def test_reports_alone_are_said_to_measure_nothing():
    stream = Stream()
    cases, bad = stream.decide(3000, 0.1)
    stream.label(cases, bad, bad, channel=REPORTED)
    for words in ("Every label so far says bad", "cannot measure", "Precision is unknown"):
        assert words in said(stream)


@pytest.mark.parametrize(
    ("policy", "remedy"),
    [
        ({}, "label the events on the audit topic"),
        ({"audit_rate": 0.0}, "no allowed event is sampled"),
        ({"assume_legit_after": 120 * 86400.0}, "the 120 days of assume_legit_after"),
    ],
)
def test_labels_on_alerts_alone_get_the_remedy_for_recall_that_fits(policy, remedy):
    stream = Stream(**policy)
    cases, bad = stream.decide(3000, 0.1)
    stream.label(cases, bad, alerted(cases))
    assert remedy in said(stream)
    assert "Precision is unknown" not in said(stream)


def test_an_overconfident_model_is_called_out():
    stream = Stream(max_false_alarm_rate=0.002)
    cases, bad = stream.decide(5000, 0.2)
    stream.label(cases, bad & (np.arange(5000) % 2 == 0), stream.some(cases, 1))
    for words in ("times the true rate", "Alerts claim a precision", "above max_false_alarm_rate"):
        assert words in said(stream)


def test_a_wave_is_reported_before_its_labels():
    stream = Stream(base_rate=0.02)
    for count, rate, days in ((20_000, 0.02, 4), (7500, 0.3, 1.5)):
        stream.follow(stream.draw(count, rate, days)[0])
    assert "No label confirms that yet" in said(stream)


def test_an_import_far_from_the_base_rate_is_told_whether_its_share_is_believed():
    default, given = Policy(base_rate=0.005), Policy(base_rate=0.005, base_rate_from_imports=False)
    assert "expected to be like that" in on_an_import(900, 100, default)
    assert "set base_rate = 0.1." in on_an_import(900, 100, given)
    assert "set base_rate = 0.5." in on_an_import(500, 500, default)
    assert on_an_import(9900, 100, default) is None
