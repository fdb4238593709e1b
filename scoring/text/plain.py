"""Textbook Bernoulli naive Bayes over words, with Laplace smoothing.

A word that `c` of a class's `n` texts held has chance θ = (c + 1)/(n + 2) in that class. Each word
of the vocabulary adds ln(θ_bad/θ_good) where it is present, and ln((1 − θ_bad)/(1 − θ_good)) where
it is absent. A word that no label has held adds nothing.
"""

import math
from typing import Final

import numpy as np

from scoring.kernel import inlined, inner
from scoring.ragged import Array, Record
from scoring.tables import Table
from scoring.text import slots
from scoring.text.slots import SLOT_MASK

# Words with the same count are absent alike, so the vocabulary is summed from a census of counts.
# Up to 184 each count has a bin; beyond, counts within half a percent share their mean.
_BINS_A_DOUBLING: Final = 128
_BINS: Final = 32 * _BINS_A_DOUBLING
CENSUS: Final = np.dtype(
    [("words", "f8", (2, _BINS)), ("counts", "f8", (2, _BINS)), ("all_absent", "f8")]
)


@inner
def weigh(sheet: Record, rows: Array, totals: Array, census: Record) -> float:
    """The evidence. Each token's term is what its presence adds, over its absence."""
    total = float(census.all_absent)
    for index in range(sheet.token_count):
        slot, term = rows[sheet.tokens[index] & SLOT_MASK], 0.0
        if slot.bad + slot.good > 0:
            term = _log_odds(slot.bad, totals[1]) - _log_odds(slot.good, totals[0])
        sheet.terms[index] = term
        total += term
    return total if min(totals[0], totals[1]) > 0 else 0.0


@inlined
def _log_odds(held: float, texts: float) -> float:
    return math.log((held + 1) / (max(texts - held, 0.0) + 1))


@inner
def count(
    table: Table, totals: Array, census: Record, tokens: Array, label: int, weight: float
) -> None:
    """Count a text, or with a negative weight take it back."""
    _enrol(table.rows, census, tokens, -1.0)
    slots.count(table, tokens, label, weight)
    _enrol(table.rows, census, tokens, 1.0)
    totals[label] += weight
    census.all_absent = _all_absent(census, 1, totals[1]) - _all_absent(census, 0, totals[0])


@inner
def _enrol(rows: Array, census: Record, tokens: Array, sign: float) -> None:
    for token in tokens:
        slot = rows[token & SLOT_MASK]
        if slot.bad + slot.good > 0:
            for label in range(2):
                held = float(slot.bad if label else slot.good)
                census.words[label, _bin(held)] += sign
                census.counts[label, _bin(held)] += sign * held


@inner
def _all_absent(census: Record, label: int, texts: float) -> float:
    total = 0.0
    for place in range(_bin(texts) + 1):
        words = census.words[label, place]
        if words > 0:
            without = max(texts - census.counts[label, place] / words, 0.0)
            total += words * math.log((without + 1) / (texts + 2))
    return total


@inlined
def _bin(held: float) -> int:
    return int(min(_BINS_A_DOUBLING * math.log2(1 + held), _BINS - 1)) if held > 0 else 0
