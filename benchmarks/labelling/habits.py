"""Which events get a label, from whom, and how late."""

from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

import numpy as np
from numpy.random import Generator

from scoring.cases import ALLOW
from scoring.lessons import ASSUMED, REPORTED, SENT
from scoring.ragged import Array

ANSWERED: Final = 2 / 3
REPORTED_SHARE: Final = 0.5
LATEST_CHARGEBACK: Final = 90  # days


class Labels(NamedTuple):
    """Where two name the same event, the first stands until it matures."""

    chosen: Array
    days_late: Array | float
    source: int
    channel: int = SENT


Labeller = Callable[[Generator, Array, Array], Iterator[Labels]]  # given the facts and the truth


class Habit(NamedTuple):
    label: Labeller
    imports: bool = True
    assume_legit_after: str | None = None
    estimates: bool = False  # its metrics are drawn from a sample
    usual_delay: float = 1.0  # days, as given to `train --label-delay`


def everything(random: Generator, facts: Array, truth: Array) -> Iterator[Labels]:
    yield Labels(np.ones(len(facts), np.bool_), 0, source=1)


def nothing(random: Generator, facts: Array, truth: Array) -> Iterator[Labels]:
    yield from ()


def reviews(random: Generator, facts: Array, truth: Array) -> Iterator[Labels]:
    asked = (facts["decision"] != ALLOW) | (facts["audited"] > 0)
    answered = random.random(len(facts)) < ANSWERED
    yield Labels(asked & answered, random.exponential(1, len(facts)), source=1)


def reviews_and_misses(random: Generator, facts: Array, truth: Array) -> Iterator[Labels]:
    yield from reviews(random, facts, truth)
    for report in reports(random, facts, truth):
        yield report._replace(chosen=report.chosen & (facts["decision"] == ALLOW))


def reports(random: Generator, facts: Array, truth: Array) -> Iterator[Labels]:
    noticed = (truth == 1) & (random.random(len(facts)) < REPORTED_SHARE)
    yield Labels(noticed, 0, source=2, channel=REPORTED)


def chargebacks(random: Generator, facts: Array, truth: Array) -> Iterator[Labels]:
    """A blocked payment is never heard of again."""
    missed = (truth == 1) & (facts["decision"] == ALLOW)
    yield Labels(missed, random.uniform(5, LATEST_CHARGEBACK, len(facts)), source=3)
    yield Labels(missed | (facts["audited"] > 0), LATEST_CHARGEBACK, source=4, channel=ASSUMED)


HABITS: Final = {
    "every event": Habit(everything, imports=False),
    "import only": Habit(nothing),
    "alerts and audits": Habit(reviews, estimates=True),
    "those and misses": Habit(reviews_and_misses, estimates=True),
    "spam reports only": Habit(reports),
    "chargebacks": Habit(
        chargebacks, assume_legit_after=f"{LATEST_CHARGEBACK}d", usual_delay=LATEST_CHARGEBACK / 2
    ),
}
