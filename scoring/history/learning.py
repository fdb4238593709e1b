"""How the history's evidence learns from a label, and takes one back."""

import math
from typing import Final

import numpy as np

from scoring.beliefs import allow_for_drift, recover, update
from scoring.hashing import mix
from scoring.history import bins, network, plain
from scoring.history.arithmetic import clamp
from scoring.history.buckets import enrol, scaled
from scoring.history.hunches import BAD_RECORD, HUNCHES
from scoring.history.model import (
    BIAS,
    BINS,
    FIRST_VARIANCES,
    NETWORK,
    TERMS,
    UNSEEN,
    History,
    HistoryScratch,
    blended,
    bounded,
    lay_out,
    unseen_share,
    verdict_on,
)
from scoring.history.traffic import FIELDS
from scoring.kernel import inlined, inner
from scoring.odds import sigmoid
from scoring.ragged import Array, Record
from scoring.regression import step

# A mature model learns little from a good event that it took for good, so it studies a sample.
_YOUNG: Final = 5000  # labels
_LEAST_CHANCE: Final = 1 / 16
_DOUBTFUL: Final = 0.05  # a probability from which every label is studied
_CHANCES: Final = 1 << 20

_RECOVERY: Final = 1e-4  # of the blend's lost variance, at each step
_DRIFTS: Final = np.array([*[0.0] * HUNCHES, 0.04, 0.04, 1.0, 8.0])


@inlined
def learn_history(
    history: History,
    scratch: HistoryScratch,
    fact: Record,
    mentions: Array,
    lesson: Record,
    given: float,
    labels: int,
) -> None:
    """Learn what a case's amount and readings add to the log-odds `given`."""
    lesson.studied = 1.0 if history.plain else _chance_of_study(fact, lesson.label, labels)
    if not lesson.studied:
        return
    if lesson.fair and not fact.message:
        allow_for_drift(history.blend[0].covariance, _DRIFTS, labels)
    for mention in mentions[:FIELDS]:
        enrol(history.fields, mention.field)
    if history.plain:
        count = plain.write_tokens(scratch.tokens, history.fields, fact, mentions)
        plain.count(history.bins, scratch.tokens[:count], lesson.label, lesson.weight)
    else:
        _study(history, scratch, fact, mentions, lesson, given)


@inlined
def _chance_of_study(fact: Record, label: int, labels: int) -> float:
    """The chance with which a label was drawn to be studied, or 0 if it was not drawn."""
    if label or labels <= _YOUNG:
        return 1.0
    doubt = sigmoid(fact.prior + fact.evidence) / _DOUBTFUL
    chance = clamp(max(doubt, _YOUNG / labels), _LEAST_CHANCE, 1.0)
    return chance if scaled(mix(fact.id, labels), _CHANCES) < chance * _CHANCES else 0.0


@inner
def _study(
    history: History,
    scratch: HistoryScratch,
    fact: Record,
    mentions: Array,
    lesson: Record,
    given: float,
) -> None:
    """The bins and the network each try to explain the label alone, so their mistakes differ."""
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
        history.records[lesson.label] += terms[BAD_RECORD] > 0
        variance = network.variance_of(history.network, scratch.network[0])
        lesson.network_pull, shrink = step(hunched + terms[NETWORK], variance, lesson.label, trust)
        network.learn(history.network, scratch.network[0], lesson.network_pull, shrink)
    _learn_blend(history.blend, scratch, fact, given, lesson.label, trust)


@inlined
def _learn_blend(
    blend: Array, scratch: HistoryScratch, fact: Record, given: float, label: int, trust: float
) -> None:
    kind = int(fact.message != 0)
    mean, covariance = blend[kind].mean, blend[kind].covariance
    evidence = blended(blend, scratch.terms, fact, TERMS)
    if not fact.message:
        evidence = bounded(blend, evidence, fact)
        _to_slopes(scratch.terms, evidence, unseen_share(blend))
    update(mean, covariance, scratch.terms, scratch.moves, given + evidence, label, trust)
    recover(covariance, FIRST_VARIANCES[kind], _RECOVERY)
    for term in range(BIAS):
        mean[term] = max(mean[term], 0.0)  # no term may count for the opposite of what it says


@inlined
def _to_slopes(terms: Array, evidence: float, unseen: float) -> None:
    """Replace each term by the slope of the bounded evidence along its weight."""
    if_bad = unseen * math.exp(-evidence)  # the chance that this event is an unseen fraud
    for term in range(UNSEEN):
        terms[term] *= 1 - if_bad
    terms[UNSEEN] = if_bad - unseen


@inner
def unlearn_history(
    history: History, scratch: HistoryScratch, fact: Record, mentions: Array, lesson: Record
) -> None:
    """Take a lesson's counts back exactly, and its steps approximately."""
    if not lesson.studied:
        return
    if history.plain:
        count = plain.write_tokens(scratch.tokens, history.fields, fact, mentions)
        plain.count(history.bins, scratch.tokens[:count], lesson.label, -lesson.weight)
        return
    written = scratch.tokens[: lay_out(history, scratch, fact, mentions)]
    weight = lesson.weight / lesson.studied
    bins.count(history.bins, written, lesson.label, -weight, lesson.bins_era)
    bins.learn(history.bins, written, -lesson.bins_pull, 0.0)
    if not fact.message:
        network.learn(history.network, scratch.network[0], -lesson.network_pull, 0.0)
