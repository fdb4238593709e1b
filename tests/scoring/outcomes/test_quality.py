import numpy as np
import pytest

from scoring.cases import BLOCK, REVIEW
from scoring.lessons import ASSUMED, REPORTED
from scoring.outcomes.quality import quality
from scoring.outcomes.traffic import PERIODS
from tests.scoring.ideal import Stream, alerted, asked


def true_figures(cases, bad):
    alerts = alerted(cases)
    return {
        "precision": bad[alerts].mean(),
        "recall": alerts[bad].mean(),
        "false_alarm_rate": alerts[~bad].mean(),
        "negative_predictive_value": 1 - bad[~alerts].mean(),
        "false_alarms_per_catch": (alerts & ~bad).sum() / (alerts & bad).sum(),
    }


def assert_near(estimate, truth):
    """Within about three standard deviations."""
    assert abs(estimate.value - truth) <= estimate.high - estimate.low


def test_with_no_label_only_the_expected_precision_is_known():
    stream = Stream()
    assert quality(stream.model).expected_precision is None
    cases, bad = stream.decide(20_000, 0.05, days=0.5)
    found = quality(stream.model)
    assert found.expected_precision == pytest.approx(bad[alerted(cases)].mean(), abs=0.02)
    known = {name for name, value in found._asdict().items() if value is not None}
    assert known == {"base_rate", "expected_precision", "support"}


def test_with_every_event_labelled_the_figures_are_exact():
    stream = Stream(miss_cost_share=1.0, review_cost=2.0)
    amounts = stream.random.lognormal(2, 1, 3000)
    cases, bad = stream.decide(3000, 0.1, separation=2.5, amounts=amounts)
    stream.label(cases, bad, stream.some(cases, 1))
    found = quality(stream.model)
    for name, truth in true_figures(cases, bad).items():
        assert getattr(found, name) == pytest.approx((truth,) * 3), name
    decisions, losses = cases.facts["decision"], (1 + amounts) * bad
    spent = 9 * (~bad & (decisions == BLOCK)).sum() + 2 * (decisions == REVIEW).sum()
    saved = (losses[alerted(cases)].sum() - spent) / losses.sum()
    assert found.cost_saved.value == pytest.approx(saved)
    assert found.calibration.value == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("error", [0.0, -4.0])
def test_labels_on_some_events_give_every_figure_even_under_a_wrong_model(error):
    stream = Stream()
    cases, bad = stream.draw(5000, 0.15, separation=3)
    cases.facts["evidence"] += error
    stream.decide_drawn(cases)
    stream.label(cases, bad, np.arange(5000) < 1500)
    found = quality(stream.model)
    for name, truth in true_figures(cases, bad).items():
        assert_near(getattr(found, name), truth)
    assert found.recall.high - found.recall.low < 0.12


def test_intervals_cover_the_truth_nine_times_in_ten_under_reviews_and_reports():
    covered, naive_recalls = [], []
    for seed in range(60):
        stream = Stream(seed, false_alarm_cost=1.0, audit_rate=0.05)
        cases, bad = stream.decide(10_000, 0.1, days=5, separation=2.5)
        reviewed = asked(cases) & stream.some(cases, 2 / 3)
        reported = bad & ~alerted(cases) & ~reviewed & stream.some(cases, 0.1)
        stream.label(cases, bad, reviewed)
        stream.label(cases, bad, reported, source=2)
        found, truth = quality(stream.model), true_figures(cases, bad)
        for name in ("precision", "recall"):
            covered.append(getattr(found, name).low <= truth[name] <= getattr(found, name).high)
        naive_recalls.append(alerted(cases)[bad & reviewed].mean() - truth["recall"])
    assert 0.83 <= np.mean(covered) <= 0.96
    assert np.mean(naive_recalls) > 0.3


def test_reviewers_who_take_the_likeliest_alerts_first_do_not_flatter_precision():
    stream = Stream(false_alarm_cost=0.2)
    cases, bad = stream.decide(50_000, 0.05, separation=3)
    chosen = alerted(cases) & stream.some(cases, np.where(cases.facts["evidence"] > 5.2, 1, 0.2))
    stream.label(cases, bad, chosen)
    found, truth = quality(stream.model), true_figures(cases, bad)
    assert bad[chosen].mean() > truth["precision"] + 0.15
    assert found.precision.value == pytest.approx(truth["precision"], abs=0.04)
    assert found.false_alarm_rate.value == pytest.approx(truth["false_alarm_rate"], rel=0.15)
    assert found.recall is None


