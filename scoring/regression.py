"""One step of Bayesian logistic regression, where each weight is an independent Gaussian.

A weight with input i moves by variance·i·pull, and its variance falls by (variance·i)²·shrink.
"""

import math
from typing import Final

import numpy as np

from scoring.kernel import inner
from scoring.odds import sigmoid

GAUSSIAN: Final = np.dtype([("mean", "f8"), ("variance", "f8")])


@inner
def step(log_odds: float, variance: float, label: int, trust: float) -> tuple[float, float]:
    """The pull and the shrink of a label that counts `trust` times, on a score of this variance."""
    damping = 1 / math.sqrt(1 + math.pi * variance / 8)
    probability, damped = sigmoid(log_odds), sigmoid(damping * log_odds)
    pull = trust * (label - probability) / (1 + trust * damped * (1 - damped) * damping * variance)
    curvature = trust * probability * (1 - probability)
    return pull, curvature / (1 + curvature * variance)
