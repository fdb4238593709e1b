"""The prior and the weight under which each label is learnt.

Choosing events by their scores leaves the odds that any one of them is bad as they were, so a fair
label is learnt under the base rate. Choosing them by their labels shifts only the prior, so any
other label is learnt under the share of bad labels in its own source.
"""

from typing import Final

import numpy as np

from scoring.cases import ALLOW, LIVE
from scoring.lessons import ASSUMED, COMPLETE
from scoring.model import Model
from scoring.outcomes.sources import Standing, judge_sources
from scoring.outcomes.strata import survey
from scoring.outcomes.tally import count_labels, places_of
from scoring.outcomes.traffic import UNASKED, current_period
from scoring.prior.base_rate import labelled_prior, live_prior
from scoring.ragged import Array

HEAVIEST: Final = 100.0
RECENT_PERIODS: Final = 2


def weigh_lessons(model: Model, facts: Array, lessons: Array) -> None:
    """Count the lessons as outcomes, and fill in `fair`, `prior` and `weight`."""
    lessons["weight"], lessons["fair"] = 1.0, False
    rows = _on_decided_events(facts, lessons)
    if not len(rows):
        return
    judged = facts[lessons["case"][rows]]
    standing = _recount(model, judged, lessons[rows], 1)
    sources, lanes = places_of(model.learnt.outcomes, judged, lessons[rows])
    priors = _base_rates(model, judged) + judged["adjustment"]
    stands_for = 1 / np.maximum(judged["chance"], np.finfo(np.float32).tiny)
    fair = standing.fair[sources, lanes]
    # A source that labels all kinds of event gives its audit samples no special weight.
    sampled = fair & ~standing.fair[sources, UNASKED]
    lessons["weight"][rows] = np.where(sampled, np.minimum(stands_for, HEAVIEST), 1.0)

    if standing.matured is not None:
        # Every bad allowed event draws a complaint, and only a sample of good ones is assumed.
        complaints = ~fair & (lessons["label"][rows] == 1) & (judged["decision"] == ALLOW)
        case_control = complaints | (lessons["channel"][rows] == ASSUMED)
        case_control &= judged["chance"] > 0
        priors += np.where(case_control, np.log(stands_for), 0.0)
        fair |= case_control
    lessons["fair"][rows], lessons["prior"][rows] = fair, priors


def withdraw_lessons(model: Model, facts: Array, lessons: Array) -> None:
    rows = _on_decided_events(facts, lessons)
    if len(rows):
        _recount(model, facts[lessons["case"][rows]], lessons[rows], -1)


def _on_decided_events(facts: Array, lessons: Array) -> Array:
    live = facts["origin"][lessons["case"]] == LIVE
    return np.flatnonzero(live & (lessons["channel"] != COMPLETE))


def _recount(model: Model, facts: Array, lessons: Array, sign: int) -> Standing:
    """Count the labels in or out, then judge every source and the base rate afresh."""
    outcomes, traffic, policy = model.learnt.outcomes, model.live.budgets.traffic, model.policy
    count_labels(outcomes, policy, facts, lessons, sign)
    standing = judge_sources(outcomes, traffic, policy)
    strata = survey(outcomes, traffic, policy, standing).all_events
    labels = strata.labels_on_allowed()
    model.learnt.labels.traffic["labels"] = labels
    model.learnt.labels.traffic["bad"] = labels * strata.bad_share()
    return standing


def _base_rates(model: Model, facts: Array) -> Array:
    """The best guess now at the base rate when each event happened, in log-odds."""
    book, policy = model.learnt.labels, model.policy
    recent = facts["period"] > current_period(model.live.budgets.traffic) - RECENT_PERIODS
    earlier = labelled_prior(book, policy) if book.traffic["labels"].any() else facts["prior"]
    return np.where(recent, live_prior(book, model.live.scores, policy), earlier)
