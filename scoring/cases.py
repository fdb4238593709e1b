"""A case is an event as the kernels see it, and as the journal keeps it."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring import ragged
from scoring.kernel import inlined
from scoring.ragged import Array, Ragged, Record, row

ALLOW: Final = 0
REVIEW: Final = 1
BLOCK: Final = 2
DECISIONS: Final = ("allow", "review", "block")
NOT_FORCED: Final = -1

# How a case reached the detector.
LIVE: Final = 0  # scored on the stream or over HTTP, or replayed by a backtest
IMPORTED: Final = 1  # past history, or carried by a label: it says nothing of today's traffic

SAMPLED_WORDS: Final = 3

FACT: Final = np.dtype(
    [
        ("time", "f8"),
        ("amount", "f8"),  # NaN where there is none
        ("currency", "u4"),  # hashed
        # The terms of the score, in natural log-odds: it is prior + evidence + adjustment.
        ("prior", "f4"),
        ("evidence", "f4"),  # the bias, the text and the history
        ("adjustment", "f4"),  # rules, and a Bayes factor that came with the event
        ("doubt", "f4"),  # how far the model's evidence may have been off
        ("period", "u4"),  # in which its outcome is counted
        ("novelty", "i2"),  # how surprising its words were
        ("words", "u2", (SAMPLED_WORDS,)),  # hashed; they keep the traffic's vocabulary
        ("origin", "u1"),
        ("decision", "u1"),
        ("audited", "u1"),
        ("message", "u1"),  # it has text and no amount
        # Replicas follow a case by the fields above. The log leaves out the rest.
        ("model", "u4"),  # how many labels the model had learnt
        ("id", "u8"),  # hashed
        ("threshold", "f4"),  # the probability above which it would not be allowed
        ("chance", "f4"),  # of being put before a reviewer: 1 for an alert
        ("skew", "f4"),  # added to a time that strays from the stream's, for histories
        ("size", "i1"),  # the amount against its currency's others
        ("oddness", "u1"),  # how rare so high an amount is
        ("forced", "i1"),  # a decision that a rule or a list imposes
        # In a shadow, `decision` is what was done, and these are what each detector would do.
        ("paired", "u1"),
        ("live_choice", "u1"),
        ("shadow_choice", "u1"),
    ],
    align=True,
)

# What a mention is of.
USER: Final = 0
ENTITY: Final = 1
CONTENT: Final = 2  # the text's fingerprint; it comes last, and its key is 0 until the text is read
MENTION: Final = np.dtype(
    [
        ("key", "u8"),  # the field and its value, hashed
        ("field", "u4"),  # the field's name, hashed
        ("kind", "u1"),
        ("readings", "u1", (27,)),  # the entity's history when the case was scored
    ],
    align=True,
)


class Cases(NamedTuple):
    facts: Array  # of FACT
    mentions: Ragged  # of MENTION: the user first, then the other entities, then the content
    texts: Ragged
    details: Ragged


@inlined
def has_text(cases: Cases, index: int) -> bool:
    return len(row(cases.texts, index)) + len(row(cases.details, index)) > 0


def take(cases: Cases, rows: NDArray[np.int64]) -> Cases:
    return Cases(cases.facts.take(rows), *(ragged.take(column, rows) for column in cases[1:]))


def concatenate(batches: Sequence[Cases]) -> Cases:
    facts, *columns = zip(*batches, strict=True)
    joined = np.concatenate([part.view(np.uint8) for part in facts]).view(FACT)
    return Cases(joined, *(ragged.concatenate(parts) for parts in columns))


@inlined
def score_of(fact: Record) -> float:
    return float(np.float64(fact.prior) + fact.evidence + fact.adjustment)


def own_decisions(facts: Array) -> Array:
    return np.where(facts["paired"], facts["shadow_choice"], facts["decision"])


def log_odds(facts: Array) -> NDArray[np.float64]:
    total: NDArray[np.float64] = facts["prior"].astype(np.float64)
    total += facts["evidence"]
    total += facts["adjustment"]
    return total
