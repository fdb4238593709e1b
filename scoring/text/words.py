"""Bytes to letters, and letters to words."""

from typing import Final

import numpy as np

from scoring.kernel import inlined, inner, int64
from scoring.ragged import Array, Record
from scoring.text.alphabet import (
    ALONE,
    FOREIGN,
    IN_WORD,
    LATIN,
    SIGN,
    SPACE,
    TRAIT_BITS,
    UNSEEN,
)
from scoring.text.sheet import LOOKAHEAD, PAGE

STEM: Final = 5  # letters
MIXED: Final = LATIN | FOREIGN

# A word's form is the traits of its first letter, those of the others above them, then this flag.
# A sign's form holds the sign itself.
AFTER_SPACE: Final = 1 << 31
_KIND: Final = IN_WORD | ALONE

_ASCII: Final = 0x80
_ACCENTS_START, _ACCENTS_STOP = 0x300, 0x2000
_REPLACEMENT: Final = 0xFFFD
_LAST_CODE: Final = 0x10FFFF
_SPELT_OUT: Final = 4  # single letters in a row, as in "f r e e"
_HALF: Final = np.uint64(32)


@inner
def read_words(sheet: Record, text: Array, start: int) -> None:
    """Read a page of words from byte `start` on."""
    sheet.page_start = start
    size, sheet.page_stop = _fold(sheet, text, start)
    if _scan(sheet, size):
        _scan(sheet, _join_spelt_out(sheet, size))
        sheet.disguised = True


@inlined
def _fold(sheet: Record, text: Array, at: int) -> tuple[int, int]:
    size = 0
    while at < len(text) and size < PAGE:
        code = int64(text[np.uint64(at)])
        sheet.origins[np.uint64(size)] = at
        if code < _ASCII:
            at += 1
        else:
            code, at = _decode(text, at)
        letter = sheet.alphabet[np.uint64(code)]
        if letter != UNSEEN:
            sheet.letters[np.uint64(size)] = letter
            size += 1
        elif size and at < len(text):
            _note_hidden(sheet, size - 1, code, text[at])
    _end(sheet, size, at)
    return size, at


@inlined
def _note_hidden(sheet: Record, previous: int, code: int, following: int) -> None:
    """An invisible character is a disguise in a Latin word, and honest in emoji or Persian."""
    is_accent = _ACCENTS_START <= code < _ACCENTS_STOP
    if (
        not is_accent
        and following < _ASCII
        and sheet.letters[previous] & sheet.alphabet[following] & LATIN
    ):
        sheet.letters[previous] |= FOREIGN


@inlined
def _decode(text: Array, at: int) -> tuple[int, int]:
    """One UTF-8 character of several bytes, and where it ends. Any bytes give some character."""
    lead = int64(text[np.uint64(at)])
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0xC0 or at + size > len(text):
        return _REPLACEMENT, at + 1
    code = (lead & (0x7F >> size)) << 6 | text[np.uint64(at + 1)] & 0x3F
    if size > 2:
        code = code << 6 | text[np.uint64(at + 2)] & 0x3F
    if size > 3:
        code = code << 6 | text[np.uint64(at + 3)] & 0x3F
    return min(code, _LAST_CODE), at + size


@inlined
def _end(sheet: Record, size: int, origin: int) -> None:
    sheet.origins[np.uint64(size)] = origin
    for beyond in range(LOOKAHEAD):
        sheet.letters[np.uint64(size + beyond)] = SPACE


@inner
def _scan(sheet: Record, size: int) -> bool:
    """Split the letters into words. Returns whether some word seems to be spelt out."""
    letters, key = sheet.letters, sheet.key
    at, count, after_space, disguise, spelt_out = 0, 0, AFTER_SPACE, False, False
    while at < size:
        first = letters[np.uint64(at)]
        if first == SPACE:
            at, after_space = at + 1, AFTER_SPACE
            continue
        start, others = at, 0
        stem = hashed = (key + np.uint64(first >> TRAIT_BITS)) * key
        at += 1
        letter = letters[np.uint64(at)]
        while letter & IN_WORD and first & IN_WORD:
            hashed = (hashed + np.uint64(letter >> TRAIT_BITS)) * key
            stem = hashed if at - start < STEM else stem
            others |= letter
            at += 1
            letter = letters[np.uint64(at)]
        word = np.uint64(count)
        sheet.hashes[word], sheet.stems[word] = hashed ^ hashed >> _HALF, stem
        form = first if first & SIGN else first & _KIND | (others & _KIND) << TRAIT_BITS
        sheet.forms[word] = form | after_space
        sheet.starts[word], sheet.stops[word] = start, at
        disguise |= (first | others) & MIXED == MIXED
        spelt_out |= (at - start == 1) & _spelt_out(letters, start)
        # Stepping over the usual single space here saves a mispredicted branch for each word.
        after_space = AFTER_SPACE if letter == SPACE else 0
        at, count = at + (letter == SPACE), count + 1
    sheet.word_count, sheet.disguised = count, disguise
    return spelt_out


@inlined
def _spelt_out(letters: Array, at: int) -> bool:
    gap = letters[np.uint64(at + 1)]
    same_gaps = (letters[np.uint64(at + 3)] == gap) & (letters[np.uint64(at + 5)] == gap)
    return bool(same_gaps and _singles(letters, at) >= _SPELT_OUT)


@inner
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


@inner
def _join_spelt_out(sheet: Record, size: int) -> int:
    """Drop the gaps inside spelt-out words, and return how many letters remain."""
    letters, origins = sheet.letters, sheet.origins
    at, kept, fewest, in_word = 0, 0, _SPELT_OUT, False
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
    _end(sheet, kept, origins[size])
    return kept
