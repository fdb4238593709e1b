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
    FOREIGN,
    IN_WORD,
    LATIN,
    SIGN,
    SMALL,
    SPACE,
    TRAIT_BITS,
    has,
)
from scoring.text.letters import read_letters
from scoring.text.sheet import padded
from scoring.text.spelling import join_spelt_out, may_be_spelt_out

STEM: Final = 5  # letters

# A word's form is the traits of its first letter, those of the others above them, then this flag.
# A sign's form holds the sign itself.
AFTER_SPACE: Final = 1 << 31
_KIND: Final = IN_WORD | ALONE
_ANY_DIGIT: Final = DIGIT | DIGIT << TRAIT_BITS
_MIXED: Final = LATIN | FOREIGN

# A tally is four counters in one number: of letters, then of each kind of letter after the first.
_SMALLS, _CAPITALS, _DIGITS = 1 << 14, 1 << 20, 1 << 26
_TALLY_BITS: Final = 32  # a sum is a hash above a tally


@inner
def read_words(sheet: Record, text: Array, start: int) -> None:
    """Read a page of words from byte `start` on."""
    sheet.page_start = start
    size, sheet.page_stop = read_letters(sheet, text, start)
    if _mark(sheet, size):
        joined = join_spelt_out(sheet, size)
        _mark(sheet, joined)
        sheet.disguised |= joined < size
        size = joined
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
def has_digit(form: int) -> bool:
    return has(form, _ANY_DIGIT) & (not has(form, SIGN))


@inner
def _mark(sheet: Record, size: int) -> bool:
    """Note what each letter adds to its word. Returns whether some word may be spelt out."""
    previous, mixed, spelt_out = uint32(SPACE), False, False
    for at in range(padded(size + 1)):
        letter = sheet.letters[at]
        continues = has(letter, IN_WORD) & has(previous, IN_WORD)
        begins = has(letter, _KIND) & (not continues)
        kind = _SMALLS if has(letter, SMALL) else _CAPITALS if has(letter, CAPITAL) else _DIGITS
        tally = uint32(1 + kind if continues else begins)
        hashed = uint32(uint32(letter >> TRAIT_BITS) * sheet.powers[at])
        sheet.begins[at], sheet.sums[at] = begins, hashed << _TALLY_BITS | tally
        mixed |= continues & (uint32((letter | previous) & _MIXED) == _MIXED)
        spelt_out |= begins & has(letter, IN_WORD) & may_be_spelt_out(sheet.letters, at)
        previous = letter
    sheet.disguised = mixed
    return spelt_out


@inlined
def _accumulate(sheet: Record, size: int) -> int:
    """Turn what each letter adds into the total before it, and list where words start."""
    count = total = 0
    for at in range(size + 1):
        sheet.sums[at], total = total, total + sheet.sums[at]
        sheet.starts[np.uint64(count)] = at
        count += sheet.begins[at]
    return count


@inlined
def _sum_between(sheet: Record, start: int, stop: int) -> int:
    return int64(sheet.sums[np.uint64(stop)] - sheet.sums[np.uint64(start)])


@inlined
def _gather(sheet: Record) -> None:
    for word in range(sheet.word_count):
        start = int64(sheet.starts[word])
        tally = _sum_between(sheet, start, int64(sheet.starts[word + 1]))
        stop = start + (tally & _SMALLS - 1)
        sheet.stops[word], sheet.contents[word] = stop, tally
        sheet.forms[word] = sheet.letters[np.uint64(start)]
        sheet.hashes[word] = hash_letters(sheet, start, stop)
        sheet.stems[word] = hash_letters(sheet, start, start + STEM)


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
