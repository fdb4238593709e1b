"""The one scoring path and the one learning path, over batches of cases."""

from typing import Final

import numpy as np

from scoring import cases as case_columns
from scoring import kinds, ragged
from scoring.cases import CONTENT, Cases, has_text
from scoring.decisions import Budgets, decide, note_decision
from scoring.history import activity, entities
from scoring.history.learning import learn_history, unlearn_history
from scoring.history.model import weigh_history
from scoring.history.observation import LOOKAHEAD
from scoring.kernel import inlined, kernel
from scoring.model import Model
from scoring.policy import Policy
from scoring.prior.base_rate import doubt, enter_label, live_prior, withdraw_label
from scoring.prior.mix import note_score
from scoring.prior.weighing import weigh_lessons, withdraw_lessons
from scoring.ragged import Array, Ragged, Record, row
from scoring.text.calibration import expect_drift
from scoring.text.model import learn_text, score_text, text_receipts, unlearn_text
from scoring.text.novelty import note_words

_NO_UNDO: Final = np.zeros(0, activity.UNDO)


def replay(model: Model, cases: Cases, first: int, lessons: Array, undo: Array | None) -> None:
    """Score the cases from row `first` on, and learn each lesson when it is due.

    With no lessons this scores a batch; with no case left to score it learns a batch of labels.
    Lessons come in the order of `due`. `undo` gets a row for each mention that is scored.
    With no `undo`, the cases keep the readings that another model took, and this one takes none.
    """
    if len(lessons):
        weigh_lessons(model, cases.facts, lessons)
    _replay(model, cases, first, lessons, _NO_UNDO if undo is None else undo, undo is not None)
    if len(lessons):
        _teach_kinds(model, cases, lessons, None)


@kernel
def _replay(
    model: Model, cases: Cases, first: int, lessons: Array, undo: Array, reading: bool
) -> None:
    end = len(cases.facts)
    for turn in range(len(lessons) + 1):
        due = min(max(lessons[turn].due, first), end) if turn < len(lessons) else end
        _score(model, cases, first, due, undo, reading)
        if turn < len(lessons):
            if reading and turn + LOOKAHEAD < len(lessons):
                soon = row(cases.mentions, lessons[turn + LOOKAHEAD].case)
                entities.prefetch_reputations(model.learnt.reputations.rows, soon)
            _learn(model, cases, lessons[turn], reading)
        first = due


@inlined
def _score(model: Model, cases: Cases, start: int, stop: int, undo: Array, reading: bool) -> None:
    learnt, live, scratch, policy, _ = model
    for index in range(start, stop):
        if not has_text(cases, index):
            cases.facts[index].evidence = 0.0
            continue
        text, fingerprint = score_text(learnt.text, live.words[0], scratch.text[0], cases, index)
        cases.facts[index].evidence = text
        for mention in row(cases.mentions, index):
            if reading and mention.kind == CONTENT:
                mention.key = fingerprint
    for index in range(start, stop):
        fact = cases.facts[index]
        fact.prior = live_prior(learnt.labels, live.scores, policy)
        fact.doubt = doubt(learnt.labels, learnt.history.plain)
        known, mentions = learnt.reputations.rows, row(cases.mentions, index)
        if reading:
            entities.take_readings(
                live.activity, live.traffic, known, fact, cases.mentions, index, undo
            )
        fact.evidence += weigh_history(learnt.history, scratch.history, fact, mentions)
        fact.model = learnt.label_count[0]
        note_score(live.scores, fact)


@inlined
def _learn(model: Model, cases: Cases, lesson: Record, reading: bool) -> None:
    """The text learns from a label first, and the history learns what the text left over."""
    learnt, live, scratch, policy, _ = model
    index = lesson.case
    fact, mentions = cases.facts[index], row(cases.mentions, index)
    log_odds = enter_label(learnt.labels, live.scores, policy, fact, lesson)
    if has_text(cases, index):
        if lesson.fair:
            expect_drift(learnt.text.beliefs, learnt.text.clock[0])
        log_odds += learn_text(learnt.text, scratch.text[0], cases, lesson, log_odds)
    labels = learnt.label_count[0]
    learn_history(learnt.history, scratch.history, fact, mentions, lesson, log_odds, labels)
    if reading:
        entities.judge(learnt.reputations, fact, mentions, lesson.label)
    learnt.label_count[0] += 1


def unlearn(model: Model, cases: Cases, lessons: Array, receipts: Ragged) -> None:
    """Take lessons back. The ledger keeps no text, so the cases come with `text_receipts`."""
    withdraw_lessons(model, cases.facts, lessons)
    _unlearn(model, cases, lessons, receipts)
    _teach_kinds(model, cases, lessons, receipts)


def _teach_kinds(model: Model, cases: Cases, lessons: Array, receipts: Ragged | None) -> None:
    """Learn the kinds that bad labels name or, given the cases' receipts, take them back."""
    if not lessons["kind"].any():
        return
    learnt, _, scratch, _, _ = model
    named = lessons[(lessons["kind"] != 0) & (lessons["label"] == 1)]
    rows = named["case"].copy()
    cases = case_columns.take(cases, rows)
    if receipts is None:
        sign, receipts = 1, text_receipts(learnt.text, scratch.text, cases)
    else:
        sign, receipts = -1, ragged.take(receipts, rows)
    cells = kinds.cells_of(learnt.history, scratch.history, cases, receipts)
    kinds.teach(learnt.kinds, cells, named["kind"], sign)


@kernel
def _unlearn(model: Model, cases: Cases, lessons: Array, receipts: Ragged) -> None:
    learnt, _, scratch, _, _ = model
    for lesson in lessons:
        unlearn_text(learnt.text, scratch.text[0], row(receipts, lesson.case), lesson)
        fact, mentions = cases.facts[lesson.case], row(cases.mentions, lesson.case)
        unlearn_history(learnt.history, scratch.history, fact, mentions, lesson)
        entities.withdraw(learnt.reputations, fact, mentions, lesson.label)
        withdraw_label(learnt.labels, lesson)
        learnt.label_count[0] -= 1


def decide_all(model: Model, facts: Array) -> None:
    """Decide scored cases. Rules have had their say by now, in `adjustment` and `forced`."""
    _note_decisions(model.live.budgets, model.policy, facts, True)


def note_decisions(model: Model, facts: Array) -> None:
    """Count decisions that were taken elsewhere."""
    _note_decisions(model.live.budgets, model.policy, facts, False)


@kernel
def _note_decisions(budgets: Budgets, policy: Policy, facts: Array, deciding: bool) -> None:
    for fact in facts:
        if deciding:
            decide(budgets, policy, fact)
        note_decision(budgets, policy, fact)


def follow(model: Model, facts: Array, mentions: Ragged, undo: Array) -> None:
    """Change the live state exactly as scoring and deciding these cases did elsewhere."""
    entities.follow_activity(model.live.activity, model.live.traffic, facts, mentions, undo)
    _follow_traffic(model, facts)


@kernel
def _follow_traffic(model: Model, facts: Array) -> None:
    for fact in facts:
        note_words(model.live.words[0], fact)
        note_score(model.live.scores, fact)
        note_decision(model.live.budgets, model.policy, fact)


def new_undo(mentions: Ragged) -> Array:
    return np.empty(len(mentions.data), activity.UNDO)
