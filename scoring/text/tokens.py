"""Words to tokens. A token is a weight above a slot, and counts once in a text."""

import math
from typing import Final

import numpy as np

from scoring.kernel import inlined, inner, int64
from scoring.ragged import Array, Record
from scoring.text.alphabet import DIGIT, GLYPH, IN_WORD, SIGN, TRAIT_BITS
from scoring.text.sheet import (
    DETAIL_BYTES,
    FIRST_DETAIL,
    LENGTH,
    MOST_DETAILS,
    SEEN_BITS,
)
from scoring.text.slots import SLOT_BITS, SLOT_MASK
from scoring.text.words import AFTER_SPACE, STEM, read_words

WEIGHT_UNIT: Final = 128  # a token holds its weight in these parts of one

# A family is a salt for the hash, and a weight.
_WORD: Final = (1, 3.0)
_PAIR: Final = (2, 2.5)
_STEM: Final = (3, 3.5)  # a long word's first letters; in unspaced scripts, three characters
_LAYOUT: Final = (4, 2.0)  # the forms of three words in a row
_SHAPE: Final = (5, 2.5)  # the forms and the length of all that stands between two spaces
_NUMBER: Final = (6, 2.5)  # a number's form and length, without and with its first digits
_OPENING: Final = (7, 2.0)
_CLOSING: Final = (8, 2.0)
_LENGTH: Final = (9, 5.5)
_FRAGMENT: Final = (10, 1.5)  # three letters, where there are too few words to go by
_DETAIL: Final = (11, 3.0)
_DETAIL_PAIR: Final = (12, 2.0)

_OPENING_WORDS: Final = 12
_CLOSING_WORDS: Final = 4
_LEADING_DIGITS: Final = 2
_FEW_WORDS: Final = 2
_MOST_FRAGMENTS: Final = 48
_LONGEST_SHAPE: Final = 20
_FULL: Final = np.float32(1)
_ANY_DIGIT: Final = DIGIT | DIGIT << TRAIT_BITS
_THIRD: Final = np.uint64(22)
_FLAG_SHIFT: Final = 16  # brings AFTER_SPACE down among the bits that are kept longest
_CELL_SHIFT: Final = SLOT_BITS - SEEN_BITS + 3  # a byte of `seen` marks eight tokens
_SALT: Final = np.uint64(0xD6E8FEB86659FD93)
_SPREAD: Final = np.uint64(0x9E3779B97F4A7C15)


@inlined
def join(first: np.uint64 | int, second: np.uint64 | int) -> np.uint64:
    return np.uint64(first) * _SPREAD + np.uint64(second)


@inlined
def has_digit(form: int) -> bool:
    return (form & _ANY_DIGIT != 0) & (form & SIGN == 0)


@inlined
def _last_three(earlier: np.uint64, value: int) -> np.uint64:
    """Three shifts push a value out of the 64 bits."""
    return earlier << _THIRD ^ np.uint64(value ^ value >> _FLAG_SHIFT)


@inlined
def _folded(bits: np.uint64) -> np.uint64:
    return bits ^ bits >> _THIRD


@inlined
def _emit(
    sheet: Record,
    count: int,
    family: tuple[int, float],
    hashed: np.uint64,
    place: int,
    emphasis: np.float32,
    wanted: bool,
) -> int:
    """Add a token unless it is there already, with no branch. Returns the number of tokens."""
    salt, weight = family
    slot = _slot(sheet, salt, hashed)
    cell, bit = np.uint32(slot >> _CELL_SHIFT), np.uint8(wanted << (slot & 7))
    seen = sheet.seen[cell]
    sheet.seen[cell] = seen | bit
    parts = np.int32(emphasis * np.float32(weight * WEIGHT_UNIT))
    sheet.tokens[np.uint64(count)] = parts << SLOT_BITS | slot
    sheet.places[np.uint64(count)] = place
    return count + int64(bit & ~seen != 0)


@inlined
def _finish(sheet: Record, count: int) -> None:
    sheet.token_count = count
    for index in range(count):
        sheet.seen[np.uint32((sheet.tokens[index] & SLOT_MASK) >> _CELL_SHIFT)] = 0


@inner
def tokenize(sheet: Record, text: Array, start: int, details: Array) -> None:
    """List the tokens of the details, and of the page of text that begins at byte `start`."""
    sheet.line_count = 0
    count = _detail_tokens(sheet, details[:DETAIL_BYTES]) if len(details) else 0
    read_words(sheet, text, start)
    if sheet.word_count:
        count = _outline_tokens(sheet, _word_tokens(sheet, count))
    _finish(sheet, count)


@inner
def tokenize_plainly(sheet: Record, text: Array) -> None:
    """List only the words of the first page, without the signs."""
    read_words(sheet, text, int64(0))
    sheet.line_count = count = 0
    for word in range(sheet.word_count):
        if not sheet.forms[word] & SIGN:
            count = _emit(sheet, count, _WORD, sheet.hashes[word], word, _FULL, True)
    _finish(sheet, count)


