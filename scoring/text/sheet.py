"""The scratch on which one text is read. It is one record, so kernels pass it as one pointer."""

import hashlib
from typing import Final

import numpy as np

from scoring.ragged import Array
from scoring.text.alphabet import alphabet

PAGE: Final = 10_000  # characters read at a time
OVERLAP: Final = 500  # bytes that a page shares with the one before
MOST_DETAILS: Final = 128  # lines
DETAIL_BYTES: Final = 8_000
LOOKAHEAD: Final = 16  # spaces after the last letter, so that no scan needs to check for the end
LANES: Final = 32  # tokens are padded to a multiple of this, for vector arithmetic
SEEN_BITS: Final = 18
INPUTS: Final = 7  # of the calibration

# Tokens are credited to a place: a word's number, a line of the details, or the text as a whole.
FIRST_DETAIL: Final = PAGE
LENGTH: Final = FIRST_DETAIL + MOST_DETAILS
DISGUISED: Final = LENGTH + 1
UNUSUAL: Final = LENGTH + 2
PLACES: Final = LENGTH + 3

_TOKENS_A_BYTE: Final = 5
_OUTLINE_TOKENS: Final = 80
MOST_TOKENS: Final = _TOKENS_A_BYTE * (PAGE + DETAIL_BYTES) + _OUTLINE_TOKENS
_ROOM: Final = MOST_TOKENS + LANES
_HALVED_EMPHASIS: Final = 40  # words

SHEET: Final = np.dtype(
    [
        ("key", "u8"),  # odd, for multiplicative hashing
        ("alphabet", "u4", (0x110000,)),
        ("emphasis", "f4", (PAGE,)),  # of each word: the first ones say most
        # By character.
        ("letters", "u4", (PAGE + LOOKAHEAD,)),
        ("origins", "u4", (PAGE + LOOKAHEAD,)),  # its first byte
        # By word.
        ("hashes", "u8", (PAGE,)),
        ("stems", "u8", (PAGE,)),
        ("forms", "u4", (PAGE,)),
        ("starts", "u4", (PAGE,)),
        ("stops", "u4", (PAGE,)),
        # By token.
        ("tokens", "u4", (_ROOM,)),  # a weight above a slot
        ("places", "u2", (_ROOM,)),
        ("bad", "f4", (_ROOM,)),
        ("good", "f4", (_ROOM,)),
        ("corrections", "f4", (_ROOM,)),
        ("terms", "f4", (_ROOM,)),
        ("squares", "f4", (_ROOM,)),
        ("reaches", "f4", (_ROOM,)),
        ("seen", "u1", (1 << SEEN_BITS - 3,)),
        # By place.
        ("credits", "f4", (PLACES,)),
        ("masses", "f4", (PLACES,)),
        ("line_starts", "u4", (MOST_DETAILS + 1,)),
        ("guesses", "u2", (4096,)),  # where a word with this hash was last seen
        ("inputs", "f8", (2, INPUTS)),
        ("moves", "f8", (INPUTS,)),
        # How much of the above is in use.
        ("word_count", "i8"),
        ("line_count", "i8"),
        ("token_count", "i8"),
        ("page_start", "i8"),
        ("page_stop", "i8"),
        ("disguised", "?"),
        ("buried", "?"),  # the worst passage counts for more than the whole text
    ],
    align=True,
)


def new_sheet(key: int) -> Array:
    sheet = np.zeros(1, SHEET)
    sheet["key"] = int.from_bytes(hashlib.sha256(b"text" + int(key).to_bytes(8)).digest()[:8]) | 1
    sheet["alphabet"] = alphabet()
    sheet["emphasis"] = (1 + np.arange(PAGE) / _HALVED_EMPHASIS) ** -0.4
    return sheet


def tokens_at_most(text_sizes: Array, detail_sizes: Array) -> int:
    sizes = np.minimum(text_sizes, PAGE) + np.minimum(detail_sizes, DETAIL_BYTES)
    return int(_TOKENS_A_BYTE * sizes.sum() + _OUTLINE_TOKENS * np.count_nonzero(sizes))
