"""Labels, counted by source in the same cells as their events were."""

from typing import Final, NamedTuple

import numpy as np

from scoring.cases import score_of
from scoring.kernel import inner, kernel
from scoring.lessons import ASSUMED, REPORTED
from scoring.odds import sigmoid
from scoring.outcomes.traffic import BANDS, LANES, PERIODS, cell_of, lane_of
from scoring.policy import Policy, stakes
from scoring.ragged import Array, Record
from scoring.tables import Table, new_table

# Two kinds of label have fixed places. Sources take the others, and the last is shared.
REPORTS, SILENCE, FIRST_NAMED = range(3)
SOURCES: Final = 16
CELLS: Final = LANES * BANDS

SUMS: Final = (
    "labels",
    "bad",
    "expected_bad",
    "miss_cost",  # of the bad events
    "false_alarm_cost",  # of the good events
    "weight",  # one over the chance of being asked for
    "weighted_bad",
    "squared_weight",
)
TALLY: Final = np.dtype([(name, "f8") for name in SUMS])


class Outcomes(NamedTuple):
    """Learnt: labels against the decisions that their events got."""

    tallies: Table  # by period, source and cell
    periods: Array  # the period that each place in the ring holds
    names: Array  # each source's hash plus one, or 0 in a free place
    newest: Array  # by source and lane: one past the latest period that it has labelled


def new_outcomes() -> Outcomes:
    return Outcomes(
        new_table(PERIODS * SOURCES * CELLS, TALLY),
        np.zeros(PERIODS, np.int64),
        np.zeros(SOURCES, np.int64),
        np.zeros(SOURCES * LANES, np.int64),
    )


@kernel
def count_labels(
    outcomes: Outcomes, policy: Policy, facts: Array, lessons: Array, sign: int
) -> None:
    """Count each lesson in or out, with the fact in the same row."""
    for index in range(len(facts)):
        fact, label = facts[index], lessons[index].label
        source, lane = _place_of(outcomes.names, lessons[index]), lane_of(fact)
        if not _open_period(outcomes, fact.period):
            continue
        newest = source * LANES + lane
        outcomes.newest[newest] = max(outcomes.newest[newest], fact.period + 1)
        probability = sigmoid(score_of(fact))
        miss, false_alarm = stakes(policy, fact.amount)
        weight = 1 / fact.chance if fact.audited else 1.0
        at = ((fact.period % PERIODS) * SOURCES + source) * CELLS + cell_of(fact, probability)
        tally = outcomes.tallies.rows[at]
        tally.labels += sign
        tally.bad += sign * label
        tally.expected_bad += sign * probability
        tally.miss_cost += sign * label * miss
        tally.false_alarm_cost += sign * (1 - label) * false_alarm
        tally.weight += sign * weight
        tally.weighted_bad += sign * label * weight
        tally.squared_weight += sign * weight**2
        if tally.labels <= 0:
            _clear(outcomes.tallies, at)  # rounding leaves nothing behind
        outcomes.tallies.changed[at] = True


def places_of(outcomes: Outcomes, facts: Array, lessons: Array) -> tuple[Array, Array]:
    """The source and the lane under which each lesson was counted."""
    sources, lanes = np.empty((2, len(facts)), np.int64)
    _find_places(outcomes.names.copy(), facts, lessons, sources, lanes)
    return sources, lanes


@kernel
def _find_places(names: Array, facts: Array, lessons: Array, sources: Array, lanes: Array) -> None:
    for index in range(len(facts)):
        sources[index], lanes[index] = _place_of(names, lessons[index]), lane_of(facts[index])


@inner
def _place_of(names: Array, lesson: Record) -> int:
    if lesson.channel == REPORTED:
        return REPORTS
    if lesson.channel == ASSUMED:
        return SILENCE
    for place in range(FIRST_NAMED, SOURCES - 1):
        if names[place] == 0:
            names[place] = lesson.source + 1
        if names[place] == lesson.source + 1:
            return place
    return SOURCES - 1


@inner
def _open_period(outcomes: Outcomes, period: int) -> bool:
    """Give the period its place in the ring, unless a later one has taken it."""
    place = period % PERIODS
    if outcomes.periods[place] < period:
        outcomes.periods[place] = period
        for at in range(place * SOURCES * CELLS, (place + 1) * SOURCES * CELLS):
            if outcomes.tallies.rows[at].labels:
                _clear(outcomes.tallies, at)
    return bool(outcomes.periods[place] == period)


@inner
def _clear(tallies: Table, at: int) -> None:
    tally = tallies.rows[at]
    tally.labels = tally.bad = tally.expected_bad = tally.miss_cost = tally.false_alarm_cost = 0.0
    tally.weight = tally.weighted_bad = tally.squared_weight = 0.0
    tallies.changed[at] = True


def tallies_in(outcomes: Outcomes, periods: range, sources: Array | int) -> Array:
    """The periods' tallies, by source (if several are asked for), lane and band."""
    places = np.flatnonzero((outcomes.periods >= periods.start) & (outcomes.periods < periods.stop))
    sums = outcomes.tallies.rows.view(np.float64).reshape(PERIODS, SOURCES, LANES, BANDS, len(SUMS))
    chosen = sums[places.reshape(-1, *[1] * np.ndim(sources)), sources]
    tallies: Array = chosen.sum(axis=0).view(TALLY)[..., 0]
    return tallies
