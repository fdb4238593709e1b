"""One key that a text shares with most of its near-duplicates."""

from typing import Final

import numpy as np

from scoring.hashing import mix
from scoring.kernel import inlined, uint32
from scoring.ragged import Record
from scoring.text.alphabet import DIGIT, PICTURE, SIGN, TRAIT_BITS, has
from scoring.text.families import join
from scoring.text.sheet import padded

_FEWEST_WORDS: Final = 5  # honest people send the same few words all day
_VARIED: Final = SIGN | PICTURE | DIGIT | DIGIT << TRAIT_BITS  # in a word's form
_NONE: Final = uint32(0xFFFFFFFF)


@inlined
def fingerprint(sheet: Record) -> np.uint64:
    """A MinHash: the two smallest hashes of word pairs, or 0 for a short text.

    Numbers, signs and emoji are what a flood varies first, so they are left out.
    """
    kept = 0
    for word in range(sheet.word_count):
        form = sheet.forms[word]
        sheet.picked[np.uint64(kept)] = sheet.hashes[word]
        kept += not has(form, _VARIED)
    if kept < _FEWEST_WORDS:
        return np.uint64(0)
    smallest = _smallest_pair(sheet, kept - 1, uint32(0))
    return mix(mix(np.uint64(sheet.key), smallest), _smallest_pair(sheet, kept - 1, smallest))


@inlined
def _smallest_pair(sheet: Record, pairs: int, above: int) -> int:
    gap = _NONE
    for at in range(padded(pairs)):
        pair = join(join(sheet.picked[at], sheet.picked[at + 1]), 0)
        beyond = (pairs - 1 - at) >> 31  # all bits past the last pair
        gap = min(gap, uint32(pair - above - 1 | beyond))
    return uint32(above + 1 + gap)