@pytest.mark.parametrize("side", [True, False])
def test_labels_of_one_class_measure_nothing(side):
    stream = Stream(false_alarm_cost=1.0)
    cases, bad = stream.decide(20_000, 0.05, separation=3)
    chosen = bad & stream.some(cases, 0.7) if side else ~bad & alerted(cases)
    stream.label(cases, bad, chosen)
    found = quality(stream.model)
    assert (found.precision, found.recall, found.false_alarm_rate) == (None, None, None)
    assert found.support.one_sided_labels == chosen.sum()


def test_complaints_in_both_directions_measure_nothing():
    stream = Stream(false_alarm_cost=1.0)
    cases, bad = stream.decide(20_000, 0.05, separation=3)
    stream.label(cases, bad, bad != alerted(cases), channel=REPORTED)
    assert quality(stream.model).precision is None


def test_misses_volunteered_by_the_reviewers_own_source_do_not_count_as_a_sample():
    stream = Stream(false_alarm_cost=1.0, audit_rate=0.03, audits_per_day=1000.0)
    cases, bad = stream.decide(60_000, 0.05, days=3, separation=3)
    stream.label(cases, bad, asked(cases) | bad)
    assert_near(quality(stream.model).recall, true_figures(cases, bad)["recall"])


def test_matured_silence_counts_the_misses_and_says_nothing_of_blocked_payments():
    stream = Stream(assume_legit_after=1.0)
    old, bad = stream.decide(35_000, 0.02, days=7)
    newest_matured, _ = stream.decide(5000, 0.02)
    stream.decide(100_000, 0.02, days=20)
    stream.label(old, bad, bad & ~alerted(old), source=2)
    assert quality(stream.model).negative_predictive_value is None
    for cases in (old, newest_matured):
        audited = (cases.facts["audited"] > 0) & (~bad if cases is old else True)
        stream.label(cases, np.zeros(len(audited)), audited, channel=ASSUMED)
    found = quality(stream.model)
    truth = true_figures(old, bad)["negative_predictive_value"]
    assert found.negative_predictive_value.value == pytest.approx(truth, abs=5e-4)
    assert (found.precision, found.recall) == (None, None)


def test_the_window_slides_past_old_mistakes():
    stream = Stream(quality_days=2)
    cases, bad = stream.decide(4000, 0.2, days=2)
    stream.label(cases, bad & stream.some(cases, 0.5), stream.some(cases, 1))
    assert quality(stream.model).precision.value < 0.6
    cases, bad = stream.decide(6000, 0.2, days=3)
    stream.label(cases, bad, stream.some(cases, 1))
    assert quality(stream.model).precision.value > 0.95


def test_a_label_from_before_the_ring_turned_counts_in_no_window():
    stream = Stream()
    old, old_bad = stream.decide(1100, 0.2)
    stream.label(old, ~old_bad, np.arange(1100) < 500)
    stream.decide(1100 * (PERIODS - 1), 0.2, days=PERIODS - 1)
    cases, bad = stream.decide(3300, 0.2, days=3)
    stream.label(cases, bad, stream.some(cases, 1))
    before = quality(stream.model).precision
    stream.label(old, ~old_bad, np.arange(1100) >= 500)
    assert quality(stream.model).precision == before
    assert before.value > 0.95


def test_after_a_rollback_labels_on_events_it_never_counted_move_no_figure():
    restored, abandoned = Stream(), Stream()
    abandoned.decide(10_000, 0.02, days=5)
    cases, bad = abandoned.decide(10_000, 0.02)
    restored.label(cases, bad, asked(cases))
    found = quality(restored.model)
    assert (found.precision, found.recall) == (None, None)
    assert found.base_rate == pytest.approx(0.1)


def test_a_retraction_takes_its_labels_out_of_the_figures():
    stream = Stream()
    cases, bad = stream.decide(4000, 0.2)
    first = np.arange(4000) < 2000
    stream.label(cases, bad, first)
    before = quality(stream.model)
    wrong = stream.label(cases, ~bad, ~first)
    assert quality(stream.model).precision.value < 0.6
    stream.retract(*wrong)
    assert quality(stream.model).precision == pytest.approx(before.precision)
    assert quality(stream.model).base_rate == pytest.approx(before.base_rate)


def test_drift_is_quiet_on_a_steady_stream_and_loud_after_a_change():
    stream = Stream()
    stream.decide(30_000, 0.02, days=6)
    assert quality(stream.model).drift < 0.02
    stream.decide(7500, 0.3, days=1.5)
    assert quality(stream.model).drift > 0.25
