"""The live base rate: what the labels say, unless the mix of scores rules that out."""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.cases import ALLOW, LIVE
from scoring.hashing import mix as fold
from scoring.kernel import inlined, inner
from scoring.lessons import COMPLETE, TRAINED
from scoring.odds import logit, sigmoid
from scoring.policy import Policy
from scoring.prior.mix import SETTLE_EVERY, ScoreMix
from scoring.prior.shares import SHARE, bad_share, note_label, place_of_share
from scoring.ragged import Array, Record

BELIEF_STRENGTH: Final = 4.0  # labels
SOURCES: Final = 32
A_FEW: Final = 20  # labels
ONE_SIDED_WEIGHT: Final = 0.5
BOUNDLESS: Final = 100.0  # log-odds
# Scores alone never move the odds more than a hundredfold, nor the rate past four in five: a flood
# must not make every event an alert, and a lull must not hide the next bad one.
FURTHEST_MOVE: Final = math.log(100)
HIGHEST_FROM_SCORES: Final = math.log(4)
# How far all the evidence may be off, in log-odds: a lasting part, and one that labels remove.
LASTING_DOUBT: Final = 0.25
YOUTHFUL_DOUBT: Final = 5.0
# A label on an event that a much younger model scored moves the model without testing it.
STALE_BELOW: Final = 0.7

# An import with more bad rows than this was probably balanced by hand.
MOST_TYPICAL_SHARE: Final = 0.25

GOOD, BAD, STALE = range(3)


class LabelBook(NamedTuple):
    """Learnt: what the labels say of the base rate, and of their own sources."""

    traffic: Array  # one SHARE, from the labels that stand for all events
    sources: Array  # of SHARE, for those that do not
    counts: Array  # good and bad labels of any kind, and the share of recent ones that were stale
    imported: Array  # good and bad labels from `train`


def new_label_book() -> LabelBook:
    return LabelBook(np.zeros(1, SHARE), np.zeros(SOURCES, SHARE), np.zeros(3), np.zeros(2))


@inlined
def typical_share(good: float, bad: float) -> float:
    """An import's share of bad rows if it could be the traffic's own, or else 0."""
    is_typical = A_FEW <= bad <= MOST_TYPICAL_SHARE * (good + bad)
    return bad / (good + bad) if is_typical else 0.0


@inlined
def first_belief(book: LabelBook, mix: ScoreMix, policy: Policy) -> float:
    """An import's share is believed only once there are scores that could contradict it."""
    if policy.base_rate_from_imports and mix.verdict[0]["events"] >= SETTLE_EVERY:
        share = typical_share(book.imported[GOOD], book.imported[BAD])
        return share if share else policy.base_rate
    return policy.base_rate


@inlined
def labelled_prior(book: LabelBook, mix: ScoreMix, policy: Policy) -> float:
    """The base rate by the labels alone, in log-odds."""
    if not policy.track_base_rate:
        return logit(policy.base_rate)
    return logit(bad_share(book.traffic[0], first_belief(book, mix, policy), BELIEF_STRENGTH))


@inner
def live_prior(book: LabelBook, mix: ScoreMix, policy: Policy) -> float:
    """The base rate, in log-odds."""
    labelled = labelled_prior(book, mix, policy)
    return held_to_scores(labelled, mix) if policy.track_base_rate else labelled


@inlined
def held_to_scores(believed: float, mix: ScoreMix) -> float:
    """A base rate in log-odds, moved if the mix of scores rules it out."""
    verdict = mix.verdict[0]
    edge = min(max(believed, verdict["low"]), verdict["high"])
    if edge == believed or verdict["events"] < SETTLE_EVERY:
        return believed
    # The further outside the range it lies, the nearer it goes to the likeliest rate.
    outside, inside = edge - believed, verdict["likeliest"] - edge
    prior = edge + inside * outside**2 / (outside**2 + inside**2)
    highest = max(believed, min(believed + FURTHEST_MOVE, HIGHEST_FROM_SCORES))
    return float(min(max(prior, believed - FURTHEST_MOVE), highest))


def base_rate(book: LabelBook, mix: ScoreMix, policy: Policy) -> float:
    return sigmoid(live_prior(book, mix, policy)) if policy.track_base_rate else policy.base_rate


@inlined
def doubt(book: LabelBook, is_plain: bool) -> float:
    """How far all the evidence may be off. Plain naive Bayes is too far off to say anything."""
    youth = YOUTHFUL_DOUBT / math.sqrt(1 + min(book.counts[GOOD], book.counts[BAD]))
    return BOUNDLESS if is_plain else float(LASTING_DOUBT + youth + book.counts[STALE])


@inner
def enter_label(
    book: LabelBook, mix: ScoreMix, policy: Policy, fact: Record, lesson: Record
) -> float:
    """Book a lesson that `weigh_lessons` has seen, and return the prior to learn it under."""
    if lesson.channel == COMPLETE:
        prior = labelled_prior(book, mix, policy) + fact.adjustment
        note_label(book.traffic[0], lesson.label)
    else:
        prior = lesson.prior if lesson.fair else _prior_of_source(book, fact, lesson)
    labels = book.counts[GOOD] + book.counts[BAD]
    is_stale = fact.model < STALE_BELOW * labels or abs(prior) == BOUNDLESS
    heed = max(lesson.weight, ONE_SIDED_WEIGHT)  # a label of no weight still moves reputations
    book.counts[STALE] += heed * (is_stale - book.counts[STALE]) * 2 / (labels + 10)
    book.counts[lesson.label] += 1
    book.imported[lesson.label] += lesson.channel == TRAINED
    return float(prior)


@inlined
def _prior_of_source(book: LabelBook, fact: Record, lesson: Record) -> float:
    # Complaints about misses and about false alarms are two streams, even from one source.
    stream = 0 if fact.origin != LIVE else 1 + (fact.decision != ALLOW)
    share = book.sources[place_of_share(book.sources, fold(np.uint64(lesson.source), stream))]
    note_label(share, lesson.label)
    bad, labels = share.bad[-1], share.labels[-1]
    if min(bad, labels - bad) >= 0.5 or (fact.message and labels <= A_FEW):
        return logit(bad_share(share, 0.5, 1.0))
    # A source that only ever says one thing is sure to say it again, so nothing can be fitted to
    # it. Its words still count. Its amounts and histories would only tilt a working model's bins.
    is_working = min(book.counts[GOOD], book.counts[BAD]) > A_FEW
    if is_working and lesson.channel != TRAINED:
        lesson.weight = ONE_SIDED_WEIGHT if fact.message else 0.0
    return BOUNDLESS if lesson.label else -BOUNDLESS


@inner
def withdraw_label(book: LabelBook, lesson: Record) -> None:
    """A source's share stays: it describes how the source chooses, and it fades by itself."""
    book.counts[lesson.label] = max(book.counts[lesson.label] - 1, 0)
    if lesson.channel == TRAINED:
        book.imported[lesson.label] = max(book.imported[lesson.label] - 1, 0)
