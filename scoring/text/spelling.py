"""Words that are spelt out, as in "f r e e" and "f.r.e.e"."""

from typing import Final

from scoring.kernel import inlined, inner
from scoring.ragged import Array, Record
from scoring.text.alphabet import IN_WORD, SIGN, SPACE, has
from scoring.text.letters import end_letters

_FEWEST: Final = 4  # single letters in a row


@inlined
def may_be_spelt_out(letters: Array, at: int) -> bool:
    """A test with no branch, which is true wherever `join_spelt_out` would begin."""
    gap = letters[at + 1]
    likely = not has(gap | letters[at + 2 * _FEWEST - 1], IN_WORD)
    for single in range(1, _FEWEST):
        likely &= (letters[at + 2 * single - 1] == gap) & has(letters[at + 2 * single], IN_WORD)
    return bool(likely)


@inner
def join_spelt_out(sheet: Record, size: int) -> int:
    """Drop the gaps inside spelt-out words, and return how many letters remain."""
    letters, origins = sheet.letters, sheet.origins
    at, kept, fewest, in_word = 0, 0, _FEWEST, False
    while at < size:
        singles = 0 if in_word else _singles(letters, at)
        run = singles if singles >= fewest else 1
        if run > 1:
            fewest = 2  # the sender is known to spell words out, short ones too
        for letter in range(at, at + 2 * run, 2):
            letters[kept], origins[kept] = letters[letter], origins[letter]
            kept += 1
        in_word = letters[kept - 1] & IN_WORD != 0
        at += 2 * run - 1
    end_letters(sheet, kept, origins[size])
    return kept


@inlined
def _singles(letters: Array, at: int) -> int:
    """How many single letters follow from `at`, with the same character between each two."""
    gap, count = letters[at + 1], 0
    if gap != SPACE and not gap & SIGN:
        return 0
    while letters[at] & IN_WORD and not letters[at + 1] & IN_WORD:
        count += 1
        if letters[at + 1] != gap:
            break
        at += 2
    return count
