"""The first level of the text model: a score that ranks texts well, on no particular scale.

    x = a token's weight · rarity, with the text's tokens scaled together to unit length
    score = GAIN · Σ x·r + Σ w·u,  where u = x(|r| + 1) / sqrt(rarity)

r is the slot's naive-Bayes ratio, and w its correction: a Bayesian logistic regression that takes
out what naive Bayes counts twice. Corrections keep learning until a text is right by a margin.
That ranks better and is overconfident, which `calibration` then mends.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.kernel import float64, inlined, inner, int64, prefetch
from scoring.ragged import Array, Record
from scoring.regression import step
from scoring.tables import Table
from scoring.text.sheet import LANES, padded
from scoring.text.slots import SLOT_BITS, SLOT_MASK, damping, ratio
from scoring.text.tokens import WEIGHT_UNIT

GAIN: Final = 0.35
_MARGIN: Final = 3.0
_VARIANCE: Final = 2.0
_MOST_LEARNT: Final = 0.95 * _VARIANCE  # so that no word's meaning is ever final
_COMMON: Final = np.float32(1000)  # a token seen more often than this is no less rare for it
_PARTS: Final = np.float32(1 << 16)
_ONE: Final = np.float32(1)


class Sums(NamedTuple):
    ratios: float  # Σ x·r
    strengths: float  # Σ x·|r|
    corrections: float  # Σ w·u
    length: float  # of the tokens' weights before scaling


@inlined
def send_for(sheet: Record, slots: Array) -> None:
    """The table outgrows the caches, and asking ahead has many more rows on their way at once."""
    for index in range(sheet.token_count):
        prefetch(slots, sheet.tokens[index] & SLOT_MASK)


@inlined
def weigh(sheet: Record, slots: Array, bad_share: float) -> Sums:
    """Sum the sheet's tokens. Each one's term, square and reach is left there, before scaling."""
    count = sheet.token_count
    for index in range(count):
        slot = slots[np.uint32(sheet.tokens[index] & SLOT_MASK)]
        sheet.bad[index], sheet.good[index] = slot.bad, slot.good
        sheet.corrections[index] = slot.correction
    for beyond in range(LANES):
        at = np.uint64(count + beyond)
        sheet.tokens[at] = sheet.bad[at] = sheet.good[at] = sheet.corrections[at] = 0
    return _sum(sheet, padded(count), np.float32(bad_share))


@inner
def _sum(sheet: Record, count: int, bad_share: np.float32) -> Sums:
    ratios = strengths = corrections = squares = 0
    for index in range(count):
        bad, good = sheet.bad[index], sheet.good[index]
        weight = np.float32(np.int32(sheet.tokens[index] >> SLOT_BITS)) * np.float32(
            1 / WEIGHT_UNIT
        )
        seen = bad + good
        root = damping(seen if seen < _COMMON else _COMMON)  # of the rarity
        share, evidence = weight * root * root, ratio(bad, good, bad_share)
        reach = weight * root * (abs(evidence) + _ONE)
        correction = sheet.corrections[index] * reach
        sheet.terms[index] = np.float32(GAIN) * share * evidence + correction
        sheet.squares[index], sheet.reaches[index] = share * share, reach
        ratios += _fixed(share * evidence)
        strengths += abs(_fixed(share * evidence))
        corrections += _fixed(correction)
        squares += _fixed(share * share)
    length = math.sqrt(squares / float64(_PARTS) + 1e-9)
    scale = 1 / (length * float64(_PARTS))
    return Sums(ratios * scale, strengths * scale, corrections * scale, length)


@inlined
def _fixed(value: np.float32) -> int:
    """Whole numbers add up alike in any order, so a processor's vector width changes no score."""
    return int64(np.int32(value * _PARTS))


@inner
def learn(sheet: Record, slots: Table, sums: Sums, prior: float, label: int, trust: float) -> float:
    """Move the corrections of the tokens just weighed, and return the pull that moved them."""
    variance = 0.0
    for index in range(sheet.token_count):
        learnt = slots.rows[sheet.tokens[index] & SLOT_MASK].learnt
        variance += (_VARIANCE - learnt) * (sheet.reaches[index] / sums.length) ** 2
    handicap = -_MARGIN if label else _MARGIN
    log_odds = prior + GAIN * sums.ratios + sums.corrections + handicap
    pull, shrink = step(log_odds, variance, label, trust)
    correct(sheet, slots, sums, pull, shrink)
    return pull


@inner
def correct(sheet: Record, slots: Table, sums: Sums, pull: float, shrink: float) -> None:
    for index in range(sheet.token_count):
        slots.changed[sheet.tokens[index] & SLOT_MASK] = True
        slot = slots.rows[sheet.tokens[index] & SLOT_MASK]
        moved = (_VARIANCE - slot.learnt) * sheet.reaches[index] / sums.length
        slot.correction += moved * pull
        slot.learnt = min(slot.learnt + moved * moved * shrink, _MOST_LEARNT)
