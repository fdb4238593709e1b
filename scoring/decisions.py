"""From a probability and costs to a decision: the cheapest of allow, review and block."""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring import budgets as limits
from scoring.cases import ALLOW, BLOCK, LIVE, NOT_FORCED, REVIEW, score_of
from scoring.days import CALENDAR, day_turns
from scoring.kernel import inner
from scoring.odds import sigmoid
from scoring.outcomes.traffic import Traffic, close_period, count_event, new_traffic
from scoring.policy import Policy, stakes
from scoring.ragged import Array, Record
from scoring.rungs import RUNGS, rung_of

LOSSES_KEPT_A_DAY: Final = 0.5


class Budgets(NamedTuple):
    """Live: what has been decided lately, and how much of the reviewers' day that has spent."""

    calendar: Array
    spending: Array
    losses: Array  # recent events, by the loss that a review would avert
    goods: Array  # recent events, by score, each counted by its chance of being good
    traffic: Traffic


def new_budgets() -> Budgets:
    calendar, spending = np.zeros(1, CALENDAR), np.zeros(1, limits.SPENDING)
    return Budgets(calendar, spending, np.zeros(RUNGS), np.zeros(RUNGS), new_traffic())


@inner
def decide(budgets: Budgets, policy: Policy, fact: Record) -> None:
    spending, passed = budgets.spending[0], budgets.calendar[0].passed
    probability = sigmoid(score_of(fact))
    miss, false_alarm = stakes(policy, fact.amount)
    block_above = false_alarm / (false_alarm + miss) if miss > 0 else 1.0
    lowest = 0.0
    if policy.max_false_alarm_rate < 1 and spending.events >= limits.PLAN_EVERY:
        lowest = sigmoid(spending.lowest_alert)
    threshold = max(block_above, lowest)
    decision = BLOCK if probability > threshold else ALLOW

    loss, price = min(probability * miss, (1 - probability) * false_alarm), policy.review_cost
    if price < block_above * miss and limits.can_review(spending, policy, passed, loss):
        threshold = max(price / miss, lowest)
        if loss > price and probability > threshold:
            decision = REVIEW

    fact.threshold, fact.period = threshold, budgets.traffic.period[0].number
    fact.decision = decision if fact.forced == NOT_FORCED else fact.forced
    fact.chance = limits.audit_chance(spending, policy, passed) if fact.decision == ALLOW else 1.0
    fact.audited = fact.decision == ALLOW and fact.id / 2.0**64 < fact.chance


@inner
def note_decision(budgets: Budgets, policy: Policy, fact: Record) -> None:
    """Replicas replay this from the log, so it may read no learnt state: only the fact."""
    if fact.origin != LIVE:
        return
    spending, calendar = budgets.spending[0], budgets.calendar[0]
    probability = sigmoid(score_of(fact))
    miss, false_alarm = stakes(policy, fact.amount)
    count_event(budgets.traffic, fact, probability, miss, false_alarm)
    spending.events += 1
    spending.today += 1
    spending.audits += fact.audited
    spending.reviews += fact.decision == REVIEW
    if day_turns(calendar, fact.time):
        spending.yesterday = spending.today
        spending.today = spending.audits = spending.reviews = 0.0
        limits.fade(budgets.losses, LOSSES_KEPT_A_DAY)
        close_period(budgets.traffic)

    due = spending.events % limits.PLAN_EVERY == 0 or spending.today < limits.PLAN_EVERY
    if not math.isinf(policy.reviews_per_day):
        loss = min(probability * miss, (1 - probability) * false_alarm)
        budgets.losses[limits.loss_rung(policy, loss)] += 1
        if due:
            limits.plan_reviews(spending, policy, calendar.passed, budgets.losses)
    if policy.max_false_alarm_rate < 1:
        budgets.goods[rung_of(score_of(fact))] += 1 - probability
        if due:
            limits.plan_alerts(spending, policy, budgets.goods)
