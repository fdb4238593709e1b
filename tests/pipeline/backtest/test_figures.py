import math

import numpy as np
import pytest

from pipeline.backtest.figures import figures_of, truth_of
from pipeline.backtest.running import Scores
from scoring.cases import ALLOW, BLOCK, REVIEW
from scoring.policy import Policy
from scoring.ranking import ranking_of, recall_at


def figures(log_odds, bad, decisions=None, amounts=None, **policy):
    log_odds, bad = np.array(log_odds, float), np.array(bad, bool)
    decisions = np.where(log_odds > 0, BLOCK, ALLOW) if decisions is None else np.array(decisions)
    amounts = np.full(len(bad), np.nan) if amounts is None else np.array(amounts, float)
    return figures_of(Scores(log_odds, decisions), truth_of(bad, amounts, Policy(**policy)))


def test_ranking_figures_match_their_definitions_where_scores_tie():
    draw = np.random.default_rng(0)
    bad = draw.random(300) < 0.3
    scores = np.round(draw.normal(bad * 1.0), 1)
    pairs = scores[bad][:, None] - scores[~bad]
    found = figures(scores, bad)
    assert found.roc_auc == pytest.approx((pairs > 0).mean() + (pairs == 0).mean() / 2)
    precisions = [bad[scores >= score].mean() for score in scores[bad]]
    assert found.average_precision == pytest.approx(np.mean(precisions))


def test_recall_at_a_rate_allows_no_more_false_alarms_than_the_rate():
    ranking = ranking_of(np.array([*range(200), 196.5, 197, 197.5, 500]), np.arange(204) >= 200)
    assert recall_at(ranking, 0.01) == 0.5
    assert recall_at(ranking, 0.001) is None


def test_cost_counts_misses_blocks_and_reviews_each_at_its_own_price():
    found = figures(
        log_odds=[0] * 5,
        bad=[1, 1, 1, 0, 0],
        decisions=[ALLOW, REVIEW, BLOCK, BLOCK, ALLOW],
        amounts=[-100, 5, 5, 5, 5],
        miss_cost=1,
        miss_cost_share=0.5,
        false_alarm_cost=7,
        review_cost=2,
    )
    assert (found.cost, found.precision, found.recall) == (51 + 2 + 7, 2 / 3, 2 / 3)


def test_calibration_compares_each_tenth_with_its_truth():
    found = figures([math.log(3)] * 4 + [-math.log(3)] * 4, [1, 1, 1, 0, 1, 1, 0, 0])
    assert found.calibration_error == pytest.approx(0.125)
    assert found.log_loss == pytest.approx(-(5 * math.log(0.75) + 3 * math.log(0.25)) / 8)


def test_what_the_rows_cannot_support_is_absent():
    found = figures([-800, -1], [0, 0])
    assert (found.roc_auc, found.average_precision, found.precision, found.recall) == (None,) * 4
