"""The two pictures of a score: a text with its evidence marked, and a waterfall of its terms."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Final, NamedTuple

from pipeline.detector.records import Reason
from scoring.odds import DECIBANS_PER_NAT

SHADES: Final = (0.3, 1.5, 4.0)  # the decibans at which each shade of a mark starts


class Passage(NamedTuple):
    text: str
    decibans: float = 0.0

    @property
    def shade(self) -> int:
        return bisect_right(SHADES, abs(self.decibans))


class Step(NamedTuple):
    """Its bar runs between two places, each a percentage of the picture's width."""

    name: str
    decibans: float
    start: float
    stop: float


class Waterfall(NamedTuple):
    prior: Step
    evidence: list[Step]
    posterior: Step
    even: float  # the place of even odds


def passages(text: str, spans: Iterable[tuple[int, int, float]]) -> list[Passage]:
    """All of the text, cut at the spans: characters from and to, and log-odds, in text order."""
    cut, done = [], 0
    for start, stop, log_odds in spans:
        cut += [Passage(text[done:start]), Passage(text[start:stop], log_odds * DECIBANS_PER_NAT)]
        done = stop
    return [passage for passage in [*cut, Passage(text[done:])] if passage.text]


def waterfall(reasons: Sequence[Reason]) -> Waterfall:
    """Each term starts where the last one stopped. The first is the prior."""
    totals = list(accumulate((reason.decibans for reason in reasons), initial=0.0))
    low, width = min(totals), (max(totals) - min(totals)) or 1.0
    places = [100 * (total - low) / width for total in totals]
    prior, *evidence = (
        Step(reason.name, reason.decibans, *places[at : at + 2])
        for at, reason in enumerate(reasons)
    )
    return Waterfall(
        prior, evidence, Step("posterior", totals[-1], places[0], places[-1]), places[0]
    )
