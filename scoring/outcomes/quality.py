"""Precision, recall and their kin."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scoring.cases import ALLOW, LIVE
from scoring.kernel import inner
from scoring.policy import Policy
from scoring.ragged import Array, Record

if TYPE_CHECKING:
    from scoring.model import Model


class Outcomes(NamedTuple):
    """Learnt: labels against the decisions that their events got."""

    counts: Array


class Estimate(NamedTuple):
    """A value with its 90% credible interval."""

    value: float
    low: float
    high: float


class Quality(NamedTuple):
    """What cannot be estimated yet is None."""

    base_rate: float
    precision: Estimate | None = None
    recall: Estimate | None = None
    false_alarm_rate: Estimate | None = None
    negative_predictive_value: Estimate | None = None
    false_alarms_per_catch: Estimate | None = None
    calibration: Estimate | None = None  # mean probability ÷ true rate
    cost_saved: Estimate | None = None  # a share of the cost of doing nothing
    expected_precision: float | None = None
    drift: float | None = None


def new_outcomes() -> Outcomes:
    return Outcomes(np.zeros(4))


@inner
def note_outcome(
    outcomes: Outcomes, policy: Policy, fact: Record, lesson: Record, sign: int
) -> None:
    if fact.origin == LIVE:
        outcomes.counts[2 * (fact.decision != ALLOW) + lesson.label] += sign


def quality(model: "Model") -> Quality:
    from scoring.prior.base_rate import base_rate

    rate = base_rate(model.learnt.labels, model.live.scores, model.policy)
    _, _, false_alarms, catches = model.learnt.outcomes.counts
    if not false_alarms + catches:
        return Quality(rate)
    return Quality(rate, Estimate((catches + 0.5) / (catches + false_alarms + 1), 0.0, 1.0))
