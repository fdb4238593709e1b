"""Smoothed naive-Bayes ratios, with a Bayesian logistic regression over them."""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.kernel import inlined, inner
from scoring.ragged import Array, Record
from scoring.tables import Table, new_table

FAMILY_SHIFT: Final = 24  # a token is its family above its slot
SLOT_MASK: Final = (1 << FAMILY_SHIFT) - 1
FAMILIES: Final = 256
SMOOTHING: Final = 0.1

SLOT: Final = np.dtype([("bad", "f4"), ("good", "f4"), ("correction", "f4"), ("learnt", "f4")])
GAIN: Final = np.dtype([("mean", "f8"), ("variance", "f8")])


class Evidence(NamedTuple):
    slots: Table  # a slot's variance is `correction_variance` less what it has `learnt`
    gains: Array
    totals: Array  # good and bad labels
    family_weights: Array
    correction_variance: float
    plain: bool


class Inputs(NamedTuple):
    """Scratch: one event's tokens, and what each feeds the regression."""

    tokens: Array
    terms: Array  # each token's share of the evidence
    corrections: Array
    gains: Array


def new_evidence(
    bits: int, weights: Array, gain_variance: float, correction_variance: float, plain: bool
) -> Evidence:
    gains = np.zeros(len(weights), GAIN)
    gains["mean"], gains["variance"] = 0.25, gain_variance
    slots = new_table(1 << bits, SLOT)
    return Evidence(slots, gains, np.zeros(2), weights, correction_variance, plain)


def new_inputs(capacity: int) -> Inputs:
    tokens = np.zeros(capacity, np.uint32)
    return Inputs(tokens, np.zeros(capacity), np.zeros(capacity), np.zeros(FAMILIES))


@inlined
def token_of(evidence: Evidence, family: int, hashed: np.uint64) -> np.int64:
    return (family << FAMILY_SHIFT) | (
        np.int64(hashed >> np.uint64(8)) & (len(evidence.slots.rows) - 1)
    )


@inlined
def _ratio(evidence: Evidence, bad: float, good: float) -> float:
    goods, bads = evidence.totals[0], evidence.totals[1]
    if bad + good <= 0 or goods <= 0 or bads <= 0:
        return 0.0
    if evidence.plain:
        return math.log((bad + 1) * (goods + 2) / ((good + 1) * (bads + 2)))
    pseudo = SMOOTHING * (goods + bads) / (bad + good)
    return math.log((bad + SMOOTHING) * (goods + pseudo) / ((good + SMOOTHING) * (bads + pseudo)))


@inner
def assess(evidence: Evidence, inputs: Inputs, count: int) -> tuple[float, float]:
    """The evidence of the first `count` tokens and its variance. Leaves the inputs for `learn`."""
    squares = 1e-12
    for token in inputs.tokens[:count]:
        squares += evidence.family_weights[token >> FAMILY_SHIFT] ** 2
    for family in range(len(evidence.gains)):
        inputs.gains[family] = 0.0
    total, variance = 0.0, 0.0
    for index in range(count):
        family = inputs.tokens[index] >> FAMILY_SHIFT
        slot = evidence.slots.rows[inputs.tokens[index] & SLOT_MASK]
        ratio = _ratio(evidence, slot.bad, slot.good)
        share = evidence.family_weights[family] / math.sqrt(squares)
        reach = share * (abs(ratio) + 0.5)
        term = evidence.gains[family].mean * share * ratio + slot.correction * reach
        inputs.terms[index] = ratio if evidence.plain else term
        inputs.corrections[index] = reach
        inputs.gains[family] += share * ratio
        total += inputs.terms[index]
        variance += (evidence.correction_variance - slot.learnt) * reach**2
    for family in range(len(evidence.gains)):
        variance += evidence.gains[family].variance * inputs.gains[family] ** 2
    return total, variance


@inner
def learn(evidence: Evidence, inputs: Inputs, count: int, lesson: Record, shrink: float) -> None:
    """Move the Gaussians by the lesson's pull, then count its tokens. Call `assess` first."""
    for family in range(len(evidence.gains)):
        gain = evidence.gains[family]
        moved = gain.variance * inputs.gains[family]
        gain.mean += moved * lesson.pull
        gain.variance -= moved**2 * shrink
    for index in range(count):
        slot = evidence.slots.rows[inputs.tokens[index] & SLOT_MASK]
        moved = (evidence.correction_variance - slot.learnt) * inputs.corrections[index]
        slot.correction += moved * lesson.pull
        slot.learnt += moved**2 * shrink
    _count(evidence, inputs.tokens[:count], lesson.label, lesson.weight)


@inner
def unlearn(evidence: Evidence, inputs: Inputs, count: int, lesson: Record) -> None:
    """Take a lesson's counts back exactly, and its corrections approximately."""
    _count(evidence, inputs.tokens[:count], lesson.label, -lesson.weight)
    assess(evidence, inputs, count)
    for index in range(count):
        slot = evidence.slots.rows[inputs.tokens[index] & SLOT_MASK]
        moved = (evidence.correction_variance - slot.learnt) * inputs.corrections[index]
        slot.correction -= moved * lesson.pull


@inner
def _count(evidence: Evidence, tokens: Array, label: int, weight: float) -> None:
    if len(tokens):
        evidence.totals[label] += weight
    for token in tokens:
        slot = evidence.slots.rows[token & SLOT_MASK]
        slot.bad += weight * label
        slot.good += weight * (1 - label)
        evidence.slots.changed[token & SLOT_MASK] = True
