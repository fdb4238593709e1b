"""The evidence in a case's amount and readings: a learnt blend of bins, a network and hunches.

It is learnt as a correction to the prior and the text, which are learnt without it. So a text's
evidence stands alone, and what a clean sender can take off it has a bound that means something.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.hashing import mix
from scoring.history import bins, hunches, network, readings, tokens
from scoring.history.arithmetic import clamp
from scoring.history.bins import Bins
from scoring.history.buckets import enrol, place_in, scaled
from scoring.history.hunches import HUNCHES
from scoring.history.network import Network
from scoring.history.reputations import VERDICT_WEIGHTS
from scoring.history.traffic import FIELDS
from scoring.kernel import inlined, inner
from scoring.odds import DECIBANS_PER_NAT, sigmoid
from scoring.ragged import Array, Record
from scoring.regression import GAUSSIAN, step

# The terms of the blend, after the hunches.
BINS, NETWORK, BIAS, TERMS = range(HUNCHES, HUNCHES + 4)

MOST_TRUST: Final = -3 / DECIBANS_PER_NAT  # all that a clean history can do for a message
_LIMIT: Final = 100.0

# A mature model learns little from a good event that it took for good, so it studies a sample.
_YOUNG: Final = 5000  # labels
_LEAST_CHANCE: Final = 1 / 16
_DOUBTFUL: Final = 0.05  # a probability from which every label is studied
_CHANCES: Final = 1 << 20

_HUNCH_VARIANCE: Final = 0.02
# By `fact.message`: the first mean and variance of each term's weight.
_FIRST_BLEND: Final = [
    [
        *((weight, _HUNCH_VARIANCE) for weight in hunches.FIRST_WEIGHTS),
        *[(0.5, 0.005), (0.5, 0.005), (0.0, 0.05)],
    ],
    [
        *((weight, _HUNCH_VARIANCE) for weight in hunches.FIRST_WEIGHTS),
        *[(0.3, 0.05), (0.0, 0.0), (0.0, 0.0)],
    ],
]
_FIRST_VARIANCES: Final = np.array(_FIRST_BLEND)[:, :, 1].copy()
_RECOVERY: Final = 1e-4


class History(NamedTuple):
    fields: Array
    bins: Bins
    network: Network
    blend: Array


class HistoryScratch(NamedTuple):
    tokens: Array
    network: Array
    terms: Array


def new_history(plain: bool) -> History:
    return History(
        fields=np.zeros(FIELDS, np.dtype([("name", "u4"), ("taken", "?")], align=True)),
        bins=bins.new_bins(plain),
        network=network.new_network(),
        blend=np.array(_FIRST_BLEND, GAUSSIAN).ravel(),
    )


def new_history_scratch() -> HistoryScratch:
    written = np.zeros(tokens.MOST_TOKENS, np.uint32)
    return HistoryScratch(written, np.zeros(1, network.PASS), np.zeros(TERMS))


@inner
def lay_out(history: History, scratch: HistoryScratch, fact: Record, mentions: Array) -> int:
    """Write a case's tokens and terms, and return the number of tokens."""
    terms, state, rows = scratch.terms, scratch.network[0], history.network.inner.rows
    for term in range(TERMS):
        terms[term] = 0.0
    terms[BIAS], terms[hunches.ODD_AMOUNT] = 1.0, hunches.event_strength(fact)
    count = tokens.event_tokens(scratch.tokens, fact)
    if not fact.message:
        network.feed_event(rows, state, fact)
    for mention in mentions[:FIELDS]:
        field = place_in(history.fields, mention.field)
        count = tokens.mention_tokens(scratch.tokens, count, fact, mention, field)
        hunches.gather(terms, fact, mention)
        if not fact.message:
            network.feed_mention(rows, state, mention, field)
    if not fact.message:
        terms[NETWORK] = network.output(history.network.outer[0], state)
    terms[BINS] = bins.weigh(history.bins, scratch.tokens[:count])
    return count


@inlined
def weight_of(blend: Array, fact: Record, term: int) -> Record:
    return blend[TERMS * (fact.message != 0) + term]


@inlined
def blended(blend: Array, terms: Array, fact: Record, count: int) -> float:
    """The sum of the first `count` terms."""
    total = 0.0
    for term in range(count):
        total += weight_of(blend, fact, term).mean * terms[term]
    return total


