"""The families of token. A token is one number: a weight, two flags, and a slot."""

from typing import Final

import numpy as np

from scoring.kernel import inlined, uint32
from scoring.text.slots import SLOT_BITS

# Some of the ranking's sums take only the tokens with a flag.
IS_WORD: Final = 1 << SLOT_BITS
IS_FORM: Final = 2 << SLOT_BITS  # it tells how the text is written and framed

# A family has a number, which varies the key, a weight and flags.
Family = tuple[int, float, int]
WORD: Final = (0, 3.0, IS_WORD)
PAIR: Final = (1, 2.5, 0)
STEM: Final = (2, 3.5, 0)  # a long word's first letters; in unspaced scripts, three characters
LAYOUT: Final = (3, 2.0, IS_FORM)  # the forms of three words in a row
SHAPE: Final = (4, 2.5, IS_FORM)  # the form and the length of what stands before a space
ENDS: Final = (5, 3.0, IS_FORM)  # the forms of the first word and the last
OPENING: Final = (6, 2.0, IS_FORM)
CLOSING: Final = (7, 2.0, IS_FORM)
SIZE: Final = (8, 5.5, IS_FORM)
FRAGMENT: Final = (9, 1.5, IS_FORM)  # three letters, where there are too few words to go by
DETAIL: Final = (10, 3.0, 0)
DETAIL_PAIR: Final = (11, 2.0, 0)

_WEIGHT_SHIFT: Final = SLOT_BITS + 2
_WEIGHT_UNIT: Final = 32  # a token holds its weight in these parts of one
_SPREAD: Final = 0x9E3779B1


@inlined
def join(first: int, second: int) -> int:
    """One hash for two things in a row."""
    return uint32(first * _SPREAD + second)


@inlined
def slot_of(key: int, family: Family, hashed: int) -> int:
    odd_key = uint32(key * (1 + 2 * family[0] * _SPREAD))
    return uint32(uint32(hashed * odd_key) >> 32 - SLOT_BITS)


@inlined
def token_of(key: int, family: Family, hashed: int, emphasis: np.float32) -> int:
    _, weight, flags = family
    parts = np.int32(emphasis * np.float32(weight * _WEIGHT_UNIT))
    return uint32(parts << _WEIGHT_SHIFT | flags | slot_of(key, family, hashed))


@inlined
def weight_of(token: int) -> np.float32:
    return np.float32(np.int32(token >> _WEIGHT_SHIFT)) * np.float32(1 / _WEIGHT_UNIT)
