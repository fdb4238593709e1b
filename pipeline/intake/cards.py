"""Finds card numbers, and puts a keyed digest and the last four digits in their place."""

import hashlib
import re
from typing import Final

from scoring.kernel import inlined
from scoring.ragged import Array

FEWEST_DIGITS: Final = 13
_ZERO, _TWO, _SIX, _NINE, _SPACE, _DASH = b"0269 -"

# A search for four zeros in a text's outline is several times as fast as one for four digits.
_OUTLINE: Final = bytes.maketrans(b"123456789-", b"000000000 ")
_START: Final = re.compile(rb"0000(?<!00000)(?=0{9}| 0000)")
# Each way of writing one that starts at a place, longest first, since what follows a number
# of sixteen digits may be its expiry date or its code.
_LAYOUTS: Final = [
    re.compile(f"(?:{layout})(?![0-9])", re.ASCII)
    for layout in (
        r"\d{13,19}|(?:\d{4}[ -]){4}\d{3}",
        r"(?:\d{4}[ -]){3}\d{1,4}|\d{4}[ -]\d{6}[ -]\d{4,5}",
    )
]
# The networks' prefixes and lengths. The check digit alone would pass a tenth of all long ids.
_ISSUED: Final = re.compile(
    r"4\d{12}(\d{3}){0,2}|(5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}(\d\d)?|35\d{14}(\d{3})?"
    r"|(5[06-8]|6\d)\d{11,17}"
)
_DOUBLED: Final = str.maketrans("0123456789", "0246813579")
_DIGEST: Final = b"[a-p]{12}"
_LETTERS: Final = str.maketrans("0123456789", "ghijklmnop")


@inlined
def may_hold_card(text: Array) -> bool:
    """A quick test that every text with a card number passes, and few others do."""
    # Of any two bytes within a number one is a digit, so most of a text needs no look.
    for probe in range(FEWEST_DIGITS - 1, len(text), FEWEST_DIGITS - 1):
        if _is_digit(text[probe]) or _is_digit(text[probe - 1]):
            return _has_long_number(text)
    return False


@inlined
def _has_long_number(text: Array) -> bool:
    digits, after_digit = 0, False
    for byte in text:
        if _is_digit(byte):
            if digits or (not after_digit and _TWO <= byte <= _SIX):
                digits += 1
            if digits == FEWEST_DIGITS:
                return True
        elif not (after_digit and byte in (_SPACE, _DASH)):
            digits = 0
        after_digit = _is_digit(byte)
    return False


@inlined
def _is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _NINE


def holds_card(text: str) -> bool:
    return mask_cards(text, b"") != text


def mask_cards(text: str, key: bytes | None) -> str:
    """The same card gets the same stand-in however it is spaced, so it still has a history.

    With no key, nothing is masked.
    """
    if key is None:
        return text
    pieces, done = [], 0
    outline = text.encode("latin-1", "replace").translate(_OUTLINE)  # a byte for each character
    for start in _START.finditer(outline):
        for layout in _LAYOUTS:
            found = start.start() >= done and layout.match(text, start.start())
            if found and _is_card(digits := found[0].replace(" ", "").replace("-", "")):
                pieces += [text[done : found.start()], _stand_in(digits, key)]
                done = found.end()
    return "".join([*pieces, text[done:]]) if pieces else text


def hide_cards(text: str) -> str:
    """For showing a text where the model's key is not at hand."""
    return without_digests(mask_cards(text, b"").encode(errors="replace")).decode()


def without_digests(output: bytes) -> bytes:
    """For output made under a key that is no secret, whose digests could be searched through."""
    digests = set(re.findall(b"card-(%b)-" % _DIGEST, output))
    if not digests:
        return output
    return re.sub(_DIGEST, lambda found: b"hidden" if found[0] in digests else found[0], output)


def _is_card(digits: str) -> bool:
    if not _ISSUED.fullmatch(digits):
        return False
    luhn = digits[::-2] + digits[-2::-2].translate(_DOUBLED)
    return (sum(luhn.encode()) - _ZERO * len(luhn)) % 10 == 0


def _stand_in(digits: str, key: bytes) -> str:
    digest = hashlib.blake2b(digits.encode(), key=key, digest_size=6).hexdigest()
    return f"card-{digest.translate(_LETTERS)}-{digits[-4:]}"
