"""Three limits on decisions: audits a day, reviews a day, and the rate of false alarms."""

import math
from typing import Final

import numpy as np

from scoring.kernel import inlined, inner
from scoring.policy import Policy
from scoring.ragged import Array, Record
from scoring.rungs import RUNGS, rung_of, top_of

FALSE_ALARM_MEMORY: Final = 20.0  # in false alarms that the ceiling allows
SHORTEST_MEMORY: Final = 16384.0  # events
PLAN_EVERY: Final = 32  # events
# How many times today's events so far may be expected to follow. An early audit is as good as a
# late one, but an early review takes the place of a more useful one.
AUDIT_GROWTH: Final = 1.0
REVIEW_GROWTH: Final = 48.0

SPENDING: Final = np.dtype(
    [
        ("events", "i8"),
        ("today", "f8"),  # events
        ("yesterday", "f8"),
        ("audits", "f8"),  # today
        ("reviews", "f8"),
        ("marginal_loss", "i8"),  # the rung of expected loss at which the reviews run out
        ("lowest_alert", "f8"),  # the log-odds that the ceiling on false alarms asks for
    ]
)


@inlined
def _events_to_come(spending: Record, passed: float, most_growth: float) -> float:
    """Today's remaining events, by yesterday's count or today's pace, which may be a burst."""
    at_this_pace = spending.today * min((1 - passed) / max(passed, 1e-9), most_growth)
    return float(max(spending.yesterday - spending.today, at_this_pace, 1.0))


@inlined
def audit_chance(spending: Record, policy: Policy, passed: float) -> float:
    """The audit rate, or less: what spreads the remaining audits over the remaining events."""
    left = max(policy.audits_per_day - spending.audits, 0.0)
    return float(min(policy.audit_rate, left / _events_to_come(spending, passed, AUDIT_GROWTH)))


@inlined
def loss_rung(policy: Policy, loss: float) -> int:
    """Losses are ranked on a log scale around the cost of a mistake on an amount of 100."""
    usual = min(
        policy.miss_cost + 100 * policy.miss_cost_share,
        policy.false_alarm_cost + 100 * policy.false_alarm_cost_share,
    )
    return rung_of(math.log(loss / usual)) if loss > 0 else 0


@inner
def can_review(spending: Record, policy: Policy, passed: float, loss: float) -> bool:
    if math.isinf(policy.reviews_per_day):
        return True
    if spending.reviews + 1 > policy.reviews_per_day:
        return False
    rung = loss_rung(policy, loss)
    on_schedule = spending.reviews <= passed * policy.reviews_per_day
    return bool(rung > spending.marginal_loss or (rung == spending.marginal_loss and on_schedule))


@inner
def plan_reviews(spending: Record, policy: Policy, passed: float, losses: Array) -> None:
    """Find the loss above which today's remaining events will use up the remaining reviews."""
    to_come = _events_to_come(spending, passed, REVIEW_GROWTH)
    affordable = (policy.reviews_per_day - spending.reviews) / to_come
    spending.marginal_loss = _rung_past_share(losses, affordable)


@inner
def plan_alerts(spending: Record, policy: Policy, goods: Array) -> None:
    """Find the score above which no more good events lie than the ceiling allows."""
    spending.lowest_alert = top_of(_rung_past_share(goods, policy.max_false_alarm_rate))
    if spending.events % PLAN_EVERY == 0:
        memory = max(SHORTEST_MEMORY, FALSE_ALARM_MEMORY / policy.max_false_alarm_rate)
        fade(goods, 1 - PLAN_EVERY / memory)


@inner
def _rung_past_share(histogram: Array, share: float) -> int:
    """Counting from the top, the rung that takes the count past this share of the whole."""
    room = 0.0
    for count in histogram:
        room += share * count
    for rung in range(RUNGS - 1, 0, -1):
        room -= histogram[rung]
        if room < 0:
            return rung
    return 0


@inner
def fade(histogram: Array, kept: float) -> None:
    for rung in range(RUNGS):
        histogram[rung] *= kept
