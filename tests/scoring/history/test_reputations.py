import numpy as np
import pytest

from scoring import cases as case_columns
from scoring.history.bins import ERA
from scoring.history.model import unseen_share
from tests.scoring.history.scorer import DAY, Scorer, payments


def daily(count):
    return [{"time": day * DAY, "user": "u", "amount": 9} for day in range(count)]


def test_the_posterior_is_a_beta_binomial_whose_labels_halve_in_thirty_days():
    scorer = Scorer()
    scorer.teach(scorer.score([{"time": 0, "user": "u", "amount": 9}] * 4), [1, 1, 1, 0])
    assert scorer.standing("u", 0).posterior == pytest.approx(3.01 / 5)
    assert scorer.standing("u", 30 * DAY).posterior == pytest.approx(1.51 / 3, rel=1e-3)
    later = scorer.score([{"time": 30 * DAY, "user": "u", "amount": 9}])
    assert scorer.column(later, "user_posterior")[0] == pytest.approx(1.51 / 3, abs=0.015)


def test_the_order_of_labels_changes_no_count():
    labels, standings = np.array([0, 1, 0, 0, 1, 1]), []
    for order in (np.arange(6), np.array([5, 1, 3, 0, 4, 2])):
        scorer = Scorer()
        scorer.teach(scorer.score(daily(6)), labels[order], order)
        standings.append(scorer.standing("u", 6 * DAY))
    assert standings[0].bad == pytest.approx(standings[1].bad, rel=1e-3)
    assert standings[0].labelled == pytest.approx(standings[1].labelled, rel=1e-3)


def test_a_corrected_label_mends_the_run_that_it_broke():
    scorer = Scorer()
    cases = scorer.score(daily(3))
    lessons = scorer.teach(cases, [1, 1, 0])
    assert scorer.standing("u", 0).bad_in_a_row == 0
    scorer.retract(cases, lessons[2:])
    scorer.teach(cases, [1], [2])
    assert scorer.standing("u", 0).bad_in_a_row == 3


def test_a_run_of_bad_labels_lapses_after_a_month_with_no_other():
    scorer = Scorer()
    scorer.teach(scorer.score(daily(3)), [1, 1, 1])
    for day, run in ((31, 3), (33, 0)):
        later = scorer.score([{"time": day * DAY, "user": "u", "amount": 9}] * 3)
        assert scorer.column(later, "user_bad_in_a_row")[-1] == run
        assert scorer.standing("u", day * DAY).bad_in_a_row == run


def test_the_share_of_frauds_that_leave_no_trace_is_learnt():
    shares = []
    for hidden in (False, True):
        scorer, events = Scorer(), payments(20_000, 30)
        for event in events[::25]:
            event["bad"], event["amount"] = True, 50 * event["amount"]
        for event in events[7::25]:
            event["bad"] = hidden
        scorer.backtest(events, delay=DAY)
        shares.append(unseen_share(scorer.model.learnt.history.blend))
    assert shares[0] < 0.02 and shares[1] > 3 * shares[0]


@pytest.mark.parametrize("plain", [False, True])
def test_retracted_labels_take_all_their_counts_back(plain):
    scorer, events = Scorer(plain=plain), payments(6000, 30)
    cases = scorer.score(events)
    # Enough for the counts to have been halved, and for good labels to have been sampled.
    lessons = scorer.teach(cases, np.arange(6000) % 10 < 8)
    assert lessons["label"].sum() > ERA
    scorer.retract(cases, lessons)
    assert not scorer.model.learnt.reputations.rows["counts"].any()
    assert not scorer.model.learnt.reputations.rows["run"].any()
    assert scorer.model.learnt.history.bins.slots.rows["counts"].max() < 1e-2


def test_a_retracted_label_takes_most_of_its_effect_on_other_events_back():
    scorer, events = Scorer(), payments(3000, 20)
    for event in events[::40]:
        event["bad"] = True
    scorer.backtest(events)
    odd = scorer.score([{"time": 20 * DAY, "amount": 9999.0}])

    def evidence():
        return scorer.replay(case_columns.take(odd, np.array([0]))).facts["evidence"][0]

    before, lessons = evidence(), scorer.teach(odd, [1])
    moved = evidence() - before
    scorer.retract(odd, lessons)
    assert abs(evidence() - before) < 0.3 * moved


def test_plain_naive_bayes_can_be_checked_by_hand():
    scorer = Scorer(plain=True)
    paid = [(500, 1), (500, 1), (500, 0), (5, 0), (5, 0), (5, 0)]
    scorer.backtest([{"time": 0, "amount": amount, "bad": bad} for amount, bad in paid])
    amount, hour = (3 / 4) / (2 / 6), (3 / 4) / (5 / 6)
    evidence = scorer.score([{"time": 0, "amount": 500}]).facts["evidence"][0]
    assert evidence == pytest.approx(np.log(amount * hour))
