import numpy as np
import pytest
from scipy.special import expit

from pipeline.settings.loading import settings_from
from scoring.cases import IMPORTED
from scoring.lessons import ASSUMED, COMPLETE, REPORTED, TRAINED
from scoring.prior.base_rate import labelled_prior
from tests.scoring.ideal import Stream, alerted, asked


def after(stream, count, rate, **options):
    stream.follow(stream.draw(count, rate, **options)[0])
    return stream.base_rate


@pytest.mark.parametrize("rate", [0.002, 0.02, 0.2])
def test_the_mix_of_scores_corrects_a_wrong_belief(rate):
    stream = Stream(base_rate=0.06)
    assert stream.base_rate == pytest.approx(0.06)
    assert after(stream, 100_000, rate) == pytest.approx(rate, rel=0.25)


@pytest.mark.parametrize(("before", "during"), [(0.002, 0.02), (0.02, 0.2), (0.2, 0.02)])
@pytest.mark.parametrize("seed", range(3))
def test_a_tenfold_wave_is_followed_within_twenty_thousand_events(before, during, seed):
    stream = Stream(seed, base_rate=before)
    after(stream, 100_000, before)
    assert after(stream, 20_000, during) == pytest.approx(during, rel=0.25)


def test_without_tracking_the_base_rate_is_exactly_the_configured_one():
    stream = Stream(base_rate=0.013, track_base_rate=False)
    cases, bad = stream.decide(2000, 0.3)
    stream.label(cases, bad, stream.some(cases, 1))
    assert after(stream, 20_000, 0.3) == 0.013


@pytest.mark.parametrize(("error", "doubt"), [(0.0, 0.3), (1.0, 1.5), (-1.0, 1.5), (0.2, 0.3)])
def test_a_weak_model_with_a_bias_does_not_run_the_base_rate_away(error, doubt):
    stream = Stream(base_rate=0.02)
    cases, _ = stream.draw(100_000, 0.02, separation=0.3)
    cases.facts["evidence"] += error
    cases.facts["doubt"] = doubt
    stream.follow(cases)
    assert stream.base_rate == pytest.approx(0.02, rel=0.01)


def test_a_model_that_leans_on_every_ordinary_event_is_not_taken_for_a_flood():
    stream = Stream(base_rate=0.01)
    cases, bad = stream.draw(50_000, 0.01)
    cases.facts["evidence"] = np.where(bad & stream.some(cases, 0.4), 6.0, 0.8)
    stream.follow(cases)
    assert stream.base_rate == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize(
    ("share", "settings", "expected"),
    [
        (0.1, "", 0.1),
        (0.5, "", 0.005),
        (0.1, "base_rate = 0.005", 0.005),
        (0.1, "track_base_rate = false", 0.005),
    ],
)
def test_an_import_that_could_be_typical_replaces_only_a_default_belief(share, settings, expected):
    policy = settings_from(f"[detectors.fraud]\n{settings}").detectors["fraud"].policy()
    stream = Stream(**policy._asdict())
    cases, _ = stream.draw(2000, share)
    cases.facts["origin"] = IMPORTED
    stream.label(cases, np.arange(2000) < 2000 * share, stream.some(cases, 1), channel=TRAINED)
    assert stream.base_rate == pytest.approx(0.005)
    assert after(stream, 1000, 0.1, separation=0.1) == pytest.approx(expected)


def test_scores_overrule_an_import_that_was_not_typical():
    stream = Stream(base_rate=0.005)
    cases, bad = stream.draw(2000, 0.2)
    cases.facts["origin"] = IMPORTED
    stream.label(cases, bad, stream.some(cases, 1), channel=TRAINED)
    assert after(stream, 20_000, 0.01) == pytest.approx(0.01, rel=0.25)


