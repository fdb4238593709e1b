"""A detector's beliefs and costs, as the kernels read them. Infinity stands for "not set"."""

import math
from typing import NamedTuple


class Policy(NamedTuple):
    base_rate: float = 0.1
    track_base_rate: bool = True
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
