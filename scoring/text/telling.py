"""The words that tell most about a label. The model keeps only hashes, so callers bring text."""

from typing import Final, NamedTuple

import numpy as np
from scipy.special import entr

from scoring.kernel import int64, kernel
from scoring.ragged import Array, Ragged, row
from scoring.text.alphabet import SIGN
from scoring.text.families import WORD, slot_of
from scoring.text.model import TextModel
from scoring.text.slots import SLOT_BITS
from scoring.text.words import read_words

_LONGEST: Final = 80  # bytes
_FOUND: Final = np.dtype([("slot", "i8"), ("start", "i8"), ("stop", "i8")])


class TellingWord(NamedTuple):
    word: str
    bad: float  # how many bad texts held it
    good: float
    bits: float  # its information gain: what its presence or absence says of the label
    log_odds: float  # ln of its Laplace-smoothed likelihood ratio


def telling_words(model: TextModel, sheet: Array, texts: Ragged, most: int) -> list[TellingWord]:
    """The words of `texts` by information gain, highest first."""
    found = np.empty(min(len(texts.data), 1 << SLOT_BITS), _FOUND)
    found = found[: _find_words(sheet, texts, np.zeros(1 << SLOT_BITS, np.bool_), found)]
    goods, bads = model.totals[:2]
    rows = model.slots.rows[found["slot"]]
    bad, good = np.minimum(rows["bad"], bads), np.minimum(rows["good"], goods)
    left = _doubt(bad, good) + _doubt(bads - bad, goods - good)
    bits = (_doubt(bads, goods) - left) / max(bads + goods, 1)
    log_odds = np.log((bad + 1) * (goods + 2) / ((good + 1) * (bads + 2)))
    return [
        TellingWord(
            texts.data[start:stop][:_LONGEST].tobytes().decode(errors="ignore").lower(),
            *(float(column[index]) for column in (bad, good, bits, log_odds)),
        )
        for index in np.argsort(-bits, kind="stable")[:most]
        for _, start, stop in [found[index]]
        if bad[index] + good[index] > 0
    ]


def _doubt(bad: Array, good: Array) -> Array:
    """The bits needed to give the labels of so many texts."""
    bits: Array = (entr(bad) + entr(good) - entr(bad + good)) / np.log(2)
    return bits


@kernel
def _find_words(sheets: Array, texts: Ragged, listed: Array, found: Array) -> int:
    sheet, count = sheets[0], 0
    for index in range(len(texts.offsets) - 1):
        read_words(sheet, row(texts, index), int64(0))
        for word in range(sheet.word_count):
            slot = slot_of(sheet.key, WORD, sheet.hashes[word])
            if not listed[slot] and not sheet.forms[word] & SIGN:
                listed[slot], found[count].slot = True, slot
                found[count].start = texts.offsets[index] + sheet.origins[sheet.starts[word]]
                found[count].stop = texts.offsets[index] + sheet.origins[sheet.stops[word]]
                count += 1
    return count
