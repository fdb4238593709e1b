"""A slot holds what labels have taught about the tokens that hash to it.

Old evidence fades by a sweep. Each label halves the next few slots, and a round of the table takes
one half-life. So scoring pays nothing for it, and what is left of a label is known exactly.
"""

from typing import Final

import numpy as np

from scoring.kernel import inlined, inner
from scoring.ragged import Array
from scoring.tables import Table

# The correction is a Gaussian, whose variance is its starting variance less what it has `learnt`.
SLOT: Final = np.dtype([("bad", "f4"), ("good", "f4"), ("correction", "f4"), ("learnt", "f4")])
SLOT_BITS: Final = 22
SLOT_MASK: Final = (1 << SLOT_BITS) - 1  # a token may carry more above its slot

_SMOOTHING: Final = np.float32(0.1)
_FORGOTTEN: Final = 1 / 32  # with a smaller count than this, a slot is emptied
_CORRECTION_KEPT: Final = 0.9

_ONE: Final = np.float32(1)
_NATS_A_BIT: Final = np.float32(np.log(2) / (1 << 23))
_BITS_OF_ONE: Final = int(_ONE.view(np.int32))


@inlined
def ratio(bad: np.float32, good: np.float32, bad_share: np.float32) -> np.float32:
    """The smoothed naive-Bayes log-likelihood ratio. It is 0 until both classes have been seen."""
    seen = bad + good
    for_bad = (bad + _SMOOTHING) * (seen * (_ONE - bad_share) + _SMOOTHING)
    for_good = (good + _SMOOTHING) * (seen * bad_share + _SMOOTHING)
    return np.float32(np.int32(_bits(for_bad) - _bits(for_good))) * _NATS_A_BIT


@inlined
def damping(seen: np.float32) -> np.float32:
    """About the eighth root of 1/(1 + seen)."""
    doublings = np.int32(_bits(_ONE + seen) - _BITS_OF_ONE)
    return np.int32(_BITS_OF_ONE - (doublings >> 3)).view(np.float32)


@inlined
def _bits(value: np.float32) -> np.int32:
    """A float's bits, read as a whole number, follow its logarithm to within 0.03 nats."""
    return np.float32(value).view(np.int32)


@inner
def count(slots: Table, tokens: Array, label: int, weight: float) -> None:
    for token in tokens:
        _add(slots, token & SLOT_MASK, label, weight)


@inner
def uncount(
    slots: Table, tokens: Array, label: int, weight: float, then: int, now: int, half_life: int
) -> None:
    """Take back what is left of the counts that were made when the label clock read `then`."""
    for token in tokens:
        turn = (token & SLOT_MASK) * half_life // len(slots.rows)
        _add(slots, token & SLOT_MASK, label, -weight * remaining(turn, then, now, half_life))


@inlined
def _add(slots: Table, index: int, label: int, weight: float) -> None:
    slot = slots.rows[index]
    slot.bad = max(slot.bad + np.float32(weight * label), 0.0)
    slot.good = max(slot.good + np.float32(weight * (1 - label)), 0.0)
    slots.changed[index] = True


@inner
def remaining(turn: int, then: int, now: int, half_life: int) -> float:
    """The share of a count that survives, where the sweep comes by at `turn` in each round."""
    rounds_then = max(then - 1 - turn, 0) // half_life
    rounds_now = max(now - 1 - turn, 0) // half_life
    return 0.5 ** (rounds_now - rounds_then)


@inner
def fade(slots: Table, totals: Array, clock: int, half_life: int) -> None:
    """Sweep the slots whose turn it is, after counting the label at `clock`.

    Nothing fades during the first half-life. The totals share the first slot's turn.
    """
    if clock < half_life:
        return
    turn, size = clock % half_life, len(slots.rows)
    if turn == 0:
        for index in range(len(totals)):
            totals[index] /= 2
    for index in range(-(-turn * size // half_life), -(-(turn + 1) * size // half_life)):
        slot = slots.rows[index]
        seen = slot.bad + slot.good
        if seen > 0 or slot.learnt > 0:
            kept = 0.5 if seen >= 2 * _FORGOTTEN else 0.0
            slot.bad *= kept
            slot.good *= kept
            slot.learnt *= kept
            slot.correction *= _CORRECTION_KEPT if kept else 0.0
            slots.changed[index] = True
