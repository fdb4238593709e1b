"""A small neural network over a transaction's readings.

Bins add up, and each is learnt alone. The network is smooth in every reading and sees
how they combine, so it needs fewer labels and makes different mistakes. Its weights are Gaussians
that take the same Bayesian step. Between the kinks of its units it is linear, which splits its
output exactly into one term for each reading.
"""

from typing import Final, NamedTuple

import numpy as np

from scoring.history import readings
from scoring.history.readings import INPUT, LEARNT_READINGS, MISSING
from scoring.history.tokens import hour_of
from scoring.history.traffic import FIELDS, SIZE_STEPS
from scoring.kernel import LANES, add_product, inlined, inner
from scoring.ragged import Array, Record
from scoring.tables import Table, new_table

UNITS: Final = LANES
# A block is the inputs of one mention, or of the event itself, whose weights are the last row.
NEWCOMER, PRESENT, WIDTH = range(LEARNT_READINGS, LEARNT_READINGS + 3)
CONSTANT, SIZE, REFUND, ZERO, HOUR_SINE, HOUR_COSINE, _EVENT_WIDTH = range(7)
EVENT_ROW: Final = FIELDS

_INNER_VARIANCE: Final = 0.02
_OUTER_VARIANCE: Final = 0.01
_RECOVERY: Final = 1e-5  # of the lost variance, at each step: the network never stops learning
_SINES: Final = np.sin(np.arange(30) * np.pi / 12).astype(np.float32)

_INNER: Final = np.dtype([("mean", "f4", (WIDTH, UNITS)), ("variance", "f4", (WIDTH, UNITS))])
_OUTER: Final = np.dtype([("mean", "f4", (UNITS,)), ("variance", "f4", (UNITS,))])
# Scratch: one event's way through the network.
PASS: Final = np.dtype(
    [
        ("units", "f4", (UNITS,)),
        ("slopes", "f4", (UNITS,)),  # of the output, by each unit's input
        ("inputs", "f4", (FIELDS + 1, WIDTH)),
        ("rows", "i8", (FIELDS + 1,)),  # of each block's weights
        ("blocks", "i8"),
    ]
)


class Network(NamedTuple):
    inner: Table  # a row for each field
    outer: Array


def new_network() -> Network:
    network = Network(new_table(FIELDS + 1, _INNER), np.zeros(1, _OUTER))
    rows = network.inner.rows
    rows["mean"] = np.random.default_rng(0).normal(0, 0.05, rows["mean"].shape)
    rows["variance"] = _INNER_VARIANCE
    network.outer["mean"] = np.resize([0.3, -0.3], UNITS)
    network.outer["variance"] = _OUTER_VARIANCE
    return network


@inlined
def feed_event(rows: Array, state: Record, fact: Record) -> None:
    inputs, hour = state.inputs[0], hour_of(fact)
    inputs[CONSTANT], inputs[SIZE] = 1, max(-4.0, min(fact.size / SIZE_STEPS, 4.0))
    inputs[REFUND], inputs[ZERO] = fact.amount < 0, fact.amount == 0
    inputs[HOUR_SINE], inputs[HOUR_COSINE] = _SINES[hour], _SINES[hour + 6]
    for unit in range(UNITS):
        state.units[unit] = 0
    state.rows[0], state.blocks = EVENT_ROW, 1
    add_product(state.units, inputs[:_EVENT_WIDTH], rows[EVENT_ROW].mean)


@inlined
def feed_mention(rows: Array, state: Record, mention: Record, field: int) -> None:
    inputs = state.inputs[state.blocks]
    for reading in range(LEARNT_READINGS):
        inputs[reading] = INPUT[reading, mention.readings[reading]]
    inputs[NEWCOMER], inputs[PRESENT] = mention.readings[readings.AGE] == MISSING, 0.5
    state.rows[state.blocks] = field
    state.blocks += 1
    add_product(state.units, inputs, rows[field].mean)


@inlined
def output(outer: Record, state: Record) -> float:
    total = np.float32(0)
    for unit in range(UNITS):
        state.slopes[unit] = outer.mean[unit] * np.float32(state.units[unit] > 0)
        total += state.slopes[unit] * state.units[unit]
    return float(total)


@inlined
def term_of(rows: Array, state: Record, block: int, place: int) -> float:
    """One input's part of the output."""
    weights, slope = rows[state.rows[block]].mean, 0.0
    for unit in range(UNITS):
        slope += weights[place, unit] * state.slopes[unit]
    return float(slope * state.inputs[block, place])


@inner
def variance_of(network: Network, state: Record) -> float:
    total = 0.0
    for block in range(state.blocks):
        variances = network.inner.rows[state.rows[block]].variance
        for place in range(WIDTH):
            square, spread = state.inputs[block, place] ** 2, np.float32(0)
            if square > 0:
                for unit in range(UNITS):
                    spread += variances[place, unit] * state.slopes[unit] * state.slopes[unit]
                total += square * spread
    for unit in range(UNITS):
        total += network.outer[0].variance[unit] * max(state.units[unit], 0.0) ** 2
    return total


@inner
def learn(network: Network, state: Record, pull: float, shrink: float) -> None:
    for block in range(state.blocks):
        weights = network.inner.rows[state.rows[block]]
        network.inner.changed[state.rows[block]] = True
        for unit in range(UNITS):
            if state.slopes[unit] != 0:
                for place in range(WIDTH):
                    variance = weights.variance[place, unit]
                    moved = variance * state.inputs[block, place] * state.slopes[unit]
                    weights.mean[place, unit] += moved * pull
                    regained = _RECOVERY * (_INNER_VARIANCE - variance)
                    weights.variance[place, unit] += regained - moved * moved * shrink
    outer = network.outer[0]
    for unit in range(UNITS):
        moved = outer.variance[unit] * max(state.units[unit], 0.0)
        outer.mean[unit] += moved * pull
        outer.variance[unit] -= moved * moved * shrink