@inlined
def verdict_on(mentions: Array) -> float:
    """The evidence in a label on the account. It is fixed, so it works in the youngest model."""
    if len(mentions) == 0 or mentions[0].readings[readings.VERDICT] == readings.MISSING:
        return 0.0
    return VERDICT_WEIGHTS[int(readings.value_of(mentions[0], readings.VERDICT) > 0)]


@inlined
def bounded(total: float, fact: Record) -> float:
    if math.isnan(total):
        return 0.0
    return clamp(total, MOST_TRUST if fact.message else -_LIMIT, _LIMIT)


@inlined
def weigh_history(
    history: History, scratch: HistoryScratch, fact: Record, mentions: Array
) -> float:
    if fact.message and len(mentions) == 0:
        return 0.0
    lay_out(history, scratch, fact, mentions)
    total = scratch.terms[BINS]
    if not history.bins.plain:
        total = bounded(blended(history.blend, scratch.terms, fact, TERMS), fact)
    return float(total + verdict_on(mentions))


@inlined
def chance_of_study(history: History, fact: Record, label: int, labels: int) -> float:
    """The chance with which a label was drawn to be studied, or 0 if it was not drawn."""
    if label or labels <= _YOUNG or history.bins.plain:
        return 1.0
    doubt = sigmoid(fact.prior + fact.evidence) / _DOUBTFUL
    chance = clamp(max(doubt, _YOUNG / labels), _LEAST_CHANCE, 1.0)
    return chance if scaled(mix(fact.id, labels), _CHANCES) < chance * _CHANCES else 0.0


@inner
def study(
    history: History,
    scratch: HistoryScratch,
    fact: Record,
    mentions: Array,
    lesson: Record,
    given: float,
) -> None:
    """Learn what the amount and the readings add to the log-odds `given`.

    The bins and the network each try to explain the label alone, so their mistakes differ.
    """
    for mention in mentions[:FIELDS]:
        enrol(history.fields, mention.field)
    terms, written = scratch.terms, scratch.tokens[: lay_out(history, scratch, fact, mentions)]
    given += verdict_on(mentions)
    hunched = given + blended(history.blend, terms, fact, HUNCHES)
    trust = math.sqrt(lesson.weight) / lesson.studied

    variance = bins.variance_of(history.bins, written)
    lesson.bins_pull, shrink = step(hunched + terms[BINS], variance, lesson.label, trust)
    bins.learn(history.bins, written, lesson.bins_pull, shrink)
    lesson.bins_era = bins.begin_label(history.bins, lesson.label)
    bins.count(history.bins, written, lesson.label, lesson.weight / lesson.studied, lesson.bins_era)
    if not fact.message:
        variance = network.variance_of(history.network, scratch.network[0])
        lesson.network_pull, shrink = step(hunched + terms[NETWORK], variance, lesson.label, trust)
        network.learn(history.network, scratch.network[0], lesson.network_pull, shrink)
    _learn_blend(history.blend, terms, fact, given, lesson.label, trust)


@inlined
def _learn_blend(
    blend: Array, terms: Array, fact: Record, given: float, label: int, trust: float
) -> None:
    variance = 0.0
    for term in range(TERMS):
        variance += weight_of(blend, fact, term).variance * terms[term] ** 2
    pull, shrink = step(given + blended(blend, terms, fact, TERMS), variance, label, trust)
    for term in range(TERMS):
        weight = weight_of(blend, fact, term)
        moved = weight.variance * terms[term]
        # No term may turn into evidence for the opposite of what it says.
        weight.mean = max(weight.mean + moved * pull, -_LIMIT if term == BIAS else 0.0)
        lost = _FIRST_VARIANCES[int(fact.message != 0), term] - weight.variance
        weight.variance += _RECOVERY * lost - moved**2 * shrink


@inner
def unstudy(
    history: History, scratch: HistoryScratch, fact: Record, mentions: Array, lesson: Record
) -> None:
    """Take a lesson's counts back exactly, and its steps approximately."""
    written = scratch.tokens[: lay_out(history, scratch, fact, mentions)]
    weight = lesson.weight / lesson.studied
    bins.count(history.bins, written, lesson.label, -weight, lesson.bins_era)
    bins.learn(history.bins, written, -lesson.bins_pull, 0.0)
    if not fact.message:
        network.learn(history.network, scratch.network[0], -lesson.network_pull, 0.0)
