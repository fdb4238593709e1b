"""The spellings of a label."""

from typing import Final

BAD_WORDS: Final = ("spam", "fraud", "true", "1")
GOOD_WORDS: Final = ("ham", "legit", "false", "0")
SPELLINGS: Final = ", ".join(map("/".join, zip(BAD_WORDS, GOOD_WORDS, strict=True)))


def is_bad(word: object) -> bool | None:
    """What a label says, or None where it is no label."""
    spelt = str(word).strip().lower().removesuffix(".0")
    return True if spelt in BAD_WORDS else False if spelt in GOOD_WORDS else None
