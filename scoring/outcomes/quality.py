"""Precision, recall and their kin, for the events of a sliding window.

Labelled events count as they are. The rest are drawn many times from each stratum's posterior,
and every figure is read off those draws. So an interval closes when all events have labels.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.cases import ALLOW, BLOCK, REVIEW
from scoring.model import Model
from scoring.outcomes.drift import drift
from scoring.outcomes.sources import judge_sources
from scoring.outcomes.strata import MODEL_STRENGTH, Strata, ratio, survey
from scoring.outcomes.tally import SOURCES, tallies_in
from scoring.outcomes.traffic import (
    ALERTED,
    AUDITED,
    EVENTS,
    EXPECTED_BAD,
    current_period,
    traffic_in,
    window,
)
from scoring.policy import Policy
from scoring.prior.base_rate import base_rate
from scoring.ragged import Array

DRAWS: Final = 2000
QUANTILES: Final = (0.5, 0.05, 0.95)
JEFFREYS: Final = 0.5  # labels of each class, in a prior that assumes nothing
FEWEST_LABELS: Final = 5
WIDEST_RECALL: Final = 0.5  # an interval wider than this tells nothing worth showing
ALERTS: Final = slice(REVIEW, BLOCK + 1)


class Estimate(NamedTuple):
    """A value with its 90% credible interval."""

    value: float
    low: float
    high: float


class Support(NamedTuple):
    """What the figures rest on."""

    good_labels: int = 0  # that the model has learnt, from anywhere
    bad_labels: int = 0
    events: int = 0  # in the latest window
    alerts: int = 0
    audits: int = 0
    labelled_alerts: int = 0  # fair labels, in the latest window that has any
    labelled_allowed: int = 0
    one_sided_labels: int = 0  # in the latest window
    # The periods that each window covers. Slow labels hold the last two back.
    latest_window: range = range(0)
    precision_window: range = range(0)
    recall_window: range = range(0)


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
    expected_precision: float | None = None  # the mean probability of the alerts
    drift: float | None = None
    support: Support = Support()


def quality(model: Model) -> Quality:
    outcomes, traffic, policy = model.learnt.outcomes, model.live.budgets.traffic, model.policy
    standing = judge_sources(outcomes, traffic, policy)
    alerts, everything = survey(outcomes, traffic, standing, policy.quality_days)
    periods = window(traffic, current_period(traffic), policy.quality_days)
    latest = traffic_in(traffic, periods).sum(axis=2)
    labels = tallies_in(outcomes, periods, np.arange(SOURCES))["labels"].sum(axis=2)
    support = Support(
        good_labels=int(model.learnt.labels.counts[0]),
        bad_labels=int(model.learnt.labels.counts[1]),
        events=int(latest[EVENTS].sum()),
        alerts=int(latest[EVENTS, ALERTED].sum()),
        audits=int(latest[EVENTS, AUDITED]),
        labelled_alerts=int(alerts.labels[ALERTS].sum()),
        labelled_allowed=int(everything.labels_on_allowed()),
        one_sided_labels=int(labels[~standing.fair].sum()),
        latest_window=periods,
        precision_window=alerts.periods,
        recall_window=everything.periods,
    )
    found = Quality(
        base_rate(model.learnt.labels, model.live.scores, policy),
        drift=drift(traffic, policy),
        support=support,
    )
    if support.alerts:
        claimed = latest[EXPECTED_BAD, ALERTED].sum() / support.alerts
        found = found._replace(expected_precision=float(claimed))
    return _with_misses(_with_false_alarms(found, alerts), everything, policy)


def _with_false_alarms(found: Quality, strata: Strata) -> Quality:
    """The figures that labels on alerts can give, or very nearly."""
    if not _is_known(strata, ALERTS):
        return found
    bad = _draw_bad(strata)
    caught = bad[:, ALERTS].sum(axis=(1, 2))
    false_alarms = strata.sizes()[ALERTS].sum() - caught
    missed = (
        bad[:, ALLOW].sum(axis=1) if _is_known(strata, ALLOW) else strata.expected_bad[ALLOW].sum()
    )
    passed = strata.sizes()[ALLOW].sum() - missed
    return found._replace(
        precision=_estimate(caught, caught + false_alarms),
        false_alarms_per_catch=_estimate(false_alarms, caught),
        false_alarm_rate=_estimate(false_alarms, false_alarms + passed),
    )


def _with_misses(found: Quality, strata: Strata, policy: Policy) -> Quality:
    """The figures that need labels on allowed events."""
    if not _is_known(strata, ALLOW):
        return found
    bad = _draw_bad(strata)
    missed, all_bad = bad[:, ALLOW].sum(axis=1), bad.sum(axis=(1, 2))
    allowed = strata.sizes()[ALLOW].sum()
    found = found._replace(negative_predictive_value=_estimate(allowed - missed, allowed))
    if strata.events[ALERTS].any() and not _is_known(strata, ALERTS):
        return found
    recall = _estimate(all_bad - missed, all_bad)
    if recall is None or recall.high - recall.low > WIDEST_RECALL:
        return found
    return found._replace(
        recall=recall,
        calibration=_estimate(strata.expected_bad.sum(), all_bad),
        cost_saved=_cost_saved(strata, bad, policy),
    )


def _cost_saved(strata: Strata, bad: Array, policy: Policy) -> Estimate | None:
    """A review is taken to end in the right decision."""
    good, labelled_good = strata.sizes() - bad, strata.labels - strata.bad
    miss_each = (strata.known_miss_cost + ratio(strata.miss_cost, strata.events)) / (strata.bad + 1)
    usual = ratio(strata.false_alarm_cost, strata.events)
    false_alarm_each = (strata.known_false_alarm_cost + usual) / (labelled_good + 1)
    at_stake = strata.known_miss_cost + (bad - strata.bad) * miss_each
    wronged = strata.known_false_alarm_cost + (good - labelled_good) * false_alarm_each
    price = policy.review_cost if math.isfinite(policy.review_cost) else 0.0
    spent = wronged[:, BLOCK].sum(axis=1) + price * strata.events[REVIEW].sum()
    return _estimate(at_stake[:, ALERTS].sum(axis=(1, 2)) - spent, at_stake.sum(axis=(1, 2)))


def _is_known(strata: Strata, side: int | slice) -> bool:
    labels = strata.labels[side].sum()
    return bool(labels > 0 and labels >= min(FEWEST_LABELS, strata.events[side].sum()))


def _draw_bad(strata: Strata) -> Array:
    """Numbers of bad events that the labels allow, by draw, decision and band.

    Each side of the threshold gets one Jeffreys prior, shared out by where the unlabelled events
    should hold surprises. One for each stratum would add up to more mistakes than are ever seen.
    """
    believed, unlabelled = strata.probabilities(), strata.unlabelled()
    bad = strata.sample_bad + MODEL_STRENGTH * believed
    good = strata.sample - strata.sample_bad + MODEL_STRENGTH * (1 - believed)
    for side in (slice(ALLOW, ALLOW + 1), ALERTS):
        for shape, chance in ((bad, believed), (good, 1 - believed)):
            expected = (unlabelled * chance)[side]
            shape[side] += JEFFREYS * ratio(expected, expected.sum())
    random = np.random.default_rng(0)  # every worker gives the same figures
    tiny = np.finfo(np.float32).eps
    rates = random.beta(bad.clip(tiny), good.clip(tiny), (DRAWS, *bad.shape))
    draws: Array = strata.bad + random.binomial(unlabelled.astype(np.int64), rates)
    return draws


def _estimate(above: Array, below: Array) -> Estimate | None:
    """The ratio over the draws, if it is defined in nearly all of them."""
    above, below = np.broadcast_arrays(above, below)
    defined = below > 0
    if defined.mean() < QUANTILES[-1]:
        return None
    return Estimate(*np.quantile(above[defined] / below[defined], QUANTILES).tolist())
