"""The scratch on which one text is read. It is one record, so kernels pass it as one pointer."""

import hashlib
from typing import Final

import numpy as np

from scoring.kernel import LANES, inlined
from scoring.ragged import Array
from scoring.text.alphabet import alphabet

PAGE: Final = 10_000  # characters read at a time
OVERLAP: Final = 500  # bytes that a page shares with the one before
MOST_DETAILS: Final = 128  # lines
DETAIL_BYTES: Final = 8_000
MARGIN: Final = 3 * LANES  # room for `padded` loops, and for looking ahead
SEEN_BITS: Final = 18
SUMS: Final = 7  # of the ranking
INPUTS: Final = 10  # of the calibration

# Tokens are credited to a place: a word's number, a line of the details, or the text as a whole.
FIRST_DETAIL: Final = PAGE
LENGTH: Final = FIRST_DETAIL + MOST_DETAILS
DISGUISED: Final = LENGTH + 1
UNUSUAL: Final = LENGTH + 2
PLACES: Final = LENGTH + 3

_TOKENS_A_BYTE: Final = 5
_OUTLINE_TOKENS: Final = 80
MOST_TOKENS: Final = _TOKENS_A_BYTE * (PAGE + DETAIL_BYTES) + _OUTLINE_TOKENS
_ROOM: Final = MOST_TOKENS + MARGIN
_HALVED_EMPHASIS: Final = 40  # words

CACHE_LINE: Final = 64  # bytes; vectors are read faster from arrays that start on one
_LINE: Final = PAGE + MARGIN

SHEET: Final = np.dtype(
    [
        ("alphabet", "u4", (0x110000,)),
        # By byte.
        ("codes", "u4", (_LINE,)),
        ("bytes", "u1", (_LINE + CACHE_LINE,)),
        # By letter.
        ("letters", "u4", (_LINE,)),
        ("origins", "u4", (_LINE,)),  # its first byte
        ("powers", "u4", (_LINE,)),  # of a key
        ("inverse_powers", "u4", (_LINE,)),
        ("tallies", "u4", (_LINE,)),
        ("sums", "i8", (_LINE,)),
        # By word.
        ("emphasis", "f4", (_LINE,)),  # the first words say most
        ("starts", "u4", (_LINE,)),
        ("stops", "u4", (_LINE,)),
        ("contents", "u4", (_LINE,)),  # its tally
        ("hashes", "u4", (_LINE,)),
        ("stems", "u4", (_LINE,)),
        ("forms", "u4", (_LINE,)),
        ("surpluses", "i4", (_LINE,)),
        ("bulks", "i4", (_LINE,)),
        ("picked", "u4", (_LINE,)),  # for the fingerprint
        ("drafts", "u4", (_TOKENS_A_BYTE, _LINE)),
        # By token.
        ("tokens", "u4", (_ROOM,)),
        ("places", "u2", (_ROOM,)),
        ("bad", "f4", (_ROOM,)),
        ("good", "f4", (_ROOM,)),
        ("corrections", "f4", (_ROOM,)),
        ("terms", "f4", (_ROOM,)),
        ("parts", "f4", (SUMS, _ROOM)),
        ("reaches", "f4", (_ROOM,)),
        ("seen", "u1", (1 << SEEN_BITS,)),  # the stamp of the last text that held it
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
        ("key", "u4"),  # odd, for multiplicative hashing
        ("stamp", "u1"),
        ("disguised", "?"),
        ("buried", "?"),  # the worst passage counts for more than the whole text
    ],
    align=True,
)


def new_sheet(key: int) -> Array:
    room = np.zeros(SHEET.itemsize + CACHE_LINE, np.uint8)
    sheet = room[-room.ctypes.data % CACHE_LINE :][: SHEET.itemsize].view(SHEET)
    secret = hashlib.shake_256(b"text" + int(key).to_bytes(8)).digest(8)
    base, sheet["key"] = (np.frombuffer(secret, "<u4") | 1).tolist()
    base = base & ~7 | 5  # so that its powers take longest to repeat
    sheet["alphabet"] = alphabet()
    sheet["powers"] = np.full(_LINE, base).cumprod(dtype=np.uint32)
    sheet["inverse_powers"] = np.full(_LINE, pow(base, -1, 1 << 32)).cumprod(dtype=np.uint32) * base
    sheet["emphasis"] = (1 + np.arange(_LINE) / _HALVED_EMPHASIS) ** -0.4
    return sheet


@inlined
def padded(count: int) -> int:
    """A loop that runs on to this many leaves its vector arithmetic no remainder."""
    return (count + LANES - 1) & -LANES


def tokens_at_most(text_sizes: Array, detail_sizes: Array) -> int:
    sizes = np.minimum(text_sizes, PAGE) + np.minimum(detail_sizes, DETAIL_BYTES)
    return int(_TOKENS_A_BYTE * sizes.sum() + _OUTLINE_TOKENS * np.count_nonzero(sizes))
