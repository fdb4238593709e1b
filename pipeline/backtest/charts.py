"""The curves of the report, as points between 0 and 1 with labelled axes."""

import math
from typing import Final, NamedTuple

import numpy as np

from pipeline.backtest.figures import Truth, calibration_bins
from pipeline.backtest.running import Scores
from pipeline.backtest.summary import Measured
from pipeline.phrases import figure, percent
from scoring.ragged import Array
from scoring.ranking import average_precision, ranking_of

Point = tuple[float, float]
Ticks = list[tuple[float, str]]

_CURVE_POINTS: Final = 300
_FEWEST_IN_A_BIN: Final = 5
_MOST_STEPS, _BAD_ROWS_A_STEP = 24, 30
_THRESHOLDS: Final = np.linspace(-7.5, 7.5, 151)  # in log-odds
_COST_CEILING: Final = 1.25  # times the cost of doing nothing
_QUARTERS: Final = (0, 0.25, 0.5, 0.75, 1)
_PERCENTS: Final = [(at, percent(at)) for at in _QUARTERS]


class Chart(NamedTuple):
    title: str
    caption: str
    across: str
    across_ticks: Ticks
    up: str
    up_ticks: Ticks
    curves: list[list[Point]]  # ours, then plain naive Bayes's
    guide: list[Point]
    dotted: bool = False


def charts_of(measured: Measured) -> list[Chart]:
    truth, rows = measured.truth, len(measured.truth.bad)
    if truth.bad.all() or not truth.bad.any():
        return []
    models = [measured.scores, *([measured.plain] if measured.plain else [])]
    nothing = truth.stakes[truth.bad].sum() or 1
    return [
        Chart(
            "Precision and recall",
            "Each point is a threshold. The dashed line is chance.",
            *("recall", _PERCENTS, "precision", _PERCENTS),
            curves=[_precision_recall(scores, truth) for scores in models],
            guide=[(0, truth.bad.mean()), (1, truth.bad.mean())],
        ),
        Chart(
            "Reliability",
            "On the dashed line, a score of 90% means nine in ten.",
            *("probability given", _PERCENTS, "share that was bad", _PERCENTS),
            curves=[_reliability(scores, truth) for scores in models],
            guide=[(0, 0), (1, 1)],
            dotted=True,
        ),
        Chart(
            "Cost",
            "At one fixed threshold. The dashed line is doing nothing.",
            "threshold",
            [(_place(p), percent(p)) for p in (0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999)],
            "cost",
            [(at / _COST_CEILING, figure(at * nothing)) for at in _QUARTERS],
            curves=[_costs(scores, truth, nothing * _COST_CEILING) for scores in models],
            guide=[(0, 1 / _COST_CEILING), (1, 1 / _COST_CEILING)],
        ),
        Chart(
            "Learning",
            "Each point is measured on its own stretch of the rows.",
            *("rows measured", [(at, f"{at * rows:,.0f}") for at in _QUARTERS]),
            *("average precision", _PERCENTS),
            curves=[_learning(scores, truth) for scores in models],
            guide=[],
            dotted=True,
        ),
    ]


def _precision_recall(scores: Scores, truth: Truth) -> list[Point]:
    ranking = ranking_of(scores.log_odds, truth.bad)
    levels = ranking.bad[np.linspace(len(ranking.bad) - 1, 0, _CURVE_POINTS).astype(int)]
    caught, false_alarms = ranking.at_or_above(levels)
    return _points(caught / len(ranking.bad), caught / (caught + false_alarms))


def _reliability(scores: Scores, truth: Truth) -> list[Point]:
    bins = calibration_bins(scores.log_odds, truth.bad)
    return [(one.claimed, one.observed) for one in bins if one.rows >= _FEWEST_IN_A_BIN]


def _costs(scores: Scores, truth: Truth, ceiling: float) -> list[Point]:
    steps = _THRESHOLDS.searchsorted(scores.log_odds)
    missed, passed = (
        np.bincount(steps[side], truth.stakes[side], len(_THRESHOLDS) + 1).cumsum()
        for side in (truth.bad, ~truth.bad)
    )
    costs = (missed + passed[-1] - passed)[:-1] / ceiling
    return _points(np.linspace(0, 1, len(costs)), np.minimum(costs, 10))  # the page clips at 1


def _learning(scores: Scores, truth: Truth) -> list[Point]:
    steps = int(np.clip(truth.bad.sum() // _BAD_ROWS_A_STEP, 2, _MOST_STEPS))
    parts = (np.array_split(column, steps) for column in (scores.log_odds, truth.bad))
    found = [average_precision(ranking_of(*part)) for part in zip(*parts, strict=True)]
    return [((step + 0.5) / steps, one) for step, one in enumerate(found) if one is not None]


def _place(probability: float) -> float:
    return float(np.interp(math.log(probability / (1 - probability)), _THRESHOLDS[[0, -1]], (0, 1)))


def _points(across: Array, up: Array) -> list[Point]:
    return list(zip(across.tolist(), up.tolist(), strict=True))
