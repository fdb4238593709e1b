"""Which labels are fair: chosen without regard to whether their events were bad.

Only fair labels stand for the unlabelled events around them. Nobody has to declare a source's
habits, because they show in what it labels and in what it says.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.outcomes.tally import FIRST_NAMED, SILENCE, SOURCES, Outcomes, tallies_in
from scoring.outcomes.traffic import (
    ALERTED,
    ALLOWED,
    AUDITED,
    EVENTS,
    LANES,
    UNASKED,
    Traffic,
    traffic_in,
    window,
)
from scoring.policy import Policy
from scoring.ragged import Array

NEARLY_ALL: Final = 0.95
CONSPICUOUS: Final = (
    3.0  # so many labels of a class were expected that their absence means something
)
STRAY: Final = 0.02  # a one-sided source still has a few corrections
ENRICHED: Final = 3.0  # times the bad labels that the scores expect
UNEVEN: Final = 2.0  # times the coverage of alerts, or that much less


class Standing(NamedTuple):
    fair: Array  # by source and lane
    matured: int | None  # the latest period in which silence has come to mean legitimate


class Habits(NamedTuple):
    """One source's labels on the events of some lanes."""

    events: float
    labels: float
    bad: float
    expected_bad: float

    @property
    def coverage(self) -> float:
        return self.labels / self.events if self.events else 0.0


def judge_sources(outcomes: Outcomes, traffic: Traffic, policy: Policy) -> Standing:
    """Each source is judged on the latest window that it has labelled."""
    fair = np.zeros((SOURCES, LANES), np.bool_)
    latest = outcomes.newest.reshape(SOURCES, LANES).max(axis=1) - 1
    for source in range(FIRST_NAMED, SOURCES):
        if latest[source] >= 0:
            periods = window(traffic, latest[source], policy.quality_days)
            tallies = tallies_in(outcomes, periods, source)
            events = traffic_in(traffic, periods)[EVENTS]
            sums = np.stack([events, tallies["labels"], tallies["bad"], tallies["expected_bad"]])
            fair[source] = _fair_lanes(sums.sum(axis=2))
    is_maturing = latest[SILENCE] >= 0 and math.isfinite(policy.assume_legit_after)
    return Standing(fair, int(latest[SILENCE]) if is_maturing else None)


def _fair_lanes(sums: Array) -> Array:
    alerts, audits, unasked, allowed = (
        Habits(*sums[:, lanes].sum(axis=1).tolist())
        for lanes in (ALERTED, [AUDITED], [UNASKED], ALLOWED)
    )
    two_sided = not _only_accuses(alerts, allowed) and not _only_acquits(alerts, audits)
    fair = np.zeros(LANES, np.bool_)
    fair[ALERTED] = two_sided or alerts.coverage >= NEARLY_ALL
    fair[UNASKED] = unasked.coverage >= NEARLY_ALL or (two_sided and _samples(alerts, unasked))
    # Misses that a source volunteers land on audit samples too, and are no answer to the audit.
    answers = audits.labels > audits.bad or unasked.bad == 0
    fair[AUDITED] = fair[UNASKED] or (two_sided and answers)
    return fair


def _only_accuses(alerts: Habits, allowed: Habits) -> bool:
    """As chargebacks do."""
    labels = alerts.labels + allowed.labels
    good = labels - alerts.bad - allowed.bad
    expected_good = labels - alerts.expected_bad - allowed.expected_bad
    return good <= STRAY * expected_good and (allowed.bad > 0 or expected_good >= CONSPICUOUS)


def _only_acquits(alerts: Habits, audits: Habits) -> bool:
    """As appeals against blocks do. A reviewer faced with a useless model answers audits too."""
    silent_on_bad = alerts.expected_bad >= CONSPICUOUS and alerts.bad <= STRAY * alerts.expected_bad
    return silent_on_bad and audits.coverage <= alerts.coverage / UNEVEN**2


def _samples(alerts: Habits, unasked: Habits) -> bool:
    """Whether labels that nobody asked for look like a plain sample of the allowed events."""
    if unasked.labels == unasked.bad:
        return False
    is_even = alerts.coverage / UNEVEN <= unasked.coverage <= alerts.coverage * UNEVEN
    return is_even or unasked.bad <= ENRICHED * unasked.expected_bad + 1
