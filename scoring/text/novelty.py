"""How improbable a text's words are under all recent traffic. It needs no label.

Every word is looked up, but a text adds only three of its words to the counts. That sample is
enough to know the common words, and small enough to travel in the log.
"""

import math
from typing import Final

import numpy as np

from scoring.cases import SAMPLED_WORDS
from scoring.hashing import mix
from scoring.kernel import inlined, uint32
from scoring.ragged import Array, Record

_CELL_BITS: Final = 12
_CELLS: Final = 1 << _CELL_BITS
_HALVED_AT: Final = 60_000  # sampled words
_SMOOTHING: Final = 0.5
_WORDS_READ: Final = 24
_STEADYING_WORDS: Final = 8  # a text of few words is surprising by chance
_FOLLOWING: Final = 1 / 64
_UNIT: Final = 1024  # a fact holds its novelty in these parts of a nat
_LEAST, _MOST = -0.5, 3.0  # a flood makes its own words common, which must not excuse it

VOCABULARY: Final = np.dtype([("counts", "u2", (_CELLS,)), ("total", "i8"), ("usual", "f8")])


def new_vocabulary() -> Array:
    return np.zeros(1, VOCABULARY)


@inlined
def read_novelty(vocabulary: Record, sheet: Record, fact: Record) -> None:
    """Put on the fact how much more surprising than usual its words are, and a sample of them."""
    words = min(sheet.word_count, _WORDS_READ)
    if words == 0:
        return
    # Against a flat guess, so that an empty vocabulary finds nothing surprising.
    likelihood, flat = 1.0, _SMOOTHING + vocabulary.total / _CELLS
    for word in range(words):
        likelihood *= (vocabulary.counts[_cell(sheet.hashes[word])] + _SMOOTHING) * (1 / flat)
    excess = (-math.log(likelihood) - vocabulary.usual * words) / (words + _STEADYING_WORDS)
    fact.novelty = round(excess * _UNIT)
    draws = mix(np.uint64(sheet.hashes[np.uint64(words - 1)]), sheet.page_stop)
    for sample in range(SAMPLED_WORDS):
        draw = np.int64(draws >> np.uint64(16 * sample)) & 0xFFFF
        fact.words[sample] = 1 + _cell(sheet.hashes[np.uint64(draw * words >> 16)])


@inlined
def note_words(vocabulary: Record, fact: Record) -> None:
    if fact.words[0] == 0:
        return
    for sample in range(SAMPLED_WORDS):
        vocabulary.counts[(fact.words[sample] - 1) & _CELLS - 1] += 1
    vocabulary.total += SAMPLED_WORDS
    vocabulary.usual += _FOLLOWING * fact.novelty / _UNIT
    if vocabulary.total >= _HALVED_AT:
        vocabulary.total = 0
        for cell in range(_CELLS):
            vocabulary.counts[cell] >>= 1
            vocabulary.total += vocabulary.counts[cell]


@inlined
def novelty_of(fact: Record) -> float:
    return float(min(max(fact.novelty / _UNIT, _LEAST), _MOST))


@inlined
def _cell(hashed: int) -> int:
    return uint32(hashed & _CELLS - 1)
