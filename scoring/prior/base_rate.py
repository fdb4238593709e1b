"""The live base rate."""

from typing import NamedTuple

import numpy as np

from scoring.kernel import inner
from scoring.lessons import COMPLETE
from scoring.odds import logit
from scoring.policy import Policy
from scoring.ragged import Array, Record


class LabelBook(NamedTuple):
    """Learnt: what the labels say of the base rate, and of their own sources."""

    unbiased: Array
    others: Array


class ScoreMix(NamedTuple):
    """Live: what the recent scores say of the base rate."""

    events: Array


def new_label_book() -> LabelBook:
    return LabelBook(np.zeros(2), np.zeros(2))


def new_score_mix() -> ScoreMix:
    return ScoreMix(np.zeros(1))


@inner
def base_rate(book: LabelBook, mix: ScoreMix, policy: Policy) -> float:
    if not policy.track_base_rate:
        return policy.base_rate
    return float(
        (book.unbiased[1] + 10 * policy.base_rate) / (book.unbiased[0] + book.unbiased[1] + 10)
    )


@inner
def note_score(mix: ScoreMix, policy: Policy, fact: Record) -> None:
    """Replicas replay this from the log, so it may read no learnt state: only the fact."""
    mix.events[0] += 1


@inner
def enter_label(
    book: LabelBook, mix: ScoreMix, policy: Policy, fact: Record, lesson: Record
) -> float:
    """Set the lesson's weight, book it, and return the log-odds prior to learn it under."""
    lesson.weight = 1.0
    if lesson.channel == COMPLETE:
        prior = logit(base_rate(book, mix, policy))
        book.unbiased[lesson.label] += 1
        return prior
    prior = logit((book.others[1] + 1) / (book.others[0] + book.others[1] + 2))
    book.others[lesson.label] += 1
    return prior


@inner
def withdraw_label(book: LabelBook, fact: Record, lesson: Record) -> None:
    book.others[lesson.label] -= 1
