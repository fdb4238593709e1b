"""Which kind of bad a case is, such as phishing or promotion, given that it is bad.

Naive Bayes over the case's text and history tokens. Its log-likelihoods are divided by the root
of their number, and multiplied by a gain that is learnt, so that the posteriors are not too sure.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.cases import Cases
from scoring.hashing import mix
from scoring.history.model import History, HistoryScratch, lay_out
from scoring.kernel import inlined, kernel
from scoring.ragged import Array, Ragged, row
from scoring.regression import GAUSSIAN
from scoring.tables import Table, new_table
from scoring.text.slots import SLOT_MASK

MOST_KINDS: Final = 64
_CELLS: Final = 1 << 21
_POOLED_LABELS: Final = 2.0  # a kind's token chances start from those of all kinds together
_HISTORY: Final = 1 << 32  # keeps history's tokens apart from the text's


class Kinds(NamedTuple):
    names: Array  # hashed; 0 is a free place
    labels: Array
    counts: Table  # a token's counts under each kind lie side by side
    gain: Array


def new_kinds() -> Kinds:
    return Kinds(
        names=np.zeros(MOST_KINDS, np.uint32),
        labels=np.zeros(MOST_KINDS),
        counts=new_table(_CELLS, np.dtype("f4")),
        gain=np.array([(1.0, 0.1)], GAUSSIAN),
    )


def cells_of(history: History, scratch: HistoryScratch, cases: Cases, receipts: Ragged) -> Ragged:
    """Each case's cells in `Kinds.counts`, from its text's receipt and its history."""
    room = len(receipts.data) + len(cases.facts) * len(scratch.tokens)
    cells = Ragged(np.empty(room, np.uint32), np.zeros(len(cases.facts) + 1, np.int64))
    _list_cells(history, scratch, cases, receipts, cells)
    return cells


@kernel
def _list_cells(
    history: History, scratch: HistoryScratch, cases: Cases, receipts: Ragged, cells: Ragged
) -> None:
    at, fixed = 0, np.uint64(0)
    for index in range(len(cases.facts)):
        for token in row(receipts, index)[1:]:
            cells.data[at] = mix(fixed, token & SLOT_MASK) % np.uint64(_CELLS - MOST_KINDS)
            at += 1
        count = lay_out(history, scratch, cases.facts[index], row(cases.mentions, index))
        for token in scratch.tokens[:count]:
            cells.data[at] = mix(fixed, token | _HISTORY) % np.uint64(_CELLS - MOST_KINDS)
            at += 1
        cells.offsets[index + 1] = at


def teach(kinds: Kinds, cells: Ragged, names: Array, sign: float) -> None:
    """Count each case under its kind, or with a sign of -1 take it back."""
    for index, name in enumerate(names.tolist()):
        places = np.flatnonzero((kinds.names == name) | (kinds.names == 0))
        if len(places) == 0:
            continue
        place, own = places[0], cells.data[cells.offsets[index] : cells.offsets[index + 1]]
        if sign > 0 and kinds.labels[place] > 0:
            _learn_gain(kinds, own, place)
        kinds.names[place] = name
        kinds.labels[place] = max(kinds.labels[place] + sign, 0)
        own = np.unique(own) + place
        kinds.counts.rows[own] = np.maximum(kinds.counts.rows[own] + sign, 0)
        kinds.counts.changed[own] = True


def _learn_gain(kinds: Kinds, own: Array, place: int) -> None:
    (fits,) = _fits(kinds, Ragged(own, np.array([0, len(own)])))
    chances, gain = _posteriors(kinds, fits), kinds.gain[0]
    expected = chances @ fits
    gain["variance"] = 1 / (1 / gain["variance"] + chances @ (fits - expected) ** 2)
    gain["mean"] = max(gain["mean"] + gain["variance"] * (fits[place] - expected), 0)


def posteriors(kinds: Kinds, cells: Ragged) -> list[dict[int, float]]:
    """For each case, the probability of each kind that stands, under its hashed name."""
    standing = np.flatnonzero(kinds.labels > 0)
    names, chances = kinds.names[standing].tolist(), _posteriors(kinds, _fits(kinds, cells))
    return [dict(zip(names, own, strict=True)) for own in chances[:, standing].tolist()]


def _posteriors(kinds: Kinds, fits: Array) -> Array:
    logs = np.where(kinds.labels > 0, kinds.gain[0]["mean"] * fits, -np.inf)
    shares = kinds.labels * np.exp(logs - logs.max(axis=-1, keepdims=True))
    chances: Array = shares / shares.sum(axis=-1, keepdims=True)
    return chances


def _fits(kinds: Kinds, cells: Ragged) -> Array:
    fits = np.zeros((len(cells.offsets) - 1, MOST_KINDS))
    _add_fits(kinds.labels[: np.count_nonzero(kinds.names)], kinds.counts.rows, cells, fits)
    return fits


@kernel
def _add_fits(labels: Array, counts: Array, cells: Ragged, fits: Array) -> None:
    for index in range(len(fits)):
        scale = 1 / math.sqrt(max(len(row(cells, index)), 1))
        for cell in row(cells, index):
            pooled = _sum(counts[cell : cell + len(labels)]) / _sum(labels)
            for kind in range(len(labels) if pooled > 0 else 0):
                held = counts[cell + kind] + _POOLED_LABELS * pooled
                fits[index, kind] += scale * math.log(held / (labels[kind] + _POOLED_LABELS))


@inlined
def _sum(values: Array) -> float:
    total = 0.0
    for value in values:
        total += value
    return total
