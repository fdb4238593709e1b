"""A belief is a small Bayesian logistic regression that keeps its full covariance.

It sets the scale of the models below it, whose outputs are strongly correlated. Labels on alerts
pin only one combination of its weights, and the covariance leaves the others free to move.
"""

from typing import Final

import numpy as np

from scoring.kernel import inner
from scoring.ragged import Array
from scoring.regression import step

_SETTLING_LABELS: Final = 2000


def belief_of(inputs: int) -> np.dtype[np.void]:
    return np.dtype([("mean", "f8", (inputs,)), ("covariance", "f8", (inputs, inputs))])


def first_beliefs(means: Array, variances: Array) -> Array:
    """One belief for each row."""
    beliefs = np.zeros(len(means), belief_of(means.shape[1]))
    beliefs["mean"], beliefs["covariance"] = means, [np.diag(row) for row in variances]
    return beliefs


@inner
def update(
    mean: Array,
    covariance: Array,
    inputs: Array,
    moves: Array,
    log_odds: float,
    label: int,
    trust: float,
) -> None:
    """Learn a label that was given these log-odds. `moves` is scratch."""
    variance = 0.0
    for one in range(len(mean)):
        move = 0.0
        for other in range(len(mean)):
            move += covariance[one, other] * inputs[other]
        moves[one] = move
        variance += move * inputs[one]
    pull, shrink = step(log_odds, max(variance, 0.0), label, trust)
    for one in range(len(mean)):
        mean[one] += moves[one] * pull
        for other in range(len(mean)):
            covariance[one, other] -= moves[one] * moves[other] * shrink


@inner
def recover(covariance: Array, first_variances: Array, share: float) -> None:
    """Regain this share of the first doubt, so that no weight is ever final."""
    for one in range(len(covariance)):
        for other in range(len(covariance)):
            covariance[one, other] *= 1 - share
        covariance[one, one] += share * first_variances[one]


@inner
def allow_for_drift(covariance: Array, drifts: Array, labels: int) -> None:
    """Live labels are unlike imported ones, and shift the models below as they take over.

    `drifts` is the variance that each weight gains while the labels grow by a factor of e.
    """
    for one in range(len(covariance)):
        covariance[one, one] += drifts[one] / (labels + _SETTLING_LABELS)
