"""A quick form of the simulation, which drives the real detector."""

from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks.calibration import MESSAGES, costs, wave
from benchmarks.labelling import worlds
from benchmarks.labelling.habits import HABITS
from benchmarks.labelling.scorecard import measure
from pipeline.detector.detector import Detector
from pipeline.detector.replay import Replay
from scoring import ragged
from scoring.cases import log_odds
from scoring.days import DAY
from scoring.lessons import LESSON, REPORTED


@cache
def card(habit, corrected=True):
    world = worlds.message_world(0, 0.05, days=110, daily=1000, imported=4000)
    return measure([(0, world)], replace(MESSAGES, quality_days=20), HABITS[habit], corrected)


@pytest.mark.parametrize("habit", HABITS)
def test_probabilities_are_true_under_every_habit_of_labelling(habit):
    found = card(habit)
    assert found["mean probability"] == pytest.approx(1, abs=0.15)
    assert found["log loss"] <= 1.05 * card("import only")["log loss"]


@pytest.mark.parametrize("habit", ["every event", "alerts and audits", "those and misses"])
def test_alerts_claim_their_true_precision_where_some_are_reviewed(habit):
    found = card(habit)
    assert found["claimed precision"] == pytest.approx(found["true precision"], abs=0.03)


def test_reviews_of_a_rare_class_leave_the_model_no_worse_than_its_import():
    runs = [(seed, worlds.message_world(seed, 0.003, 70, 4000, 4000)) for seed in (20, 21, 22)]
    imported, reviewed = (
        measure(runs, MESSAGES, HABITS[habit], corrected=True)
        for habit in ("import only", "alerts and audits")
    )
    assert reviewed["log loss"] <= 1.03 * imported["log loss"]
    assert reviewed["mean probability"] == pytest.approx(1, abs=0.15)


def test_without_the_corrections_they_are_not():
    assert card("import only", corrected=False)["mean probability"] > 2


def test_metrics_are_shown_only_where_labels_support_them():
    assert card("those and misses")["precision error"] < 0.02
    assert card("those and misses")["recall error"] < 0.1
    for habit in ("import only", "spam reports only", "chargebacks"):
        assert card(habit)["precision shown"] == card(habit)["recall shown"] == 0


def test_a_tenfold_wave_is_followed_with_no_new_label():
    assert wave(0, before=0.02, labelled=4000) == pytest.approx(1, abs=0.25)


def test_decisions_by_amount_cost_less_than_any_fixed_threshold():
    random = np.random.default_rng(0)
    days = []
    for day in range(30):
        events, truth = worlds.messages(random, 2000, 0.1, worlds.START + day * DAY)
        days.append(worlds.Day(replace(events, amounts=random.lognormal(3, 1.5, 2000)), truth))
    found = costs(days, false_alarm_cost=20, since=worlds.START + 15 * DAY)
    assert found["by_amount"] < found["best_fixed_threshold"] < found["doing_nothing"]


def test_reports_alone_still_teach_a_new_campaign():
    random = np.random.default_rng(0)
    detector = Detector("spam", MESSAGES, key=1)
    Replay(detector, training=True).step(
        worlds.rows_of(*worlds.messages(random, 2000, 0.5, worlds.START))
    )

    def report(events):
        cases = detector.score(events).cases
        lessons = np.zeros(len(events), LESSON)
        lessons["case"], lessons["label"], lessons["channel"] = range(len(events)), 1, REPORTED
        detector.learn(cases, lessons)
        return np.median(log_odds(cases.facts))

    def campaign(day):
        events, _ = worlds.messages(random, 10, 0, worlds.START + day * DAY)
        texts = [f"claim {random.integers(999)} golden llama vouchers today" for _ in range(10)]
        return replace(events, texts=ragged.from_strings(texts))

    report(worlds.messages(random, 500, 1, worlds.START + DAY).events)
    before, after = report(campaign(2)), report(campaign(3))
    assert after > max(before + 2, 4)
