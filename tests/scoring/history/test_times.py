import numpy as np
import pytest

from tests.scoring.history.scorer import DAY, HOUR, Scorer

YEAR = 365 * DAY


def steady(count, user="u"):
    return [{"time": 600.0 * n, "user": user, "amount": 20} for n in range(count)]


@pytest.mark.parametrize("error", [-50 * YEAR, -3 * DAY, 3 * DAY, 7000 * YEAR])
@pytest.mark.parametrize("place", [0, 1, 3, 20, 25], ids=lambda place: f"event {place}")
@pytest.mark.parametrize("others", [0, 20], ids=["new stream", "new user"])
def test_one_misdated_event_and_its_label_damage_no_history(error, place, others):
    readings = []
    for shift in (0, error):
        scorer, events = Scorer(), steady(40)
        events[place]["time"] += shift
        scorer.score([{**event, "time": event["time"] - 4 * HOUR} for event in steady(others, "x")])
        scorer.teach(scorer.score(events), np.arange(40) % 2)
        cases = scorer.score(steady(41)[-1:])
        names = ["events_1h", "events_1d", "events_30d", "seconds_since_last", "posterior"]
        readings.append([scorer.column(cases, f"user_{name}")[0] for name in names])
    assert readings[1] == pytest.approx(readings[0], rel=0.08)


def test_an_entity_dated_ahead_by_many_events_recovers():
    scorer = Scorer()
    scorer.score([{**event, "time": event["time"] + 70 * YEAR} for event in steady(10)])
    cases = scorer.score(steady(200))
    assert scorer.column(cases, "user_events_1h")[-1] == 8
    assert scorer.column(cases, "user_seconds_since_last")[-1] == pytest.approx(600, rel=0.05)


def test_the_order_of_events_changes_no_count():
    events, standings = steady(30), []
    for order in (range(30), np.random.default_rng(0).permutation(30)):
        scorer = Scorer()
        scorer.score([events[row] for row in order])
        standings.append(scorer.standing("u", 6 * HOUR))
    assert standings[1].events_today == pytest.approx(standings[0].events_today, rel=0.01)
    assert standings[1].events_this_hour == pytest.approx(standings[0].events_this_hour, rel=0.01)


def test_an_event_after_a_quiet_spell_sees_that_time_has_passed():
    scorer = Scorer()
    cases = scorer.score([*steady(30), {"time": 10 * DAY, "user": "u", "amount": 20}])
    assert scorer.column(cases, "user_events_1d")[-1] == 0
    assert scorer.column(cases, "user_age_days")[-1] == pytest.approx(10, rel=0.03)


def test_training_on_old_history_leaves_todays_activity_alone():
    scorer = Scorer()
    scorer.score(steady(30))
    before = scorer.standing("u", 5 * HOUR).events_today
    scorer.train([{**event, "time": event["time"] - YEAR} for event in steady(30)])
    assert scorer.standing("u", 5 * HOUR).events_today == pytest.approx(before, abs=2.1)


def test_events_that_all_bear_one_time_are_still_counted():
    scorer = Scorer()
    cases = scorer.score([{"time": 0, "user": "u", "amount": 20}] * 9)
    assert scorer.column(cases, "user_events_1h").tolist() == list(range(9))
