"""How well scores put bad events above good ones. None is for too few events to tell."""

from typing import NamedTuple

import numpy as np

from scoring.ragged import Array


class Ranking(NamedTuple):
    """The scores of the bad rows and of the good ones, ascending."""

    bad: Array
    good: Array

    def at_or_above(self, levels: Array) -> tuple[Array, Array]:
        """How many bad and how many good rows each level would alert on."""
        bad, good = (len(side) - side.searchsorted(levels) for side in self)
        return bad, good


def ranking_of(scores: Array, bad: Array) -> Ranking:
    return Ranking(np.sort(scores[bad]), np.sort(scores[~bad]))


def roc_auc(ranking: Ranking) -> float | None:
    """The chance that a bad row outscores a good one. A tie counts half."""
    below = sum(ranking.good.searchsorted(ranking.bad, side).sum() for side in ("left", "right"))
    return share(below / 2, len(ranking.bad) * len(ranking.good))


def average_precision(ranking: Ranking) -> float | None:
    """The mean, over the bad rows, of the precision of a threshold just under each."""
    caught, false_alarms = ranking.at_or_above(ranking.bad)
    return share((caught / (caught + false_alarms)).sum(), len(ranking.good) and len(caught))


def recall_at(ranking: Ranking, false_alarm_rate: float) -> float | None:
    """None with so few good rows that one false alarm would pass the rate."""
    allowed = int(round(false_alarm_rate * len(ranking.good), 6))
    if not allowed:
        return None
    return share((ranking.bad > ranking.good[-1 - allowed]).sum(), len(ranking.bad))


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
