"""How good a set of scores is. A figure that the rows cannot support is None."""

from typing import Final, NamedTuple

import msgspec
import numpy as np

from pipeline.backtest.running import Scores
from scoring.cases import ALLOW, BLOCK, REVIEW
from scoring.policy import Policy
from scoring.ragged import Array
from scoring.ranking import average_precision, ranking_of, recall_at, roc_auc, share

FALSE_ALARM_RATES: Final = (0.01, 0.001, 0.0003)
_CALIBRATION_BINS: Final = 10


class Truth(NamedTuple):
    """For each row, whether it is bad, and what deciding it wrongly costs."""

    bad: Array
    stakes: Array
    review_cost: float


class Bin(NamedTuple):
    rows: int
    claimed: float
    observed: float


class Figures(msgspec.Struct, frozen=True, kw_only=True):
    roc_auc: float | None
    average_precision: float | None
    recall_at_false_alarm_rate: dict[str, float | None]
    caught: int
    missed: int
    false_alarms: int
    reviews: int
    precision: float | None
    recall: float | None
    false_alarm_rate: float | None
    cost: float
    log_loss: float | None
    calibration_error: float | None
    mean_probability: float | None


def truth_of(bad: Array, amounts: Array, policy: Policy) -> Truth:
    sizes = np.abs(np.nan_to_num(amounts))
    miss = policy.miss_cost + policy.miss_cost_share * sizes
    false_alarm = policy.false_alarm_cost + policy.false_alarm_cost_share * sizes
    return Truth(bad, np.where(bad, miss, false_alarm), policy.review_cost)


def figures_of(scores: Scores, truth: Truth) -> Figures:
    log_odds, decisions = scores
    bad, rows = truth.bad, len(truth.bad)
    ranking, alerts = ranking_of(log_odds, bad), decisions != ALLOW
    caught, false_alarms = int((alerts & bad).sum()), int((alerts & ~bad).sum())
    reviews = int((decisions == REVIEW).sum())
    # A review is taken to find the truth, and so costs only the reviewer's time.
    wrong = np.where(bad, decisions == ALLOW, decisions == BLOCK)
    review_costs = reviews * truth.review_cost if np.isfinite(truth.review_cost) else 0
    bins = calibration_bins(log_odds, bad)
    return Figures(
        roc_auc=roc_auc(ranking),
        average_precision=average_precision(ranking),
        recall_at_false_alarm_rate={
            str(rate): recall_at(ranking, rate) for rate in FALSE_ALARM_RATES
        },
        caught=caught,
        missed=len(ranking.bad) - caught,
        false_alarms=false_alarms,
        reviews=reviews,
        precision=share(caught, caught + false_alarms),
        recall=share(caught, len(ranking.bad)),
        false_alarm_rate=share(false_alarms, len(ranking.good)),
        cost=float(truth.stakes[wrong].sum() + review_costs),
        log_loss=share(_softplus(-ranking.bad).sum() + _softplus(ranking.good).sum(), rows),
        calibration_error=share(sum(b.rows * abs(b.claimed - b.observed) for b in bins), rows),
        mean_probability=share(sum(b.rows * b.claimed for b in bins), rows),
    )


def calibration_bins(log_odds: Array, bad: Array) -> list[Bin]:
    """The rows by tenths of probability, without the tenths that have none."""
    probabilities = 0.5 + 0.5 * np.tanh(log_odds / 2)
    places = np.minimum((probabilities * _CALIBRATION_BINS).astype(np.intp), _CALIBRATION_BINS - 1)
    sums = (np.bincount(places, weights).tolist() for weights in (None, probabilities, bad))
    return [Bin(rows, p / rows, hits / rows) for rows, p, hits in zip(*sums, strict=True) if rows]


def _softplus(values: Array) -> Array:
    softened: Array = np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
    return softened
