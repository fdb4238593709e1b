"""From a probability and costs to a decision."""

import math
from typing import NamedTuple

import numpy as np

from scoring.cases import ALLOW, BLOCK, NOT_FORCED
from scoring.kernel import inner
from scoring.odds import sigmoid
from scoring.policy import Policy
from scoring.ragged import Array, Record


class Budgets(NamedTuple):
    """Live: how much of the reviewers' day has been spent."""

    audits: Array


def new_budgets() -> Budgets:
    return Budgets(np.zeros(1))


@inner
def decide(budgets: Budgets, policy: Policy, fact: Record) -> None:
    amount = 0.0 if math.isnan(fact.amount) else abs(fact.amount)
    miss = policy.miss_cost + policy.miss_cost_share * amount
    false_alarm = policy.false_alarm_cost + policy.false_alarm_cost_share * amount
    fact.threshold = false_alarm / (false_alarm + miss)
    probability = sigmoid(fact.prior + fact.evidence + fact.adjustment)
    fact.decision = BLOCK if probability > fact.threshold else ALLOW
    if fact.forced != NOT_FORCED:
        fact.decision = fact.forced
    fact.chance = policy.audit_rate if fact.decision == ALLOW else 1.0
    fact.audited = fact.decision == ALLOW and fact.id / 2.0**64 < fact.chance


@inner
def note_decision(budgets: Budgets, policy: Policy, fact: Record) -> None:
    """Replicas replay this from the log, so it may read no learnt state: only the fact."""
    budgets.audits[0] += fact.audited
