"""Terms and decisions from outside the model."""

from typing import NamedTuple

import numpy as np

from scoring.cases import NOT_FORCED
from scoring.ragged import Array


class Adjustment(NamedTuple):
    """A named term from outside the model, such as a rule."""

    name: str
    applies: Array  # to each event
    log_odds: Array


def force(facts: Array, name: str, applies: Array, decisions: Array | int) -> Adjustment:
    """Impose a decision where none is imposed yet. Its reason adds nothing to the score."""
    np.copyto(facts["forced"], decisions, "unsafe", applies & (facts["forced"] == NOT_FORCED))
    return Adjustment(name, applies, np.zeros(len(facts)))
