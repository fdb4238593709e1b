"""Bytes to letters: decode them, fold them, and drop what cannot be seen."""

from typing import Final

import numpy as np

from scoring.kernel import LANES, inlined, inner, int64
from scoring.ragged import Array, Record, copy_into
from scoring.text.alphabet import FOREIGN, HIDDEN, LATIN, SPACE, UNSEEN
from scoring.text.sheet import PAGE, padded

_ASCII: Final = 0x80
_LEAD_OF_TWO, _LEAD_OF_THREE, _LEAD_OF_FOUR = 0xC0, 0xE0, 0xF0
_MOST_FOLLOWING: Final = 3  # bytes after a character's first
_LAST_CODE: Final = np.uint32(0x10FFFF)
_NO_CHARACTER: Final = np.uint32(0x300)  # a combining accent, which is dropped without a trace


@inner
def read_letters(sheet: Record, text: Array, at: int) -> tuple[int, int]:
    """Read a page from byte `at` on. Returns how many letters it has, and the byte after it."""
    size = 0
    while at < len(text) and size < PAGE:
        # A byte gives one letter at most, so this many cannot overfill the page.
        taken = min(len(text) - at, PAGE - size)
        _decode(sheet, text[at : at + taken + _MOST_FOLLOWING])
        size = _fold(sheet, size, at, taken)
        at += taken
    for _ in range(_MOST_FOLLOWING):
        if at < len(text) and _ASCII <= text[at] < _LEAD_OF_TWO:
            at += 1
    end_letters(sheet, size, at)
    return size, at


@inlined
def _decode(sheet: Record, piece: Array) -> None:
    """The code of the UTF-8 character that starts at each byte. Any bytes give some code."""
    end = copy_into(sheet.bytes, 0, piece)
    for beyond in range(LANES):
        sheet.bytes[np.uint64(end + beyond)] = 0
    for at in range(padded(end + 1)):
        lead = np.uint32(sheet.bytes[at])
        of_two = lead << 6 | sheet.bytes[at + 1] & 0x3F
        of_three = of_two << 6 | sheet.bytes[at + 2] & 0x3F
        of_four = of_three << 6 | sheet.bytes[at + 3] & 0x3F
        code = min(np.uint32(of_four & 0x1FFFFF), _LAST_CODE)
        code = np.uint32(of_three & 0xFFFF) if lead < _LEAD_OF_FOUR else code
        code = np.uint32(of_two & 0x7FF) if lead < _LEAD_OF_THREE else code
        code = _NO_CHARACTER if lead < _LEAD_OF_TWO else code
        sheet.codes[at] = lead if lead < _ASCII else code


@inlined
def _fold(sheet: Record, size: int, origin: int, taken: int) -> int:
    for at in range(taken):
        letter = sheet.alphabet[sheet.codes[at]]
        if letter == HIDDEN:
            _note_hidden(sheet, size, at)
            continue
        sheet.letters[np.uint64(size)], sheet.origins[np.uint64(size)] = letter, origin + at
        size += int64(letter != UNSEEN)
    return size


@inlined
def _note_hidden(sheet: Record, size: int, at: int) -> None:
    """An invisible character is a disguise in a Latin word, and honest in emoji or Persian."""
    following = at + 1
    while sheet.codes[following] == _NO_CHARACTER and following <= at + _MOST_FOLLOWING:
        following += 1
    code = sheet.codes[following]
    if size and code < _ASCII and sheet.letters[size - 1] & sheet.alphabet[code] & LATIN:
        sheet.letters[size - 1] |= FOREIGN


@inlined
def end_letters(sheet: Record, size: int, origin: int) -> None:
    """Spaces follow the last letter, so that no loop needs to check for the end."""
    sheet.origins[np.uint64(size)] = origin
    for beyond in range(2 * LANES):
        sheet.letters[np.uint64(size + beyond)] = SPACE
