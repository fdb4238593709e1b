"""Amounts and histories as tokens of the slot model."""

import math
from collections.abc import Mapping

import numpy as np

from scoring import evidence
from scoring.cases import Cases
from scoring.evidence import Evidence, Inputs
from scoring.hashing import mix
from scoring.kernel import inner, kernel
from scoring.odds import Reason
from scoring.ragged import row

AMOUNT, EVENTS, POSTERIOR = range(3)


def new_history_evidence(plain: bool) -> Evidence:
    return evidence.new_evidence(18, np.ones(3), 0.1, 0.5, plain)


def new_history_scratch() -> Inputs:
    return evidence.new_inputs(4096)


@inner
def assess_history(
    model: Evidence, inputs: Inputs, key: np.uint64, cases: Cases, index: int
) -> tuple[float, float, int]:
    """The evidence in the case's amount and readings, its variance and its number of tokens."""
    count, amount = 0, cases.facts[index].amount
    for mention in row(cases.mentions, index):
        for family in (EVENTS, POSTERIOR):
            hashed = mix(mix(mix(key, mention.field), family), mention.readings[family - 1])
            inputs.tokens[count] = evidence.token_of(model, family, hashed)
            count += 1
    if not math.isnan(amount):
        size = int(2 * math.log2(1 + abs(amount)))
        inputs.tokens[count] = evidence.token_of(model, AMOUNT, mix(key, size))
        count += 1
    total, variance = evidence.assess(model, inputs, count)
    return total, variance, count


@kernel
def _total(model: Evidence, inputs: Inputs, key: np.uint64, cases: Cases, index: int) -> float:
    return assess_history(model, inputs, key, cases, index)[0]


def history_reasons(
    model: Evidence,
    inputs: Inputs,
    key: np.uint64,
    cases: Cases,
    field_names: Mapping[int, str],
    most: int,
) -> list[list[Reason]]:
    """For each case its strongest pieces, at most `most`, in plain words."""
    return [
        [Reason("history", _total(model, inputs, key, cases, index))]
        for index in range(len(cases.facts))
    ]
