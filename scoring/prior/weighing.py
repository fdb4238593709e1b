"""The prior and the weight under which each label is learnt.

Choosing events by their scores leaves the odds that any one of them is bad as they were, so a fair
label is learnt under the base rate. Choosing them by their labels shifts only the prior, so any
other label is learnt under the share of bad labels in its own source.

An audit sample stands for many events, but is learnt as one. A greater weight would claim that
words and amounts have been seen more often than they have, and that ranks events worse.
"""

from typing import Final

import numpy as np

from scoring.cases import ALLOW, LIVE
from scoring.lessons import ASSUMED, COMPLETE
from scoring.model import Model
from scoring.odds import logit, sigmoid
from scoring.outcomes.sources import Standing, judge_sources
from scoring.outcomes.strata import survey
from scoring.outcomes.tally import count_labels, places_of
from scoring.outcomes.traffic import current_period
from scoring.prior.base_rate import first_belief, held_to_scores, labelled_prior, live_prior
from scoring.ragged import Array

RECENT_PERIODS: Final = 2
# An audit finds few misses, and the base rate looks further back until it has found enough.
ENOUGH_MISSES: Final = 20
LONGEST_LOOK_BACK: Final = 90  # periods


def weigh_lessons(model: Model, facts: Array, lessons: Array) -> None:
    """Count the lessons as outcomes, and fill in `fair`, `prior` and `weight`."""
    lessons["weight"], lessons["fair"] = 1.0, False
    rows = _on_counted_events(model, facts, lessons)
    if not len(rows):
        return
    judged = facts[lessons["case"][rows]]
    standing = _recount(model, judged, lessons[rows], 1)
    sources, lanes = places_of(model.learnt.outcomes, judged, lessons[rows])
    priors = _base_rates(model, judged) + judged["adjustment"]
    # A matured sample holds every bad allowed event, and only the audit's share of the good ones.
    matured = (lessons["channel"][rows] == ASSUMED) & (judged["chance"] > 0)
    priors[matured] -= np.log(judged["chance"][matured])
    lessons["fair"][rows], lessons["prior"][rows] = standing.fair[sources, lanes] | matured, priors


def withdraw_lessons(model: Model, facts: Array, lessons: Array) -> None:
    rows = _on_counted_events(model, facts, lessons)
    if len(rows):
        _recount(model, facts[lessons["case"][rows]], lessons[rows], -1)


def _on_counted_events(model: Model, facts: Array, lessons: Array) -> Array:
    """A model that was rolled back has not counted the events of later periods."""
    cases, latest = lessons["case"], current_period(model.live.budgets.traffic)
    counted = (facts["origin"][cases] == LIVE) & (facts["period"][cases] <= latest)
    return np.flatnonzero(counted & (lessons["channel"] != COMPLETE))


def _recount(model: Model, facts: Array, lessons: Array, sign: int) -> Standing:
    """Count the labels in or out, then judge every source and the base rate afresh."""
    outcomes, traffic, policy = model.learnt.outcomes, model.live.budgets.traffic, model.policy
    count_labels(outcomes, policy, facts, lessons, sign)
    standing = judge_sources(outcomes, traffic, policy)
    strata = survey(outcomes, traffic, standing, policy.quality_days).all_events
    if strata.unlabelled()[ALLOW].any() and strata.bad[ALLOW].sum() < ENOUGH_MISSES:
        strata = survey(outcomes, traffic, standing, LONGEST_LOOK_BACK).all_events
    # Without labels on allowed events, the labels say nothing of the base rate.
    events = strata.sizes().sum() if strata.labels_on_allowed() else 0.0
    book, mix = model.learnt.labels, model.live.scores
    share = strata.bad_share(sigmoid(held_to_scores(logit(first_belief(book, mix, policy)), mix)))
    book.traffic["labels"], book.traffic["bad"] = events, events * share
    return standing


def _base_rates(model: Model, facts: Array) -> Array:
    """The best guess now at the base rate when each event happened, in log-odds."""
    book, mix, policy = model.learnt.labels, model.live.scores, model.policy
    recent = facts["period"] > current_period(model.live.budgets.traffic) - RECENT_PERIODS
    earlier = labelled_prior(book, mix, policy) if book.traffic["labels"].any() else facts["prior"]
    return np.where(recent, live_prior(book, mix, policy), earlier)
