import numpy as np
import pytest
from scipy.special import expit, logit

from scoring import engine
from scoring.cases import ALLOW, BLOCK, IMPORTED, REVIEW, log_odds
from scoring.days import DAY
from scoring.tables import leaves
from tests.scoring.ideal import START, Stream, alerted

BUDGETED = {"review_cost": 0.0, "reviews_per_day": 50.0, "max_false_alarm_rate": 0.01}


def decided(probability, amount=np.nan, fact=(), **policy):
    stream = Stream(**policy)
    cases, _ = stream.draw(1, 0.5, amounts=amount)
    cases.facts["evidence"] = logit(probability)
    for name, value in dict(fact).items():
        cases.facts[name] = value
    stream.decide_drawn(cases)
    return cases.facts[0]


def test_a_miss_that_costs_fifty_false_alarms_sets_the_threshold():
    costs = {"miss_cost": 50.0, "false_alarm_cost": 1.0}
    assert decided(0.02, **costs)["threshold"] == pytest.approx(1 / 51)
    assert decided(0.02, **costs)["decision"] == BLOCK
    assert decided(0.019, **costs)["decision"] == ALLOW


@pytest.mark.parametrize(
    ("amount", "threshold"), [(990, 0.01), (-990, 0.01), (10, 0.5), (0, 1), (np.nan, 1)]
)
def test_the_threshold_follows_the_amount_at_stake(amount, threshold):
    fact = decided(0.1, amount, miss_cost=0.0, miss_cost_share=1.0, false_alarm_cost=10.0)
    assert fact["threshold"] == pytest.approx(threshold)
    assert fact["decision"] == (BLOCK if threshold < 0.1 else ALLOW)


def test_each_decision_is_the_cheapest_of_the_three():
    stream = Stream(miss_cost_share=1.0, false_alarm_cost_share=0.1, review_cost=3.0)
    amounts = stream.random.lognormal(3, 1.5, 5000)
    facts = stream.decide(5000, 0.3, separation=2, amounts=amounts)[0].facts
    chance = expit(log_odds(facts))
    costs = [chance * (1 + amounts), np.full(5000, 3), (1 - chance) * (9 + 0.1 * amounts)]
    assert set(facts["decision"]) == {ALLOW, REVIEW, BLOCK}
    assert (facts["decision"] == np.argmin(costs, axis=0)).all()
    assert ((facts["decision"] != ALLOW) == (chance > facts["threshold"])).all()


def test_a_bayes_factor_or_a_rule_can_change_the_decision():
    assert decided(0.5)["decision"] == ALLOW
    assert decided(0.5, fact={"adjustment": np.log(10)})["decision"] == BLOCK
    assert decided(0.001, fact={"forced": REVIEW})[["decision", "chance"]].item() == (REVIEW, 1)
    assert decided(0.999, fact={"forced": ALLOW})["decision"] == ALLOW


def test_a_days_reviews_go_to_the_highest_expected_losses():
    stream = Stream(
        miss_cost_share=1.0, false_alarm_cost=20.0, review_cost=0.0, reviews_per_day=100.0
    )
    for day in range(4):
        amounts = stream.random.lognormal(3, 1, 20_000)
        facts = stream.decide(20_000, 0.02, separation=3, amounts=amounts)[0].facts
        chance = expit(log_odds(facts))
        losses = np.minimum(chance * (1 + amounts), (1 - chance) * 20)
        reviewed = facts["decision"] == REVIEW
        assert reviewed.sum() <= 102  # the day turns a few events late
        if day:
            assert losses[reviewed].sum() > 0.9 * np.sort(losses)[-100:].sum()


def test_the_ceiling_holds_false_alarms_down_without_silencing_alerts():
    stream = Stream(miss_cost=500.0, max_false_alarm_rate=0.002)
    cases, bad = stream.decide(100_000, 0.05, separation=3)
    assert 0.001 < alerted(cases)[~bad].mean() <= 0.0022
    uncapped, bad = Stream(miss_cost=500.0).decide(10_000, 0.05, separation=3)
    assert alerted(uncapped)[~bad].mean() > 0.02


def test_a_quiet_stream_is_audited_at_the_audit_rate():
    facts = Stream().decide(50_000, 0.01, days=10)[0].facts
    allowed = facts[facts["decision"] == ALLOW]
    assert allowed["chance"] == pytest.approx(0.01)
    assert allowed["audited"].mean() == pytest.approx(0.01, rel=0.15)
    assert not facts["audited"][facts["decision"] != ALLOW].any()


def test_a_busy_backlog_gets_each_days_audits_spread_over_that_day():
    facts = Stream(audits_per_day=100.0, audit_rate=0.05).decide(200_000, 0.01, days=5)[0].facts
    by_half_day = facts["audited"].reshape(5, 2, -1).sum(axis=2)
    assert (by_half_day.sum(axis=1) <= 101).all()
    assert (by_half_day[1:] > 30).all()
    steady = facts[40_000:]
    stood_for = (1 / steady["chance"][steady["audited"] > 0]).sum()
    assert stood_for == pytest.approx((steady["decision"] == ALLOW).sum(), rel=0.1)


@pytest.mark.parametrize("wild", [0.0, START - 400 * DAY, START + 4000 * DAY])
def test_wild_times_neither_renew_nor_freeze_a_budget(wild):
    stream = Stream(audits_per_day=50.0)
    cases, _ = stream.draw(80_000, 0.01, days=4)
    cases.facts["time"][stream.some(cases, 0.02)] = cases.facts["time"][0] = wild
    stream.decide_drawn(cases)
    daily = cases.facts["audited"].reshape(4, -1).sum(axis=1)
    assert (daily > 35).all()
    assert (daily <= 52).all()


def test_the_calendar_comes_back_from_a_burst_dated_in_the_future():
    stream = Stream()
    stream.now += 4000 * DAY
    stream.decide(100, 0.01, days=0.01)
    stream.now = START
    stream.decide(20_000, 0.01, days=2)
    assert abs(stream.model.live.budgets.calendar["start"][0] - stream.now) < 2 * DAY


def test_imported_history_spends_no_budget():
    stream = Stream(**BUDGETED)
    cases, _ = stream.draw(3000, 0.2)
    cases.facts["origin"] = IMPORTED
    stream.decide_drawn(cases)
    assert not any(array.view(np.uint8).any() for _, array in leaves(stream.model.live.budgets))


def test_batch_size_changes_no_decision_and_a_replica_ends_equal():
    whole, pieces, replica = (Stream(**BUDGETED) for _ in range(3))
    cases, _ = whole.decide(9000, 0.1, days=3)
    again, _ = pieces.draw(9000, 0.1, days=3)
    for part in np.array_split(again.facts, 77):
        engine.decide_all(pieces.model, part)
    assert again.facts.tobytes() == cases.facts.tobytes()
    replica.follow(cases)
    for (name, own), (_, followed) in zip(
        leaves(whole.model.live.budgets), leaves(replica.model.live.budgets), strict=True
    ):
        assert own.tobytes() == followed.tobytes(), name
