"""Smoothed naive-Bayes ratios of tokens, with a Bayesian logistic regression over them.

A token's term is (gain·r + correction·(|r| + 0.7)) / sqrt(tokens), where r is its log-likelihood
ratio. Naive Bayes counts correlated readings twice, and the gain of the token's family and its
own correction take that out. A slot keeps the ratio that it had when a label last touched it, so
scoring takes no logarithm.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.history.arithmetic import halved, log2
from scoring.history.tokens import FAMILIES, FAMILY_SHIFT, SLOTS
from scoring.kernel import inlined, inner
from scoring.ragged import Array, Record
from scoring.regression import GAUSSIAN
from scoring.tables import Table, new_table

ERA: Final = 4096  # bad labels, after which every count is halved
_SMOOTHING: Final = 0.2
_REACH: Final = np.float32(0.7)  # of a correction whose ratio is 0
_FIRST_GAIN: Final = 0.25
_GAIN_VARIANCE: Final = 0.1
_CORRECTION_VARIANCE: Final = 0.3
_RECOVERY: Final = 1e-5  # of the lost variance, at each step
_NATS_PER_BIT: Final = math.log(2)

_SLOT: Final = np.dtype(
    [
        ("ratio", "f4"),
        ("correction", "f4"),
        ("certainty", "f4"),  # how much of its first variance the correction has lost
        ("era", "u4"),  # of the counts, which are halved when they are next touched
        ("counts", "f4", (2,)),  # good, then bad
    ]
)
_TOTALS: Final = np.dtype([("bad_labels", "u8"), ("era", "u4"), ("counts", "f8", (2,))], align=True)


class Bins(NamedTuple):
    slots: Table
    gains: Array
    totals: Array  # one row


def new_bins() -> Bins:
    gains = np.array([(_FIRST_GAIN, _GAIN_VARIANCE)] * FAMILIES, GAUSSIAN)
    return Bins(new_table(SLOTS, _SLOT), gains, np.zeros(1, _TOTALS))


@inlined
def slot_of(token: int) -> int:
    return token & (SLOTS - 1)


@inlined
def term_of(bins: Bins, token: int) -> float:
    """A token's term, before it is scaled by `share_of`."""
    slot = bins.slots.rows[slot_of(token)]
    gain = bins.gains[token >> FAMILY_SHIFT].mean
    return float(gain * slot.ratio + slot.correction * (abs(slot.ratio) + _REACH))


@inlined
def share_of(tokens: Array) -> float:
    return 1 / math.sqrt(max(len(tokens), 1))


@inlined
def weigh(bins: Bins, tokens: Array) -> float:
    total = 0.0
    for token in tokens:
        total += term_of(bins, token)
    return total * share_of(tokens)


@inlined
def variance_of(bins: Bins, tokens: Array) -> float:
    total = 0.0
    for token in tokens:
        slot = bins.slots.rows[slot_of(token)]
        total += bins.gains[token >> FAMILY_SHIFT].variance * slot.ratio**2
        total += (_CORRECTION_VARIANCE - slot.certainty) * (abs(slot.ratio) + _REACH) ** 2
    return total * share_of(tokens) ** 2


@inner
def learn(bins: Bins, tokens: Array, pull: float, shrink: float) -> None:
    share = share_of(tokens)
    for token in tokens:
        slot, gain = bins.slots.rows[slot_of(token)], bins.gains[token >> FAMILY_SHIFT]
        moved = gain.variance * share * slot.ratio
        gain.mean += moved * pull
        gain.variance += _RECOVERY * (_GAIN_VARIANCE - gain.variance) - moved * moved * shrink
        moved = (_CORRECTION_VARIANCE - slot.certainty) * share * (abs(slot.ratio) + _REACH)
        slot.correction += moved * pull
        slot.certainty += moved * moved * shrink


@inlined
def begin_label(bins: Bins, label: int) -> int:
    """The era in which a new label is counted."""
    bins.totals[0].bad_labels += np.uint64(label)
    return _era_of(bins)


@inlined
def _era_of(bins: Bins) -> int:
    return int(np.int64(bins.totals[0].bad_labels) // ERA)


@inner
def count(bins: Bins, tokens: Array, label: int, weight: float, era: int) -> None:
    """Add a label of that era to the counts. A negative weight takes what is left of it back."""
    totals, now = bins.totals[0], _era_of(bins)
    weight *= _left_after(now - era)
    _add(totals, now, label, weight)
    goods, bads = totals.counts[0], totals.counts[1]
    for token in tokens:
        slot = bins.slots.rows[slot_of(token)]
        slot.certainty *= _left_after(now - slot.era)
        _add(slot, now, label, weight)
        slot.ratio = _ratio(slot.counts[0], slot.counts[1], goods, bads)
        bins.slots.changed[slot_of(token)] = True


@inlined
def _left_after(eras: int) -> float:
    return halved(min(max(eras, 0), 60)) if eras else 1.0


@inlined
def _add(tally: Record, era: int, label: int, weight: float) -> None:
    if tally.era != era:
        left, tally.era = _left_after(era - tally.era), era
        tally.counts[0] *= left
        tally.counts[1] *= left
    tally.counts[label] = max(tally.counts[label] + weight, 0.0)


@inlined
def _ratio(good: float, bad: float, goods: float, bads: float) -> float:
    """Finite for every token, and 0 until both classes have been seen."""
    if not min(good + bad, goods, bads) > 1e-3:
        return 0.0
    pseudo = _SMOOTHING * (goods + bads) / (good + bad)
    odds = (bad + _SMOOTHING) * (goods + pseudo) / ((good + _SMOOTHING) * (bads + pseudo))
    return _NATS_PER_BIT * log2(odds)
