"""The one scoring path and the one learning path, over batches of cases."""

import math

import numpy as np

from scoring import evidence
from scoring.cases import CONTENT, Cases
from scoring.decisions import decide, note_decision
from scoring.history import entities
from scoring.history.model import assess_history
from scoring.kernel import inner, kernel
from scoring.model import Model
from scoring.odds import logit, sigmoid
from scoring.outcomes.quality import note_outcome
from scoring.prior.base_rate import base_rate, enter_label, note_score, withdraw_label
from scoring.ragged import Array, Ragged, Record, copy_into, row
from scoring.text.model import assess_text, weigh_text


@kernel
def replay(model: Model, cases: Cases, first: int, lessons: Array, undo: Array) -> None:
    """Score the cases from row `first` on, and learn each lesson when it is due.

    With no lessons this scores a batch; with no case left to score it learns a batch of labels.
    Lessons come in the order of `due`. `undo` gets a row for each mention that is scored.
    """
    for lesson in lessons:
        due = min(max(lesson.due, first), len(cases.facts))
        _score(model, cases, first, due, undo)
        _learn(model, cases, lesson)
        first = due
    _score(model, cases, first, len(cases.facts), undo)


@inner
def _score(model: Model, cases: Cases, start: int, stop: int, undo: Array) -> None:
    learnt, live, scratch, policy, key = model
    for index in range(start, stop):
        text, fingerprint = weigh_text(learnt.text, scratch.text, key, cases, index)
        cases.facts[index].evidence = learnt.bias[0].mean + text
        for mention in row(cases.mentions, index):
            if mention.kind == CONTENT:
                mention.key = fingerprint
    for index in range(start, stop):
        fact = cases.facts[index]
        for at in range(cases.mentions.offsets[index], cases.mentions.offsets[index + 1]):
            entities.read(live.activity, learnt.reputations, fact, cases.mentions.data[at])
            entities.record(live.activity, fact, cases.mentions.data[at], undo[at])
        fact.evidence += assess_history(learnt.history, scratch.history, key, cases, index)[0]
        fact.prior = logit(base_rate(learnt.labels, live.scores, policy))
        fact.model = learnt.label_count[0]
        note_score(live.scores, policy, fact)


@inner
def _learn(model: Model, cases: Cases, lesson: Record) -> None:
    """One step of Bayesian logistic regression, over the bias, the text and the history at once."""
    learnt, live, scratch, policy, key = model
    index, bias = lesson.case, learnt.bias[0]
    fact = cases.facts[index]
    prior = enter_label(learnt.labels, live.scores, policy, fact, lesson)
    text, text_variance, words = assess_text(learnt.text, scratch.text, key, cases, index)
    past, past_variance, bins = assess_history(learnt.history, scratch.history, key, cases, index)

    log_odds = prior + bias.mean + text + past
    variance = bias.variance + text_variance + past_variance
    # The full weight of a rare audit sample makes the step unstable; its root does not.
    trust = math.sqrt(lesson.weight)
    damping = 1 / math.sqrt(1 + math.pi * variance / 8)
    probability, damped = sigmoid(log_odds), sigmoid(damping * log_odds)
    error = trust * (lesson.label - probability)
    lesson.pull = error / (1 + trust * damped * (1 - damped) * damping * variance)
    curvature = trust * probability * (1 - probability)
    shrink = curvature / (1 + curvature * variance)

    bias.mean += bias.variance * lesson.pull
    bias.variance -= bias.variance**2 * shrink
    evidence.learn(learnt.text, scratch.text.inputs, words, lesson, shrink)
    evidence.learn(learnt.history, scratch.history, bins, lesson, shrink)
    for mention in row(cases.mentions, index):
        entities.judge(learnt.reputations, mention.key, lesson.label, 1.0)
    note_outcome(learnt.outcomes, policy, fact, lesson, 1)
    learnt.label_count[0] += 1


@kernel
def unlearn(model: Model, cases: Cases, lessons: Array, receipts: Ragged) -> None:
    """Take lessons back. The ledger keeps no text, so the cases come with `text_receipts`."""
    learnt, _, scratch, policy, key = model
    for lesson in lessons:
        fact = cases.facts[lesson.case]
        words = copy_into(scratch.text.inputs.tokens, 0, row(receipts, lesson.case))
        evidence.unlearn(learnt.text, scratch.text.inputs, words, lesson)
        bins = assess_history(learnt.history, scratch.history, key, cases, lesson.case)[2]
        evidence.unlearn(learnt.history, scratch.history, bins, lesson)
        for mention in row(cases.mentions, lesson.case):
            entities.judge(learnt.reputations, mention.key, lesson.label, -1.0)
        withdraw_label(learnt.labels, fact, lesson)
        note_outcome(learnt.outcomes, policy, fact, lesson, -1)
        learnt.label_count[0] -= 1


@kernel
def decide_all(model: Model, facts: Array) -> None:
    """Decide scored cases. Rules have had their say by now, in `adjustment` and `forced`."""
    for fact in facts:
        decide(model.live.budgets, model.policy, fact)
        note_decision(model.live.budgets, model.policy, fact)


def follow(model: Model, facts: Array, mentions: Ragged, undo: Array) -> None:
    """Change the live state exactly as scoring and deciding these cases did elsewhere."""
    entities.follow_activity(model.live.activity, facts, mentions, undo)
    _follow_traffic(model, facts)


@kernel
def _follow_traffic(model: Model, facts: Array) -> None:
    for fact in facts:
        note_score(model.live.scores, model.policy, fact)
        note_decision(model.live.budgets, model.policy, fact)


def new_undo(mentions: Ragged) -> Array:
    return np.empty(len(mentions.data), entities.UNDO)
