"""Disguised words: those that mix scripts, and those spelt out, as in "f r e e" and "f.r.e.e"."""

from typing import Final

from scoring.kernel import inlined, inner, uint32
from scoring.ragged import Array, Record
from scoring.text.alphabet import FOREIGN, IN_WORD, LATIN, SIGN, SPACE
from scoring.text.letters import end_letters
from scoring.text.sheet import padded

_MIXED: Final = LATIN | FOREIGN
_FEWEST: Final = 4  # single letters in a row


@inlined
def undisguise(sheet: Record, size: int) -> int:
    """Note whether some word is disguised, and join what is spelt out. Returns the letters left."""
    previous = scripts = suspicion = uint32(0)
    for at in range(padded(size)):
        letter = sheet.letters[at]
        scripts = max(scripts, uint32((previous | letter) & _MIXED))
        suspicion = max(suspicion, _suspicion(sheet.letters, at, previous))
        previous = letter
    left = _join_spelt_out(sheet, size) if suspicion else size
    sheet.disguised = scripts == _MIXED or left < size
    return left


@inlined
def _suspicion(letters: Array, at: int, previous: int) -> int:
    """Above zero wherever a word is spelt out, and seldom elsewhere. It takes no branch."""
    gap, least = letters[at + 1], uint32(letters[at] & IN_WORD)
    faults = uint32((previous | gap | letters[at + 2 * _FEWEST - 1]) & IN_WORD)
    for single in range(2, 2 * _FEWEST, 2):
        faults = uint32(faults | letters[at + single - 1] ^ gap)
        least = min(least, uint32(letters[at + single] & IN_WORD))
    return uint32(0 if faults else least)


@inner
def _join_spelt_out(sheet: Record, size: int) -> int:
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
