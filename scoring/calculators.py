"""Bayes' rule on single numbers. Only `math` is imported, so that planning starts at once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

NEGLIGIBLE = 1e-18


def decibans(odds: float) -> float:
    return 10 * math.log10(odds) if odds else -math.inf


def to_decibans(probability: float) -> float:
    return decibans(probability) - decibans(1 - probability)


def to_probability(score: float) -> float:
    """The probability at a score in decibans, however far from zero that is."""
    smaller_odds = math.pow(10, -abs(score) / 10)
    return (1 if score > 0 else smaller_odds) / (1 + smaller_odds)


class Shares(NamedTuple):
    """The four things that can happen to an event, as shares of all events."""

    caught: float
    missed: float
    false_alarms: float
    passed: float


def alarm_shares(base_rate: float, recall: float, false_alarm_rate: float, stages: int) -> Shares:
    """What happens when an alert needs all of `stages` independent tests to agree."""
    caught = base_rate * recall**stages
    false_alarms = (1 - base_rate) * false_alarm_rate**stages
    return Shares(caught, base_rate - caught, false_alarms, 1 - base_rate - false_alarms)


def false_alarm_rate_for(precision: float, base_rate: float, recall: float) -> float:
    """The highest false-alarm rate that still gives this precision."""
    return min(1.0, base_rate * recall * (1 - precision) / (precision * (1 - base_rate)))


def posteriors(priors: Sequence[float], observations: Sequence[Sequence[float]]) -> list[float]:
    """Each hypothesis's probability, after observations given as one likelihood a hypothesis."""
    scores = [sum(map(decibans, terms)) for terms in zip(priors, *observations, strict=True)]
    if max(scores) == -math.inf:
        raise ValueError("every hypothesis is ruled out")
    weights = [math.pow(10, (score - max(scores)) / 10) for score in scores]
    return [weight / sum(weights) for weight in weights]


def at_base_rate(probability: float, trained_rate: float, base_rate: float) -> float:
    """Swap the prior that a model was trained under for the live one; the evidence stays."""
    evidence = to_decibans(probability) - to_decibans(trained_rate)
    return to_probability(to_decibans(base_rate) + evidence)


def cost_threshold(miss_cost: float, false_alarm_cost: float) -> float:
    """The probability above which an alert is cheaper, in expectation, than silence."""
    return false_alarm_cost / (false_alarm_cost + miss_cost)


class Record(NamedTuple):
    hits: int
    tries: int


def probability_second_better(first: Record, second: Record) -> float:
    """The chance that the second true rate is the higher, under flat priors.

    A rate's posterior is that of the (hits + 1)th smallest of (tries + 1) uniform numbers. So the
    first rate is the lower when more than `first.hits` of the smallest (all hits + 1) numbers are
    its own: the tail of a hypergeometric distribution, summed here outwards from its peak.
    """
    own, other, drawn = first.tries + 1, second.tries + 1, first.hits + second.hits + 1

    def rise(count: int) -> float:
        return (own - count) * (drawn - count) / ((count + 1) * (other - drawn + count + 1))

    peak = (drawn + 1) * (own + 1) // (own + other + 2)
    weights = {peak: 1.0}
    count = peak
    while count < min(own, drawn) and weights[count] > NEGLIGIBLE:
        weights[count + 1] = weights[count] * rise(count)
        count += 1
    count = peak
    while count > max(0, drawn - other) and weights[count] > NEGLIGIBLE:
        weights[count - 1] = weights[count] / rise(count - 1)
        count -= 1
    tail = sum(weight for count, weight in weights.items() if count > first.hits)
    return tail / sum(weights.values())
