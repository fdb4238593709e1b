"""Whether a shadow detector would be cheaper than the live one, judged on the same events."""

import math
from typing import Final

import numpy as np

from scoring.cases import ALLOW, BLOCK, REVIEW
from scoring.lessons import ASSUMED
from scoring.model import Model
from scoring.outcomes.sources import judge_sources
from scoring.outcomes.strata import survey
from scoring.outcomes.tally import places_of
from scoring.outcomes.traffic import UNASKED
from scoring.policy import Policy
from scoring.ragged import Array

FEWEST_DISAGREEMENTS: Final = 5
LEAST_SHARE: Final = 0.02  # of the decisions, so that the loser can still prove itself
_ODD: Final = np.uint64(0x9E3779B97F4A7C15)


def probability_cheaper(shadow: Model, costs: Policy, facts: Array, lessons: Array) -> float | None:
    """The probability that the shadow's decisions cost less, at these costs.

    The arrays have a row for each labelled event: its paired fact in the shadow, and its lesson.
    Only disagreements tell, each weighted by how many events its label stands for. The posterior
    is the Bayesian bootstrap's, in its normal approximation.
    """
    weights = _events_stood_for(shadow, facts, lessons)
    if weights is None:
        return None
    live_cost, shadow_cost = (
        _costs(costs, facts["amount"], lessons["label"], decisions)
        for decisions in (facts["live_choice"], facts["shadow_choice"])
    )
    savings = weights * (live_cost - shadow_cost)
    if np.count_nonzero(savings) < FEWEST_DISAGREEMENTS:
        return None
    spread = math.sqrt(np.square(savings - savings.mean()).sum())
    return 0.5 * math.erfc(-savings.sum() / (math.sqrt(2) * spread)) if spread else None


def shadow_decides(ids: Array, probability: float | None) -> Array:
    """Thompson sampling: the shadow gets each event with the probability that it is cheaper.

    The draw depends on the hashed id alone, so every worker and every repeat agree.
    """
    share = min(max(0.5 if probability is None else probability, LEAST_SHARE), 1 - LEAST_SHARE)
    # The audit draws on the id's high bits; multiplying makes this draw independent of that one.
    chosen: Array = (ids * _ODD) / 2.0**64 < share
    return chosen


def _costs(policy: Policy, amounts: Array, labels: Array, decisions: Array) -> Array:
    sizes = np.abs(np.nan_to_num(amounts))
    return np.select(
        [
            decisions == REVIEW,
            (decisions == ALLOW) & (labels == 1),
            (decisions == BLOCK) & (labels == 0),
        ],
        [
            policy.review_cost if math.isfinite(policy.review_cost) else 0.0,
            policy.miss_cost + policy.miss_cost_share * sizes,
            policy.false_alarm_cost + policy.false_alarm_cost_share * sizes,
        ],
    )


def _events_stood_for(model: Model, facts: Array, lessons: Array) -> Array | None:
    """Weights under which the fair labels add up to the traffic, on each side of the threshold."""
    outcomes, traffic = model.learnt.outcomes, model.live.budgets.traffic
    standing = judge_sources(outcomes, traffic, model.policy)
    events = survey(outcomes, traffic, standing, model.policy.quality_days).alerts.events.sum(
        axis=1
    )
    sources, lanes = places_of(outcomes, facts, lessons)
    allowed = facts["decision"] == ALLOW
    weights = standing.fair[sources, lanes].astype(np.float64)
    sampled = (facts["audited"] > 0) & ~standing.fair[sources, UNASKED]
    if standing.matured is not None and not weights[allowed].any():
        weights[lessons["channel"] == ASSUMED] = 1.0
        sampled = (lessons["channel"] == ASSUMED) & (lessons["label"] == 0)
    weights[sampled] /= facts["chance"][sampled]
    for side, size in ((allowed, events[ALLOW]), (~allowed, events[REVIEW] + events[BLOCK])):
        if weights[side].any():
            weights[side] *= size / weights[side].sum()
        elif size:
            return None
    return weights
