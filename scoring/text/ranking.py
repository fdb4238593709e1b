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

from scoring.kernel import LANES, inlined, inner, total
from scoring.ragged import Array, Record
from scoring.regression import step
from scoring.tables import Table
from scoring.text.alphabet import has
from scoring.text.families import IS_FORM, IS_WORD, weight_of
from scoring.text.sheet import SUMS, padded
from scoring.text.slots import SLOT_MASK, damping, ratio

GAIN: Final = 0.35
_MARGIN: Final = 3.0
_VARIANCE: Final = 2.0
_MOST_LEARNT: Final = 0.95 * _VARIANCE  # so that no word's meaning is ever final
_LONGEST_STEP: Final = 15.0  # in the text's own score; or one wrong label spoils all its words
_YOUNG: Final = 5.0  # labels; until about then, an unknown word is no surprise
_COMMON: Final = np.float32(1000)  # a token seen more often than this is no less rare for it
_ZERO, _ONE = np.float32(0), np.float32(1)

# Each token's part in each sum stays on the sheet.
RATIOS, STRENGTHS, CORRECTIONS, UNKNOWN, ALARM, FORM, SQUARES = range(SUMS)


class Sums(NamedTuple):
    ratios: float  # Σ x·r
    strengths: float  # Σ x·|r|
    corrections: float  # Σ w·u
    unknown: float  # Σ x² of the words that no label has held
    alarm: float  # the root of the squared terms above zero: one bad token can tell all
    form: float  # the part of the score that comes from how the text is written
    length: float  # of the tokens' weights before scaling


@inlined
def weigh(sheet: Record, slots: Array, bad_share: float, texts: float) -> Sums:
    """Sum the sheet's tokens. Each one's term, parts and reach are left there, before scaling."""
    count = sheet.token_count
    for beyond in range(LANES):
        sheet.tokens[np.uint64(count + beyond)] = 0  # weightless
    for index in range(padded(count)):
        slot = slots[np.uint32(sheet.tokens[index] & SLOT_MASK)]
        sheet.bad[index], sheet.good[index] = slot.bad, slot.good
        sheet.corrections[index] = slot.correction
    return _sum(sheet, padded(count), np.float32(bad_share), np.float32(texts / (texts + _YOUNG)))


@inner
def _sum(sheet: Record, count: int, bad_share: np.float32, maturity: np.float32) -> Sums:
    parts = sheet.parts
    for index in range(count):
        token, bad, good = sheet.tokens[index], sheet.bad[index], sheet.good[index]
        weight, seen = weight_of(token), bad + good
        root = damping(seen if seen < _COMMON else _COMMON)  # of the rarity
        share, evidence = weight * root * root, ratio(bad, good, bad_share)
        reach = weight * root * (abs(evidence) + _ONE)
        correction = sheet.corrections[index] * reach
        term = np.float32(GAIN) * share * evidence + correction
        is_unknown = has(token, IS_WORD) & (seen == 0)
        sheet.terms[index], sheet.reaches[index] = term, reach
        parts[RATIOS, index], parts[STRENGTHS, index] = share * evidence, abs(share * evidence)
        parts[CORRECTIONS, index], parts[SQUARES, index] = correction, share * share
        parts[UNKNOWN, index] = maturity * share * share if is_unknown else _ZERO
        parts[ALARM, index] = term * term if term > 0 else _ZERO
        parts[FORM, index] = term if has(token, IS_FORM) else _ZERO
    length = math.sqrt(total(parts[SQUARES], count) + 1e-9)
    return Sums(
        total(parts[RATIOS], count) / length,
        total(parts[STRENGTHS], count) / length,
        total(parts[CORRECTIONS], count) / length,
        total(parts[UNKNOWN], count) / length**2,
        math.sqrt(total(parts[ALARM], count)) / length,
        total(parts[FORM], count) / length,
        length,
    )


@inlined
def share_out(sheet: Record, sums: Sums, gains: Array) -> None:
    """Replace each token's term by its part in the weighted total of the sums."""
    for index in range(padded(sheet.token_count)):
        sheet.terms[index] = 0
    for part in range(SQUARES):
        scale = sums.length if part == UNKNOWN else 1.0
        scale = sums.length * sums.alarm + 1e-9 if part == ALARM else scale
        gain = np.float32(gains[part] / (scale * sums.length))
        for index in range(padded(sheet.token_count)):
            sheet.terms[index] += gain * sheet.parts[part, index]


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
    if abs(pull) * variance > _LONGEST_STEP:
        pull = math.copysign(_LONGEST_STEP / variance, pull)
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
