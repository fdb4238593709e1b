"""Letters to words.

A loop over one word's letters would be mispredicted at the end of every word. So running sums are
kept along the whole page instead, and what a word holds is the difference between two of them.
"""

from typing import Final

import numpy as np

from scoring.kernel import inlined, inner, int64, uint32
from scoring.ragged import Array, Record
from scoring.text.alphabet import (
    ALONE,
    CAPITAL,
    DIGIT,
    IN_WORD,
    SIGN,
    SMALL,
    SPACE,
    TRAIT_BITS,
    has,
)
from scoring.text.disguises import undisguise
from scoring.text.letters import read_letters
from scoring.text.sheet import padded

STEM_LETTERS: Final = 5

# A word's form is the traits of its first letter, those of the others above them, then this flag.
# A sign's form holds the sign itself.
AFTER_SPACE: Final = 1 << 31
_KIND: Final = IN_WORD | ALONE

# A tally is counters in one number: of words, of letters, and of each kind of letter but the first.
# The last three overflow in a very long word, which only gives it another form and hash.
_WORDS, _LETTERS, _SMALLS, _CAPITALS, _DIGITS = 1, 1 << 1, 1 << 15, 1 << 21, 1 << 26
_TO_COUNTERS: Final = _SMALLS // SMALL + _CAPITALS // CAPITAL + _DIGITS // DIGIT
_TALLY_BITS: Final = 32  # a sum is a hash above a tally


@inner
def read_words(sheet: Record, text: Array, start: int) -> None:
    """Read a page of words from byte `start` on."""
    sheet.page_start = start
    size, sheet.page_stop = read_letters(sheet, text, start)
    size = undisguise(sheet, size)
    _mark(sheet, size)
    sheet.word_count = _accumulate(sheet, size)
    _gather(sheet)
    _describe(sheet)


@inlined
def hash_letters(sheet: Record, start: int, stop: int) -> int:
    """Σ code·keyⁿ over a run of letters, with n counted from the run's start."""
    total = _sum_between(sheet, start, stop) >> _TALLY_BITS
    hashed = uint32(total * sheet.inverse_powers[np.uint64(start)])
    return uint32(hashed ^ hashed >> 16)


@inlined
def _mark(sheet: Record, size: int) -> None:
    """Note what each letter adds to the sums."""
    previous = uint32(SPACE)
    for at in range(padded(size + 1)):
        letter = sheet.letters[at]
        kind = uint32((letter & IN_WORD) * _TO_COUNTERS & _SMALLS + _CAPITALS + _DIGITS)
        continues = min(uint32(letter & IN_WORD), uint32(previous & IN_WORD)) != 0
        first = min(uint32(letter & _KIND), uint32(1)) * (_WORDS + _LETTERS)
        sheet.tallies[at] = kind + _LETTERS if continues else first
        previous = letter
    for at in range(padded(size + 1)):
        hashed = uint32(uint32(sheet.letters[at] >> TRAIT_BITS) * sheet.powers[at])
        sheet.sums[at] = int64(hashed) << _TALLY_BITS | int64(sheet.tallies[at])


@inlined
def _accumulate(sheet: Record, size: int) -> int:
    """Turn what each letter adds into the total before it, and list where words start."""
    count = total = 0
    for at in range(padded(size + 1)):
        added = sheet.sums[at]
        sheet.sums[at], sheet.starts[np.uint64(count)] = total, at
        total += added
        count += added & _WORDS
    return count


@inlined
def _sum_between(sheet: Record, start: int, stop: int) -> int:
    return int64(sheet.sums[np.uint64(stop)] - sheet.sums[np.uint64(start)])


@inlined
def _gather(sheet: Record) -> None:
    for word in range(sheet.word_count):
        start = int64(sheet.starts[word])
        tally = _sum_between(sheet, start, int64(sheet.starts[word + 1]))
        stop = start + (tally & _SMALLS - 1) // _LETTERS
        sheet.stops[word], sheet.contents[word] = stop, tally
        sheet.forms[word] = sheet.letters[np.uint64(start)]
        sheet.hashes[word] = hash_letters(sheet, start, stop)
        sheet.stems[word] = hash_letters(sheet, start, start + STEM_LETTERS)


@inlined
def _describe(sheet: Record) -> None:
    previous_stop = uint32(-1)
    for word in range(padded(sheet.word_count)):
        first, tally, stop = sheet.forms[word], sheet.contents[word], sheet.stops[word]
        others = SMALL if has(tally, _CAPITALS - _SMALLS) else 0
        others |= CAPITAL if has(tally, _DIGITS - _CAPITALS) else 0
        others |= DIGIT if has(tally, -_DIGITS) else 0
        form = uint32(first if has(first, SIGN) else first & _KIND | others << TRAIT_BITS)
        sheet.forms[word] = form | (AFTER_SPACE if sheet.starts[word] != previous_stop else 0)
        previous_stop = stop