@inlined
def word_slot(sheet: Record, hashed: np.uint64) -> np.uint32:
    return _slot(sheet, _WORD[0], hashed)


@inlined
def pair_slot(sheet: Record, first: np.uint64, second: np.uint64) -> np.uint32:
    return _slot(sheet, _PAIR[0], join(first, second))


@inlined
def _slot(sheet: Record, salt: int, hashed: np.uint64) -> np.uint32:
    spread = (hashed + np.uint64(salt) * _SALT) * sheet.key
    return np.uint32(spread >> np.uint64(64 - SLOT_BITS))


@inner
def _word_tokens(sheet: Record, count: int) -> int:
    previous = earlier = shape = layout = np.uint64(0)
    shape_start, last = int64(sheet.starts[0]), sheet.word_count - 1
    for word in range(last + 1):
        hashed, form, weight = sheet.hashes[word], sheet.forms[word], sheet.emphasis[word]
        size = int64(sheet.stops[word]) - int64(sheet.starts[word])
        pair = join(previous, hashed)
        count = _emit(sheet, count, _WORD, hashed, word, weight, True)
        count = _emit(sheet, count, _PAIR, pair, word, weight, True)

        is_glyph = form & GLYPH != 0
        stem = join(earlier, pair) if is_glyph else sheet.stems[word]
        count = _emit(sheet, count, _STEM, stem, word, weight, is_glyph | (size >= STEM))
        earlier, previous = pair - hashed, hashed

        layout = _last_three(layout, form)
        count = _emit(sheet, count, _LAYOUT, _folded(layout), word, weight, True)

        opens = form & AFTER_SPACE != 0
        shape = join(np.uint64(0) if opens else shape, form)
        shape_start = int64(sheet.starts[word]) if opens else shape_start
        closes = (word == last) | (sheet.forms[np.uint64(min(word + 1, last))] & AFTER_SPACE != 0)
        shaped = join(shape, min(int64(sheet.stops[word]) - shape_start, _LONGEST_SHAPE))
        count = _emit(sheet, count, _SHAPE, shaped, word, weight, closes)

        if has_digit(form) and size >= _LEADING_DIGITS:
            number = leading = join(form & ~AFTER_SPACE, size)
            for at in range(_LEADING_DIGITS):
                leading = join(leading, sheet.letters[sheet.starts[word] + at] >> TRAIT_BITS)
            count = _emit(sheet, count, _NUMBER, number, word, weight, True)
            count = _emit(sheet, count, _NUMBER, leading, word, weight, True)
    return count


@inner
def _outline_tokens(sheet: Record, count: int) -> int:
    words = sheet.word_count
    for word in range(min(words, _OPENING_WORDS)):
        count = _emit(sheet, count, _OPENING, sheet.hashes[word], word, _FULL, True)
    for word in range(max(words - _CLOSING_WORDS, 0), words):
        count = _emit(sheet, count, _CLOSING, sheet.hashes[word], word, _FULL, True)
    start, stop = int64(sheet.starts[0]), int64(sheet.stops[words - 1])
    length = np.uint64(math.frexp((stop - start + 2.0) ** 2)[1])  # two steps to a doubling
    count = _emit(sheet, count, _LENGTH, join(length, 0), LENGTH, _FULL, True)
    if words <= _FEW_WORDS:
        fragment = np.uint64(0)
        for at in range(start, min(stop, start + _MOST_FRAGMENTS)):
            fragment = _last_three(fragment, sheet.letters[at] >> TRAIT_BITS)
            place = int64(at >= sheet.stops[0])
            count = _emit(sheet, count, _FRAGMENT, _folded(fragment), place, _FULL, True)
    return count


@inner
def _detail_tokens(sheet: Record, details: Array) -> int:
    """Each line is "name: value". The value's words count under the name, and in pairs."""
    count = start = 0
    while start < len(details) and sheet.line_count < MOST_DETAILS:
        stop, place = start, FIRST_DETAIL + sheet.line_count
        while stop < len(details) and details[stop] != ord("\n"):
            stop += 1
        read_words(sheet, details[:stop], start)
        name = previous = np.uint64(0)
        named = False
        for word in range(sheet.word_count):
            hashed = sheet.hashes[word]
            if not named:
                name = join(name, hashed)
                named = sheet.forms[word] & ~AFTER_SPACE == ord(":") << TRAIT_BITS | SIGN
            elif sheet.forms[word] & (IN_WORD | GLYPH):
                count = _emit(sheet, count, _DETAIL, join(name, hashed), place, _FULL, True)
                count = _emit(
                    sheet, count, _DETAIL_PAIR, join(previous, hashed), place, _FULL, True
                )
                previous = hashed
        sheet.line_starts[sheet.line_count] = start
        sheet.line_count += 1
        sheet.line_starts[sheet.line_count] = start = stop + 1
    return count
