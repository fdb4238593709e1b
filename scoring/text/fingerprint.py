"""One key that a text shares with most of its near-duplicates."""

from typing import Final

import numpy as np

from scoring.hashing import mix
from scoring.kernel import inlined
from scoring.ragged import Record
from scoring.text.alphabet import PICTURE, SIGN
from scoring.text.tokens import has_digit, join

_FEWEST_WORDS: Final = 5  # honest people send the same few words all day
_NONE: Final = np.uint64(0xFFFFFFFFFFFFFFFF)


@inlined
def fingerprint(sheet: Record) -> np.uint64:
    """A MinHash: the two smallest hashes of word pairs, or 0 for a short text.

    Numbers, signs and emoji are what a flood varies first, so they are left out.
    """
    smallest = second = _NONE
    previous, words = np.uint64(0), 0
    for word in range(sheet.word_count):
        form, hashed = sheet.forms[word], sheet.hashes[word]
        counts = (form & (SIGN | PICTURE) == 0) & (not has_digit(form))
        pair = join(join(previous, hashed), 0)
        pair = pair if counts & (words > 0) & (pair != smallest) else _NONE
        second = min(second, max(smallest, pair))
        smallest = min(smallest, pair)
        previous, words = hashed if counts else previous, words + counts
    return mix(mix(sheet.key, smallest), second) if words >= _FEWEST_WORDS else np.uint64(0)
