"""The kinds of number that the calculators take. click names the option that a refusal is about."""

import math
from typing import Final

from click import BadParameter

from scoring.calculators import Record

MOST_TRIES: Final = 10**9


def number(text: str) -> float:
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        raise BadParameter(f"{text!r} is not a number") from None
    if not math.isfinite(value):
        raise BadParameter(f"{text!r} is not a finite number")
    return value / 100 if text.strip().endswith("%") else value


def probability(text: str) -> float:
    value = number(text)
    if not 0 <= value <= 1:
        raise BadParameter(f"{text} is not a probability: give 0 to 1, or 0% to 100%")
    return value


def possible(text: str) -> float:
    """A probability above zero."""
    value = probability(text)
    if value == 0:
        raise BadParameter("it must be above 0")
    return value


def uncertain(text: str) -> float:
    """A probability that evidence can still move."""
    value = probability(text)
    if value in (0, 1):
        raise BadParameter("it must be above 0 and below 1: no evidence moves a certainty")
    return value


def factor(text: str) -> float:
    value = number(text)
    if value <= 0:
        raise BadParameter(
            f"{text} is not a Bayes factor: give a ratio above 0, where 1 is neutral"
        )
    return value


def cost(text: str) -> float:
    value = number(text)
    if value < 0:
        raise BadParameter(f"{text} is not a cost: give 0 or more")
    return value


def probabilities(text: str) -> list[float]:
    return [probability(part) for part in text.split(",")]


def record(text: str) -> Record:
    hits, _, tries = (part.strip() for part in text.partition("/"))
    if not (hits.isdecimal() and tries.isdecimal()):
        raise BadParameter(f"{text!r} is not two whole numbers, such as 12/100")
    if int(hits) > int(tries):
        raise BadParameter(f"{text} has more hits than tries")
    if int(tries) > MOST_TRIES:
        raise BadParameter(f"{text} has more than {MOST_TRIES:,} tries")
    return Record(int(hits), int(tries))
