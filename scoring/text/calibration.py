"""The second level of the text model: a small Bayesian logistic regression that sets the scale.

Its inputs are sums from the first level, taken before that level saw the label. They are strongly
correlated, so it keeps their full covariance. One regression is for whole texts, one for passages.
"""

import math
from typing import Final

import numpy as np

from scoring.kernel import inlined, inner
from scoring.ragged import Array, Record
from scoring.regression import step
from scoring.text.ranking import Sums
from scoring.text.sheet import INPUTS

WHOLE, PASSAGE = range(2)
BIAS, RATIOS, STRENGTHS, CORRECTIONS, SIZE, DISGUISE, EXTRA = range(INPUTS)
NOVELTY = PEAK = EXTRA  # of a whole text, and of a passage

BELIEF: Final = np.dtype([("mean", "f8", (INPUTS,)), ("covariance", "f8", (INPUTS, INPUTS))])
_FIRST_MEANS: Final = np.array([(0, 0.25, 0, 0.7, 0, 0.7, 0.3), (-2, 0.15, 0, 0.4, 0, 0.7, 0.5)])
_FIRST_VARIANCES: Final = np.array(
    [(1, 0.01, 0.005, 0.03, 0.05, 0.5, 0.05), (1, 0.01, 0.005, 0.03, 0.1, 0.2, 0.05)]
)
_RECOVERY: Final = 1e-5  # how much of its first doubt a belief regains with each label
_USUAL_LENGTH: Final = 12.0


def new_beliefs() -> Array:
    beliefs = np.zeros(2, BELIEF)
    beliefs["mean"] = _FIRST_MEANS
    beliefs["covariance"] = [np.diag(variances) for variances in _FIRST_VARIANCES]
    return beliefs


@inlined
def calibrated(beliefs: Array, sheet: Record, of: int, sums: Sums, extra: float) -> float:
    """The evidence in nats. The inputs stay on the sheet, for `learn`."""
    inputs = sheet.inputs
    inputs[of, BIAS], inputs[of, EXTRA] = 1.0, extra
    inputs[of, RATIOS], inputs[of, STRENGTHS] = sums.ratios, sums.strengths
    inputs[of, CORRECTIONS], inputs[of, DISGUISE] = sums.corrections, sheet.disguised
    inputs[of, SIZE] = 2 * math.log(sums.length / _USUAL_LENGTH + 0.01)
    return _evidence(beliefs, sheet, of)


@inlined
def _evidence(beliefs: Array, sheet: Record, of: int) -> float:
    total = 0.0
    for index in range(INPUTS):
        total += beliefs[of].mean[index] * sheet.inputs[of, index]
    return total


@inner
def learn(beliefs: Array, sheet: Record, of: int, prior: float, label: int, trust: float) -> None:
    belief, moves, variance = beliefs[of], sheet.moves, 0.0
    for one in range(INPUTS):
        moves[one] = 0.0
        for other in range(INPUTS):
            moves[one] += belief.covariance[one, other] * sheet.inputs[of, other]
        variance += moves[one] * sheet.inputs[of, one]
    pull, shrink = step(prior + _evidence(beliefs, sheet, of), max(variance, 0.0), label, trust)
    for one in range(INPUTS):
        belief.mean[one] += moves[one] * pull
        for other in range(INPUTS):
            left = belief.covariance[one, other] - moves[one] * moves[other] * shrink
            first = _FIRST_VARIANCES[of, one] if one == other else 0.0
            belief.covariance[one, other] = left + _RECOVERY * (first - left)
    # Otherwise a sender could gain by disguising words.
    belief.mean[DISGUISE] = max(belief.mean[DISGUISE], 0.0)
