"""What each character counts as: the plainest character that looks like it, and its traits.

Case, accents, width and script are folded away, so "FRÉE", "ｆｒｅｅ" and "frее" with Cyrillic
letters are one word. Honest Cyrillic is folded the same way, which only renames its letters.
"""

import string
import sys
import unicodedata
from typing import Final

import numpy as np

from scoring.kernel import inlined, precomputed, uint32
from scoring.ragged import Array

# A letter, in the wide sense, is a character's folded code above these traits.
SMALL: Final = 1
CAPITAL: Final = 2
DIGIT: Final = 4
SIGN: Final = 8
GLYPH: Final = 16  # of a script that puts no spaces between words
PICTURE: Final = 32
LATIN: Final = 64
FOREIGN: Final = 128  # Greek, Cyrillic or Armenian, or imitating Latin in some other way
TRAIT_BITS: Final = 8

IN_WORD: Final = SMALL | CAPITAL | DIGIT
ALONE: Final = SIGN | GLYPH | PICTURE  # each is a word by itself
SPACE: Final = ord(" ") << TRAIT_BITS
UNSEEN: Final = 0  # an accent
HIDDEN: Final = 1 << TRAIT_BITS  # a character that shows nothing at all

LISTED: Final = 0x20000  # later planes hold only ideographs, tags and private characters
_IDEOGRAPHS_END: Final = 0x40000
_TAGS: Final = slice(0xE0000, 0xE1000)
_MARKS: Final = range(0x300, 0x2000)  # what is unseen here is part of honest spelling
_EUROPEAN: Final = range(0x370, 0x590)
_UNSPACED: Final = (
    range(0xE00, 0x10A0),  # Thai, Lao, Tibetan, Myanmar
    range(0x1780, 0x1800),  # Khmer
    range(0x2E80, 0xA4D0),  # Chinese, Japanese, Yi
)
_PLAIN_BLOCKS: Final = ((0x3400, 0xA4D0, GLYPH), (0xAC00, 0xD7A4, SMALL), (0xD800, 0xF900, SIGN))
_BLANK_LETTERS: Final = "\u115f\u1160\u3164\uffa0"
_BRAILLE_SPACE: Final = "\u2800"


@inlined
def has(letter: int, traits: int) -> bool:
    """Whether it has any of them. In 32 bits, so that a vector takes twice as many letters."""
    return uint32(letter & traits) != 0


@precomputed
def alphabet() -> Array:
    """The letter of every code point."""
    codes = np.arange(sys.maxunicode + 1, dtype=np.uint32) << TRAIT_BITS
    letters = codes | SIGN
    known = np.zeros(LISTED, np.bool_)
    for start, stop, traits in (*_PLAIN_BLOCKS, (LISTED, _IDEOGRAPHS_END, GLYPH)):
        letters[start:stop] = codes[start:stop] | traits
        known[start:stop] = True
    letters[_TAGS] = HIDDEN
    imitated = _imitated()
    for code in np.flatnonzero(~known).tolist():
        if (category := unicodedata.category(chr(code))) != "Cn":
            letters[code] = _letter(chr(code), category, imitated)
    return letters


def _imitated() -> dict[str, str]:
    """The Latin letter that each character can pass for, after Unicode's list of confusables."""
    from confusable_homoglyphs.confusables import confusables_data  # slow to import

    imitated = {
        twin["c"]: "i" if latin == "l" and twin["c"].isupper() else latin.lower()
        for latin in string.ascii_letters
        for twin in confusables_data.get(latin, ())
        if len(twin["c"]) == 1 and not twin["c"].isascii()
    }
    # Both cases of a letter must fold alike.
    other_cases = {twin.swapcase(): latin for twin, latin in imitated.items()}
    return other_cases | imitated | {"ӏ": "l", "η": "n"}


def _letter(character: str, category: str, imitated: dict[str, str]) -> int:
    if character.isspace() or character == _BRAILLE_SPACE:
        return SPACE
    if category in ("Cc", "Cf", "Me") or character in _BLANK_LETTERS or _is_accent(character):
        return UNSEEN if ord(character) in _MARKS else HIDDEN
    if category == "Nd":
        return ord(str(unicodedata.digit(character))) << TRAIT_BITS | DIGIT
    plain = _undecorated(character, category)
    code = ord(plain)
    if plain.isascii() and plain.isdigit():
        return code << TRAIT_BITS | DIGIT
    if not plain.isalpha() and category[0] != "M":
        return code << TRAIT_BITS | (PICTURE if category == "So" else SIGN)
    if code >= _UNSPACED[0].start and any(code in block for block in _UNSPACED):
        return code << TRAIT_BITS | GLYPH
    folded = imitated.get(character) if not plain.isascii() else None
    folded = folded or imitated.get(plain) or plain.lower()[0]
    # A script without case, such as Arabic, honestly touches Latin letters.
    cased = plain.lower() != plain.upper()
    script = LATIN if code < _EUROPEAN.start else FOREIGN if cased or code in _EUROPEAN else 0
    return ord(folded) << TRAIT_BITS | script | (CAPITAL if plain.isupper() else SMALL)


def _is_accent(character: str) -> bool:
    """Whether it is a mark that belongs to no script, or only selects another's appearance."""
    if unicodedata.category(character) != "Mn":
        return False
    name = unicodedata.name(character, "")
    return name.startswith("COMBINING") or "VARIATION SELECTOR" in name


def _undecorated(character: str, category: str) -> str:
    if unicodedata.decomposition(character):
        parts = unicodedata.normalize("NFKD", character)
        if len(parts) == 1 or (parts[0] < "\u0590" and all(map(_is_accent, parts[1:]))):
            return parts[0] if not parts[0].isspace() else character
    elif category in ("Ll", "Lu", "So") and not character.isascii():
        # Such as LATIN LETTER SMALL CAPITAL A, or LATIN SMALL LETTER O WITH STROKE.
        name = unicodedata.name(character, "").partition(" WITH ")[0]
        if "LATIN" in name and name[-2] == " " and "TURNED" not in name:
            return name[-1] if "CAPITAL LETTER" in name else name[-1].lower()
    return character
