"""A detector's beliefs and costs, as the kernels read them. Infinity stands for "not set"."""

import math
from typing import NamedTuple

from scoring.kernel import inlined


class Policy(NamedTuple):
    base_rate: float = 0.1
    track_base_rate: bool = True
    base_rate_from_imports: bool = True
    miss_cost: float = 1.0
    miss_cost_share: float = 0.0  # of the amount
    false_alarm_cost: float = 9.0
    false_alarm_cost_share: float = 0.0
    review_cost: float = math.inf
    reviews_per_day: float = math.inf
    max_false_alarm_rate: float = math.inf
    audit_rate: float = 0.01
    audits_per_day: float = 200.0
    assume_legit_after: float = math.inf  # seconds
    quality_days: int = 7  # the window of the quality figures


@inlined
def stakes(policy: Policy, amount: float) -> tuple[float, float]:
    """What a miss and what a false alarm would cost on an event of this amount."""
    size = 0.0 if math.isnan(amount) else abs(amount)
    miss = policy.miss_cost + policy.miss_cost_share * size
    return miss, policy.false_alarm_cost + policy.false_alarm_cost_share * size
