"""Words to tokens. A token is a weight above a slot, and counts once in a text."""

import math
from typing import Final

import numpy as np

from scoring.kernel import inlined, inner, int64, uint32
from scoring.ragged import Array, Record
from scoring.text.alphabet import GLYPH, IN_WORD, SIGN, TRAIT_BITS
from scoring.text.sheet import (
    DETAIL_BYTES,
    FIRST_DETAIL,
    LENGTH,
    MOST_DETAILS,
    SEEN_BITS,
    padded,
)
from scoring.text.slots import SLOT_BITS
from scoring.text.words import AFTER_SPACE, STEM, has_digit, hash_letters, read_words

WEIGHT_UNIT: Final = 128  # a token holds its weight in these parts of one

# A family has a number, which picks its key, and a weight. Any word may have the first five.
Family = tuple[int, float]
_WORD: Final = (0, 3.0)
_PAIR: Final = (1, 2.5)
_STEM: Final = (2, 3.5)  # a long word's first letters; in unspaced scripts, three characters
_LAYOUT: Final = (3, 2.0)  # the forms of three words in a row
_SHAPE: Final = (4, 2.5)  # the forms and the length of all that stands between two spaces
_NUMBER: Final = (5, 2.5)  # a number's form and length, without and with its first digits
_OPENING: Final = (6, 2.0)
_CLOSING: Final = (7, 2.0)
_LENGTH: Final = (8, 5.5)
_FRAGMENT: Final = (9, 1.5)  # three letters, where there are too few words to go by
_DETAIL: Final = (10, 3.0)
_DETAIL_PAIR: Final = (11, 2.0)

_OPENING_WORDS: Final = 12
_CLOSING_WORDS: Final = 4
_LEADING_DIGITS: Final = 2
_FEW_WORDS: Final = 2
_MOST_FRAGMENTS: Final = 48
_LONGEST_SHAPE: Final = 20
_FULL: Final = np.float32(1)
_CELL_MASK: Final = (1 << SEEN_BITS) - 1
_NO_TOKEN: Final = 0
_LAST_STAMP: Final = 255
_SPREAD: Final = 0x9E3779B1
_END_OF_NAME: Final = ord(":") << TRAIT_BITS | SIGN


@inner
def tokenize(sheet: Record, text: Array, start: int, details: Array) -> None:
    """List the tokens of the details, and of the page of text that begins at byte `start`."""
    _begin(sheet)
    count = _detail_tokens(sheet, details[:DETAIL_BYTES]) if len(details) else 0
    read_words(sheet, text, start)
    if sheet.word_count:
        count = _outline_tokens(sheet, _number_tokens(sheet, _word_tokens(sheet, count)))
    sheet.token_count = count


@inner
def tokenize_plainly(sheet: Record, text: Array) -> None:
    """List only the words of the first page, without the signs."""
    read_words(sheet, text, int64(0))
    _begin(sheet)
    count = 0
    for word in range(sheet.word_count):
        if not sheet.forms[word] & SIGN:
            count = _add(sheet, count, _token(sheet.key, _WORD, sheet.hashes[word], _FULL), word)
    sheet.token_count = count


@inlined
def join(first: int, second: int) -> int:
    return uint32(first * _SPREAD + second)


@inlined
def word_slot(sheet: Record, hashed: int) -> int:
    return _slot(sheet.key, _WORD, hashed)


@inlined
def pair_slot(sheet: Record, first: int, second: int) -> int:
    return _slot(sheet.key, _PAIR, join(first, second))


@inlined
def _slot(key: int, family: Family, hashed: int) -> int:
    return uint32(uint32(hashed * uint32(key * (1 + 2 * family[0] * _SPREAD))) >> 32 - SLOT_BITS)


@inlined
def _token(key: int, family: Family, hashed: int, emphasis: np.float32) -> int:
    parts = np.int32(emphasis * np.float32(family[1] * WEIGHT_UNIT))
    return uint32(parts << SLOT_BITS | _slot(key, family, hashed))


@inlined
def _begin(sheet: Record) -> None:
    """A new stamp makes every token unseen, with no need to clear the marks each time."""
    if sheet.stamp == _LAST_STAMP:
        sheet.stamp = 0
        for cell in range(len(sheet.seen)):
            sheet.seen[cell] = 0
    sheet.stamp += 1
    sheet.seen[_NO_TOKEN] = sheet.stamp
    sheet.line_count = 0


@inlined
def _add(sheet: Record, count: int, token: int, place: int) -> int:
    """List a token unless it is there already, with no branch. Returns the number of tokens."""
    token = uint32(token)
    cell, stamp = uint32(token & _CELL_MASK), sheet.stamp
    is_new = sheet.seen[cell] != stamp
    sheet.seen[cell] = stamp
    sheet.tokens[np.uint64(count)], sheet.places[np.uint64(count)] = token, place
    return count + int64(is_new)


@inner
def _word_tokens(sheet: Record, count: int) -> int:
    _find_shapes(sheet)
    _draft(sheet)
    for family in range(len(sheet.drafts)):
        for word in range(sheet.word_count):
            count = _add(sheet, count, sheet.drafts[family, word], word)
    return count


