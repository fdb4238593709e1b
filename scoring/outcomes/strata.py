"""The events of a window in strata, each with its fair labels.

A stratum is a decision and a band of probability. Its labels speak for its unlabelled events
however few were asked for or answered, which is what corrects every figure for selection.
"""

from typing import Final, NamedTuple

import numpy as np

from scoring.cases import ALLOW, DECISIONS
from scoring.outcomes.sources import Standing
from scoring.outcomes.tally import SOURCES, Outcomes, tallies_in
from scoring.outcomes.traffic import (
    ALERTED,
    ALLOWED,
    AUDITED,
    LANES,
    UNASKED,
    Traffic,
    current_period,
    traffic_in,
    window,
)
from scoring.ragged import Array

MODEL_STRENGTH: Final = 1.0  # labels that a stratum's mean probability is worth
MISSED_SHARE: Final = 0.5  # of bad events, until audits say otherwise


class Strata(NamedTuple):
    """Each array is by decision and band."""

    periods: range
    events: Array
    expected_bad: Array
    miss_cost: Array  # had all its events been bad
    false_alarm_cost: Array  # had all been good
    labels: Array
    bad: Array
    known_miss_cost: Array  # of the events labelled bad
    known_false_alarm_cost: Array  # of those labelled good
    # What the labels are worth as a plain sample, once unequal audit chances are allowed for.
    sample: Array
    sample_bad: Array

    def probabilities(self) -> Array:
        return ratio(self.expected_bad, self.events)

    def labels_on_allowed(self) -> float:
        return float(self.labels[ALLOW].sum())

    def unlabelled(self) -> Array:
        unlabelled: Array = np.maximum(self.events - self.labels, 0)
        return unlabelled

    def sizes(self) -> Array:
        """A label can reach a replica just before its event does."""
        sizes: Array = np.maximum(self.events, self.labels)
        return sizes

    def bad_share(self, belief: float) -> float:
        """Misses are counted from labels alone, since the scores have the base rate in them."""
        believed = self.sample_bad + MODEL_STRENGTH * self.probabilities()
        rates = believed / (self.sample + MODEL_STRENGTH)
        found, sampled = self.sample_bad[ALLOW].sum(), self.sample[ALLOW].sum()
        # The belief is worth one miss.
        rates[ALLOW] = (found + 1) / (sampled + 1 / (MISSED_SHARE * belief))
        return float((self.bad + self.unlabelled() * rates).sum() / max(self.sizes().sum(), 1))


class Survey(NamedTuple):
    """Slow labels hold a window back, so that it covers events that they have reached."""

    alerts: Strata  # up to the latest alert with a fair label
    all_events: Strata  # up to the latest period with fair labels on both sides of the threshold


def survey(outcomes: Outcomes, traffic: Traffic, standing: Standing, days: int) -> Survey:
    latest = np.where(standing.fair, outcomes.newest.reshape(SOURCES, LANES), 0) - 1
    last_alert, last_allowed = int(latest[:, ALERTED].max()), int(latest[:, ALLOWED].max())
    # The latest period to mature may have done so only in part.
    last_silent = -1 if standing.matured is None else standing.matured - 1
    by_silence = last_silent > last_allowed

    def strata(last: int, silent: bool) -> Strata:
        last = current_period(traffic) if last < 0 else last
        periods = window(traffic, last, days)
        return _strata(outcomes, traffic, standing, periods, silent)

    last_event = max(last_allowed, last_silent)
    alerts = strata(last_alert, False)
    if last_event == last_alert and not by_silence:
        return Survey(alerts, alerts)
    return Survey(alerts, strata(last_event, by_silence))


def _strata(
    outcomes: Outcomes, traffic: Traffic, standing: Standing, periods: range, by_silence: bool
) -> Strata:
    sources = np.flatnonzero(outcomes.newest.reshape(SOURCES, LANES).any(axis=1))
    tallies, fair = tallies_in(outcomes, periods, sources), standing.fair[sources]
    if by_silence:
        fair[:, ALLOWED] = True

    def total(values: Array) -> Array:
        return _by_decision((values * fair[..., np.newaxis]).sum(axis=0))

    events, *expected = (_by_decision(sums) for sums in traffic_in(traffic, periods))
    labels, *known = (
        total(tallies[name]) for name in ("labels", "bad", "miss_cost", "false_alarm_cost")
    )
    if by_silence:
        labels[ALLOW] = events[ALLOW]

    # Kish's effective size, for the sources that saw allowed events only through the audit.
    weighted = ~fair[:, UNASKED, np.newaxis, np.newaxis]
    effective = ratio(tallies["weight"] ** 2, tallies["squared_weight"])
    effective_bad = effective * ratio(tallies["weighted_bad"], tallies["weight"]).clip(0, 1)
    sample = total(np.where(weighted, effective, tallies["labels"]))
    sample_bad = total(np.where(weighted, effective_bad, tallies["bad"]))
    return Strata._make([periods, events, *expected, labels, *known, sample, sample_bad])


def _by_decision(by_lane: Array) -> Array:
    merged = by_lane[: len(DECISIONS)].copy()
    merged[ALLOW] += by_lane[AUDITED]
    return merged


def ratio(above: Array, below: Array) -> Array:
    """Their quotient, and 0 where there is nothing to divide by."""
    quotient: Array = np.divide(above, below, out=np.zeros(np.shape(above)), where=below > 0)
    return quotient
