import numpy as np
import pytest

from scoring.history.bins import ERA
from tests.scoring.history.scorer import (
    DAY,
    HOUR,
    Scorer,
    decibans,
    in_order,
    payments,
    usual_amount,
)

DAYS = 60


def card_testing(time, name):
    common = {"user": f"thief{name}", "device": f"bot{name}", "terminal": "t3", "bad": True}
    return [{"time": time + 20 * n, "amount": 1.0, **common} for n in range(12)]


def takeover(time, user):
    common = {"user": f"u{user}", "device": f"stolen{user}", "terminal": f"t{user % 100}"}
    amount = 6 * usual_amount(user)
    return [
        {"time": time + HOUR * n, "amount": amount + n, "bad": True, **common} for n in range(2)
    ]


def with_compromised_terminals(events):
    for event in events:
        start = int(event["terminal"][1:]) * 5 * DAY
        event["bad"] = start <= event["time"] < start + 6 * DAY
    return events


def share_of_good_above(events, scores, level):
    return np.mean(scores[[not event["bad"] for event in events]] >= level)


def test_card_testing_stands_out_before_any_label():
    scorer, events = Scorer(), in_order(payments(20_000, DAYS), card_testing(50 * DAY, 0))
    cases = scorer.score(events)
    last = max(row for row, event in enumerate(events) if event["bad"])
    assert decibans(cases)[last] > 5
    assert share_of_good_above(events, decibans(cases), 5) < 0.001
    assert any("12 events in about an hour" in name for name in scorer.reasons(cases, last))


def test_an_amount_far_above_the_habit_stands_out_before_any_label():
    scorer = Scorer()
    scorer.score(payments(20_000, DAYS))
    usual, high = (
        scorer.score([{"time": DAYS * DAY, "user": f"u{user}", "amount": amount}])
        for user, amount in ((0, 10), (9, 60))
    )
    assert abs(decibans(usual)[0]) < 2
    assert decibans(high)[0] > 6
    assert scorer.reasons(high)[0] == "amount 6x this user's usual"


@pytest.mark.parametrize("attack", [card_testing, takeover])
def test_thirty_labelled_attacks_teach_the_pattern(attack):
    attacks = [attack((10.3 + n) * DAY, n) for n in range(40)]
    events = in_order(payments(20_000, DAYS), *attacks)
    scores = decibans(Scorer().backtest(events, delay=DAY))
    late = [event["bad"] and event["time"] > 41 * DAY for event in events]
    assert share_of_good_above(events, scores, np.quantile(scores[late], 0.1)) < 0.002


def test_a_compromised_terminal_is_caught_once_its_labels_arrive():
    scorer, events = Scorer(), with_compromised_terminals(payments(30_000, DAYS))
    cases = scorer.backtest(events, delay=DAY)
    known = [e["terminal"] == "t10" and 52 * DAY < e["time"] < 56 * DAY for e in events]
    assert decibans(cases)[known].min() > 15
    assert share_of_good_above(events, decibans(cases), 15) < 0.01
    reason = scorer.reasons(cases, np.flatnonzero(known)[-1])[0]
    assert reason.startswith("terminal: ")
    assert reason.endswith(" bad labels in a row")


def test_a_terminal_is_suspected_when_only_its_frauds_get_labels():
    events = with_compromised_terminals(payments(30_000, DAYS))
    known = [e["terminal"] == "t10" and 52 * DAY < e["time"] < 56 * DAY for e in events]
    good = [not event["bad"] and event["time"] > 50 * DAY for event in events]
    audited = np.random.default_rng(1).random(len(events)) < 0.01
    for event, is_audited in zip(events, audited, strict=True):
        if not (event["bad"] or is_audited):
            del event["bad"]
    scores = decibans(Scorer().backtest(events, delay=DAY))
    assert np.mean(scores[good] >= np.quantile(scores[known], 0.25)) < 0.01


@pytest.mark.parametrize("odd", [-40.0, 0.0])
def test_refunds_and_zero_amounts_are_learnt_apart_from_payments(odd):
    events = payments(6000, 20)
    for event in events[::50]:
        event.update(amount=odd, bad=True)
    scorer = Scorer()
    scorer.backtest(events)
    trials = [
        {**events[1], "time": 20 * DAY, "user": f"u{n}", "amount": amount}
        for n, amount in ((3, odd), (12, 40))
    ]
    cases = scorer.score(trials)
    assert decibans(cases)[0] > 15 > 0 > decibans(cases)[1]
    assert ("refund of 40.00" if odd else "amount 0") in scorer.reasons(cases, 0)


def test_refunds_and_zero_amounts_leave_the_usual_amount_alone():
    amounts = [20, 20, -5000, 0, 0, -20, 20]
    scorer = Scorer()
    cases = scorer.score([{"time": n, "user": "u", "amount": a} for n, a in enumerate(amounts)])
    assert scorer.column(cases, "user_amount_ratio")[-1] == 1


def test_each_currency_has_its_own_usual_amount():
    paid = [(20, "EUR"), (3200, "JPY")] * 3 + [(80, "EUR"), (7, "GBP"), (20, "EUR")]
    scorer = Scorer()
    events = [{"time": n, "user": "u", "amount": a, "currency": c} for n, (a, c) in enumerate(paid)]
    ratios = scorer.column(scorer.score(events), "user_amount_ratio")
    np.testing.assert_allclose(ratios[:8], [np.nan, np.nan, 1, 1, 1, 1, 4, np.nan])
    assert ratios[8] == pytest.approx(20 / 35, rel=0.05)


def test_an_ordinary_amount_in_a_weak_currency_is_not_novel():
    events = payments(10_000, 30)
    for event in events[::200]:
        event.update(amount=160 * event["amount"], currency="JPY")
    assert decibans(Scorer().score(events))[::200].max() < 4


def test_a_new_pattern_replaces_an_old_one_that_had_many_labels():
    def phase(count, start, bad_amount):
        amounts = np.random.default_rng(count).choice([7.0, 50.0, 400.0], count).tolist()
        return [
            {"time": start + n, "amount": a, "bad": a == bad_amount} for n, a in enumerate(amounts)
        ]

    scorer = Scorer()
    scorer.backtest(phase(12 * ERA, 0, 7.0))
    scorer.backtest(phase(900, DAY, 400.0))
    old, new = decibans(scorer.score([{"time": DAY + 900, "amount": a} for a in (7.0, 400.0)]))
    assert old < 0 < new