@inlined
def _find_shapes(sheet: Record) -> None:
    shape = size = 0
    for word in range(sheet.word_count):
        form = sheet.forms[word]
        kept = int64(form >> 31) - 1  # no bits after a space, or else all
        shape = (shape & kept) * _SPREAD + form
        size = (size & kept) + int64(sheet.stops[word]) - int64(sheet.starts[word])
        sheet.shapes[word] = join(shape, min(size, _LONGEST_SHAPE))
    sheet.forms[np.uint64(sheet.word_count)] = AFTER_SPACE


@inlined
def _draft(sheet: Record) -> None:
    """Every word's tokens, many words at a time."""
    drafts, key = sheet.drafts, sheet.key
    earlier = previous = earlier_look = previous_look = uint32(0)
    for word in range(padded(sheet.word_count)):
        hashed, form, emphasis = sheet.hashes[word], sheet.forms[word], sheet.emphasis[word]
        look, stem = uint32(form ^ form >> 16), sheet.stems[word]
        is_glyph = form & GLYPH != 0
        has_stem = is_glyph | (uint32(sheet.stops[word] - sheet.starts[word]) >= STEM)
        closes = sheet.forms[word + 1] & AFTER_SPACE != 0
        stem = join(join(earlier, previous), hashed) if is_glyph else stem
        layout = join(join(earlier_look, previous_look), look)
        drafts[0, word] = _token(key, _WORD, hashed, emphasis)
        drafts[1, word] = _token(key, _PAIR, join(previous, hashed), emphasis)
        drafts[2, word] = _token(key, _STEM, stem, emphasis) * has_stem
        drafts[3, word] = _token(key, _LAYOUT, layout, emphasis)
        drafts[4, word] = _token(key, _SHAPE, sheet.shapes[word], emphasis) * closes
        earlier, previous = previous, hashed
        earlier_look, previous_look = previous_look, look


@inner
def _number_tokens(sheet: Record, count: int) -> int:
    numbers = 0
    for word in range(sheet.word_count):
        sheet.picked[np.uint64(numbers)] = word
        numbers += has_digit(sheet.forms[word])
    for index in range(numbers):
        word = sheet.picked[index]
        start, stop = int64(sheet.starts[word]), int64(sheet.stops[word])
        emphasis, wanted = sheet.emphasis[word], stop - start >= _LEADING_DIGITS
        number = join(sheet.forms[word] & ~AFTER_SPACE, stop - start)
        leading = join(number, hash_letters(sheet, start, start + _LEADING_DIGITS))
        count = _add(
            sheet, count, _token(sheet.key, _NUMBER, number, emphasis) * wanted, int64(word)
        )
        count = _add(
            sheet, count, _token(sheet.key, _NUMBER, leading, emphasis) * wanted, int64(word)
        )
    return count


@inner
def _outline_tokens(sheet: Record, count: int) -> int:
    words = sheet.word_count
    for word in range(min(words, _OPENING_WORDS)):
        count = _add(sheet, count, _token(sheet.key, _OPENING, sheet.hashes[word], _FULL), word)
    for word in range(max(words - _CLOSING_WORDS, 0), words):
        count = _add(sheet, count, _token(sheet.key, _CLOSING, sheet.hashes[word], _FULL), word)
    start, stop = int64(sheet.starts[0]), int64(sheet.stops[words - 1])
    length = math.frexp((stop - start + 2.0) ** 2)[1]  # two steps to a doubling
    count = _add(sheet, count, _token(sheet.key, _LENGTH, join(length, 0), _FULL), int64(LENGTH))
    if words <= _FEW_WORDS:
        for end in range(start + 1, min(stop, start + _MOST_FRAGMENTS) + 1):
            fragment = _token(
                sheet.key, _FRAGMENT, hash_letters(sheet, max(end - 3, start), end), _FULL
            )
            count = _add(sheet, count, fragment, int64(end > sheet.stops[0]))
    return count


@inner
def _detail_tokens(sheet: Record, details: Array) -> int:
    """Each line is "name: value". The value's words count under the name, and in pairs."""
    read_words(sheet, details, int64(0))
    count = start = word = 0
    while start < len(details) and sheet.line_count < MOST_DETAILS:
        stop, place = start, FIRST_DETAIL + sheet.line_count
        while stop < len(details) and details[stop] != ord("\n"):
            stop += 1
        name = previous = uint32(0)
        named = False
        while word < sheet.word_count and sheet.origins[sheet.starts[word]] < stop:
            hashed, form = sheet.hashes[word], sheet.forms[word]
            if not named:
                name, named = join(name, hashed), form & ~AFTER_SPACE == _END_OF_NAME
            elif form & (IN_WORD | GLYPH):
                alone, paired = join(name, hashed), join(previous, hashed)
                count = _add(sheet, count, _token(sheet.key, _DETAIL, alone, _FULL), place)
                count = _add(sheet, count, _token(sheet.key, _DETAIL_PAIR, paired, _FULL), place)
                previous = hashed
            word += 1
        sheet.line_starts[sheet.line_count] = start
        sheet.line_count += 1
        sheet.line_starts[sheet.line_count] = start = stop + 1
    return count
