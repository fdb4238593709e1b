"""Words to tokens, each of which counts once in a text."""

import math
from typing import Final

import numpy as np

from scoring.kernel import inlined, inner, int64, prefetch, uint32
from scoring.ragged import Array, Record
from scoring.text import families
from scoring.text.alphabet import GLYPH, IN_WORD, SIGN, TRAIT_BITS, has
from scoring.text.families import Family, join, token_of
from scoring.text.sheet import DETAIL_BYTES, FIRST_DETAIL, LENGTH, MOST_DETAILS, SEEN_BITS, padded
from scoring.text.slots import SLOT_MASK
from scoring.text.words import AFTER_SPACE, STEM_LETTERS, hash_letters, read_words

_OPENING_WORDS: Final = 12
_CLOSING_WORDS: Final = 4
_FEW_WORDS: Final = 2
_FRAGMENT_LETTERS: Final = 3
_MOST_FRAGMENTS: Final = 48
_LONGEST_SHAPE: Final = 20
_END_OF_NAME: Final = ord(":") << TRAIT_BITS | SIGN
_NO_TOKEN: Final = 0
_LAST_STAMP: Final = 255


@inner
def tokenize(sheet: Record, text: Array, start: int, details: Array, slots: Array) -> None:
    """List the tokens of the details, and of the page of text that begins at byte `start`.

    The `slots` outgrow the caches, so each is asked for as soon as it is known.
    """
    _begin(sheet)
    count = _detail_tokens(sheet, details[:DETAIL_BYTES]) if len(details) else 0
    read_words(sheet, text, start)
    if sheet.word_count:
        count = _outline_tokens(sheet, count)
    for index in range(count):
        prefetch(slots, sheet.tokens[index] & SLOT_MASK)
    _draft(sheet)
    for word in range(sheet.word_count):
        for family in range(len(sheet.drafts)):
            token = sheet.drafts[family, word]
            prefetch(slots, token & SLOT_MASK)
            count = _list_once(sheet, count, token, word)
    sheet.token_count = count


@inner
def tokenize_plainly(sheet: Record, text: Array) -> None:
    """List only the words of the first page, without the signs."""
    _begin(sheet)
    read_words(sheet, text, int64(0))
    count = 0
    for word in range(sheet.word_count):
        if not sheet.forms[word] & SIGN:
            count = _add(sheet, count, families.WORD, sheet.hashes[word], word)
    sheet.token_count = count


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
def _list_once(sheet: Record, count: int, token: int, place: int) -> int:
    """List a token unless it is there already, with no branch. Returns the number of tokens."""
    cell, stamp = uint32(token & (1 << SEEN_BITS) - 1), sheet.stamp
    is_new = sheet.seen[cell] != stamp
    sheet.seen[cell] = stamp
    sheet.tokens[np.uint64(count)], sheet.places[np.uint64(count)] = token, place
    return count + int64(is_new)


@inlined
def _add(sheet: Record, count: int, family: Family, hashed: int, place: int) -> int:
    return _list_once(sheet, count, token_of(sheet.key, family, hashed, np.float32(1)), place)


@inlined
def _draft(sheet: Record) -> None:
    """Five tokens for each word, many words at a time. One that a word lacks is `_NO_TOKEN`."""
    drafts, key = sheet.drafts, sheet.key
    sheet.forms[np.uint64(sheet.word_count)] = AFTER_SPACE
    earlier = previous = earlier_look = previous_look = uint32(0)
    for word in range(padded(sheet.word_count)):
        hashed, form, emphasis = sheet.hashes[word], sheet.forms[word], sheet.emphasis[word]
        look, stem, is_glyph = _look(form), sheet.stems[word], has(form, GLYPH)
        size = uint32(sheet.stops[word] - sheet.starts[word])
        has_stem = is_glyph | (size >= STEM_LETTERS)
        closes = has(sheet.forms[word + 1], AFTER_SPACE)
        stem = join(join(earlier, previous), hashed) if is_glyph else stem
        layout = join(join(earlier_look, previous_look), look)
        shape = join(look if has(form, AFTER_SPACE) else layout, min(size, uint32(_LONGEST_SHAPE)))
        drafts[0, word] = token_of(key, families.PAIR, join(previous, hashed), emphasis)
        drafts[1, word] = token_of(key, families.WORD, hashed, emphasis)
        drafts[2, word] = token_of(key, families.STEM, stem, emphasis) * has_stem
        drafts[3, word] = token_of(key, families.LAYOUT, layout, emphasis)
        drafts[4, word] = token_of(key, families.SHAPE, shape, emphasis) * closes
        earlier, previous = previous, hashed
        earlier_look, previous_look = previous_look, look


@inlined
def _look(form: int) -> int:
    """A form with its highest bits brought down, where multiplying does not lose them."""
    return uint32(form ^ form >> 16)


@inner
def _outline_tokens(sheet: Record, count: int) -> int:
    words = sheet.word_count
    for word in range(min(words, _OPENING_WORDS)):
        count = _add(sheet, count, families.OPENING, sheet.hashes[word], word)
    for word in range(max(words - _CLOSING_WORDS, 0), words):
        count = _add(sheet, count, families.CLOSING, sheet.hashes[word], word)
    ends = join(_look(sheet.forms[0]), _look(sheet.forms[words - 1]))
    count = _add(sheet, count, families.ENDS, ends, int64(0))
    start, stop = int64(sheet.starts[0]), int64(sheet.stops[words - 1])
    size = math.frexp((stop - start + 2.0) ** 2)[1]  # two steps to a doubling
    count = _add(sheet, count, families.SIZE, join(size, 0), int64(LENGTH))
    if words <= _FEW_WORDS:
        for end in range(start + 1, min(stop, start + _MOST_FRAGMENTS) + 1):
            fragment = hash_letters(sheet, max(end - _FRAGMENT_LETTERS, start), end)
            count = _add(sheet, count, families.FRAGMENT, fragment, int64(end > sheet.stops[0]))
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
                count = _add(sheet, count, families.DETAIL, join(name, hashed), place)
                count = _add(sheet, count, families.DETAIL_PAIR, join(previous, hashed), place)
                previous = hashed
            word += 1
        sheet.line_starts[sheet.line_count] = start
        sheet.line_count += 1
        sheet.line_starts[sheet.line_count] = start = stop + 1
    return count
