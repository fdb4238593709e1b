"""Probabilities, log-odds and decibans."""

import math
from typing import Final

from scoring.kernel import inlined

DECIBANS_PER_NAT: Final = 10 / math.log(10)


@inlined
def logit(probability: float) -> float:
    return math.log(probability / (1.0 - probability))


@inlined
def sigmoid(log_odds: float) -> float:
    odds = math.exp(-abs(log_odds))
    return (1.0 if log_odds >= 0 else odds) / (1.0 + odds)