def test_the_estimate_does_not_depend_on_the_priors_that_it_gave():
    rates = []
    for prior in (-9.0, 3.0):
        stream = Stream()
        cases, _ = stream.draw(50_000, 0.01)
        cases.facts["prior"] = prior
        stream.follow(cases)
        rates.append(stream.base_rate)
    assert rates[0] == pytest.approx(rates[1], rel=0.02)


def test_neither_a_flood_nor_a_lull_moves_the_base_rate_without_bound():
    assert after(Stream(), 20_000, 0.9999) == pytest.approx(0.8)
    assert after(Stream(), 100_000, 1e-9) == pytest.approx(1 / 901)


def test_a_balanced_import_leaves_the_base_rate_and_is_learnt_at_even_odds():
    stream = Stream(base_rate=0.01)
    cases, bad = stream.draw(2000, 0.5)
    cases.facts["origin"] = IMPORTED
    stream.follow(cases)
    stream.label(cases, bad, stream.some(cases, 1), channel=TRAINED)
    assert stream.base_rate == pytest.approx(0.01)
    (share,) = [row for row in stream.model.learnt.labels.sources if row["key"]]
    assert share["bad"][-1] / share["labels"][-1] == pytest.approx(0.5, abs=0.05)


def test_a_backtests_base_rate_follows_its_labels_from_the_first_few():
    stream = Stream(base_rate=0.005)
    cases, _ = stream.draw(20, 0.5)
    stream.label(cases, np.arange(20) % 2, stream.some(cases, 1), channel=COMPLETE)
    assert 0.35 < stream.base_rate < 0.5


def test_alerts_and_audits_give_the_base_rate_of_all_events():
    stream = Stream(false_alarm_cost=1.0)
    cases, bad = stream.decide(100_000, 0.02, days=5)
    _, lessons = stream.label(cases, bad, asked(cases) & stream.some(cases, 2 / 3))
    assert lessons["label"].mean() > 0.5
    assert lessons["fair"].all()
    assert (lessons["weight"] == 1).all()
    learnt, live, _, policy, _ = stream.model
    by_labels = expit(labelled_prior(learnt.labels, live.scores, policy))
    assert by_labels == pytest.approx(0.02, rel=0.15)


@pytest.mark.parametrize("channel", [0, REPORTED])
def test_labels_on_bad_events_alone_leave_the_base_rate(channel):
    stream = Stream(base_rate=0.02)
    cases, bad = stream.decide(20_000, 0.02)
    _, lessons = stream.label(cases, bad, bad & stream.some(cases, 0.8), channel=channel)
    assert not lessons["fair"].any()
    assert stream.base_rate == pytest.approx(0.02)


def test_where_every_event_is_labelled_all_labels_weigh_the_same():
    stream = Stream()
    cases, bad = stream.decide(3000, 0.3)
    _, lessons = stream.label(cases, bad, stream.some(cases, 1))
    assert set(lessons[["fair", "weight"]].tolist()) == {(1, 1.0)}
    assert stream.base_rate == pytest.approx(bad.mean(), rel=0.01)


def test_labels_on_alerts_alone_leave_the_base_rate():
    stream = Stream(base_rate=0.02)
    cases, bad = stream.decide(20_000, 0.02)
    stream.label(cases, bad, alerted(cases))
    assert stream.base_rate == pytest.approx(0.02)


def test_chargebacks_and_assumed_labels_are_learnt_as_a_case_control_sample():
    stream = Stream(base_rate=0.02, assume_legit_after=1.0)
    cases, bad = stream.decide(50_000, 0.02, days=10)
    missed = bad & ~alerted(cases)
    charged, complaints = stream.label(cases, bad, missed, source=2)
    assert not complaints["fair"].any()
    stream.retract(charged, complaints)
    _, matured = stream.label(cases, bad, missed | (cases.facts["audited"] > 0), channel=ASSUMED)
    assert matured["fair"].all()
    assert np.exp(matured["prior"]) == pytest.approx(0.02 / 0.01, rel=0.35)
