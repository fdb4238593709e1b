"""The second level of the text model: a small Bayesian logistic regression that sets the scale.

Its inputs are sums from the first level, taken before that level saw the label. One regression is
for whole texts, and one for passages.
"""

import math
from typing import Final

import numpy as np

from scoring.beliefs import allow_for_drift, first_beliefs, recover, update
from scoring.kernel import inlined, inner
from scoring.ragged import Array, Record
from scoring.text.ranking import ALARM, CORRECTIONS, FORM, RATIOS, SQUARES, STRENGTHS, UNKNOWN, Sums
from scoring.text.sheet import INPUTS

WHOLE, PASSAGE = range(2)
BIAS, SIZE, DISGUISE, EXTRA = range(SQUARES, INPUTS)  # the inputs that follow the sums
NOVELTY = PEAK = EXTRA  # of a whole text, and of a passage

_FIRST_MEANS: Final = np.array(
    [(0.33, 0, 0.5, 6, 0.5, 0, 0, 0, 0.7, 0.3), (0.15, 0, 0.4, 4, 0, 0, -2, 0, 0.7, 0.5)]
)
_FIRST_VARIANCES: Final = np.array(
    [
        (0.01, 0.005, 0.03, 10, 0.1, 0.05, 1, 0.05, 0.5, 0.05),
        (0.01, 0.005, 0.03, 10, 0.01, 0.01, 1, 0.1, 0.2, 0.05),
    ]
)
_RECOVERY: Final = 1e-5  # how much of its first doubt a belief regains with each label
_DRIFTS: Final = 4 * _FIRST_VARIANCES
_USUAL_LENGTH: Final = 12.0


def new_beliefs() -> Array:
    return first_beliefs(_FIRST_MEANS, _FIRST_VARIANCES)


@inlined
def calibrated(beliefs: Array, sheet: Record, of: int, sums: Sums, extra: float) -> float:
    """The evidence in nats. The inputs stay on the sheet, for `learn`."""
    inputs = sheet.inputs
    inputs[of, BIAS], inputs[of, EXTRA] = 1.0, extra
    inputs[of, RATIOS], inputs[of, STRENGTHS] = sums.ratios, sums.strengths
    inputs[of, CORRECTIONS], inputs[of, DISGUISE] = sums.corrections, sheet.disguised
    inputs[of, UNKNOWN], inputs[of, ALARM], inputs[of, FORM] = sums.unknown, sums.alarm, sums.form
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
    belief, log_odds = beliefs[of], prior + _evidence(beliefs, sheet, of)
    update(belief.mean, belief.covariance, sheet.inputs[of], sheet.moves, log_odds, label, trust)
    recover(belief.covariance, _FIRST_VARIANCES[of], _RECOVERY)
    # Otherwise a sender could gain by disguising words.
    belief.mean[DISGUISE] = max(belief.mean[DISGUISE], 0.0)


@inlined
def expect_drift(beliefs: Array, labels: int) -> None:
    for of in range(len(beliefs)):
        allow_for_drift(beliefs[of].covariance, _DRIFTS[of], labels)
