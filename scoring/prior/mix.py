"""What the mix of recent scores says of the base rate, with no label.

If evidence is a true likelihood ratio, the likeliest base rate is the one that equals the mean of
the probabilities it gives. Chance, and doubt about the model, widen that point into a range. Only
evidence is kept, never a probability, so an estimate cannot feed on an earlier one.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.cases import LIVE
from scoring.kernel import inner, view
from scoring.odds import sigmoid
from scoring.prior.change import has_changed
from scoring.ragged import Array, Record
from scoring.rungs import RUNG_ODDS, RUNGS, rung_of

SETTLE_EVERY: Final = 128  # events
# The range is costly, and a long window that has not started over moves it slowly.
SOLVE_EVERY: Final = 4 * SETTLE_EVERY
MEMORIES: Final = (512.0, 4096.0, 32768.0)  # events; the longest gives the estimate
PENDING: Final = len(MEMORIES)  # the window of events since the last settling
CHANCE_ALLOWED: Final = 2.0  # standard deviations
FURTHEST: Final = 14.0  # log-odds
HALVINGS: Final = 11
# A slight lean of the model makes every ordinary event a little suspect, which would read as a
# flood. So only substantial evidence can prove that the base rate has risen.
SUBSTANTIAL: Final = 5.0  # a Bayes factor
PROVING_ODDS: Final = np.where(RUNG_ODDS < SUBSTANTIAL, np.minimum(RUNG_ODDS, 1.0), RUNG_ODDS)

# The range, in log-odds. It means nothing before the first settling.
VERDICT: Final = np.dtype([("events", "i8"), ("low", "f8"), ("likeliest", "f8"), ("high", "f8")])


class ScoreMix(NamedTuple):
    """Live: how many recent events had each rung of evidence, in windows of several lengths."""

    windows: Array
    verdict: Array


def new_score_mix() -> ScoreMix:
    return ScoreMix(np.zeros((PENDING + 1) * RUNGS), np.zeros(1, VERDICT))


@inner
def note_score(mix: ScoreMix, fact: Record) -> None:
    """Replicas replay this from the log, so it reads no learnt state, and nothing set by rules."""
    if fact.origin != LIVE:
        return
    mix.windows[PENDING * RUNGS + rung_of(fact.evidence)] += 1
    verdict = mix.verdict[0]
    verdict.events += 1
    if verdict.events % SETTLE_EVERY:
        return
    prior = verdict.likeliest if verdict.events > SETTLE_EVERY else fact.prior
    changed = _settle(mix.windows, prior)
    if changed or verdict.events < MEMORIES[1] or verdict.events % SOLVE_EVERY == 0:
        longest = _window(mix.windows, PENDING - 1)
        verdict.low = _solve(longest, fact.doubt, -1.0)
        verdict.likeliest = _solve(longest, fact.doubt, 0.0)
        verdict.high = _solve(longest, fact.doubt, 1.0)


@view
def _window(windows: Array, level: int) -> Array:
    return windows[level * RUNGS : (level + 1) * RUNGS]


@inner
def _settle(windows: Array, prior: float) -> bool:
    """Move the pending events into every window, and say whether any had to start over."""
    pending = _window(windows, PENDING)
    recent_bad = recent = 0.0
    changed = False
    for level in range(PENDING):
        window, kept = _window(windows, level), 1 - SETTLE_EVERY / MEMORIES[level]
        for rung in range(RUNGS):
            window[rung] = kept * window[rung] + pending[rung]
        bad, events = _expected_bad(window, RUNG_ODDS, prior)
        if level and has_changed(recent_bad, recent, bad / events):
            changed = True  # a shorter window contradicts it, and takes its place
            for rung in range(RUNGS):
                window[rung] = windows[(level - 1) * RUNGS + rung]
        else:
            recent_bad, recent = bad, events
    for rung in range(RUNGS):
        pending[rung] = 0.0
    return changed


@inner
def _expected_bad(window: Array, odds: Array, prior: float) -> tuple[float, float]:
    """The sum of the window's probabilities under a prior, and its number of events."""
    against = math.exp(-prior)
    bad = events = 0.0
    for rung in range(RUNGS):
        bad += window[rung] * odds[rung] / (odds[rung] + against)
        events += window[rung]
    return bad, events


@inner
def _solve(window: Array, doubt: float, side: float) -> float:
    """The base rate, in log-odds, if chance and the model's error both lean to one side."""
    odds = PROVING_ODDS if side < 0 else RUNG_ODDS
    prior, step = 0.0, FURTHEST / 2
    for _ in range(HALVINGS):
        rate = sigmoid(prior)
        bad, events = _expected_bad(window, odds, prior + side * doubt)
        chance = CHANCE_ALLOWED * math.sqrt(events * rate * (1 - rate))
        # One imagined event of each class keeps a stream with no bad one off zero.
        prior += step if bad + side * chance + 1 > (events + 2) * rate else -step
        step /= 2
    return prior
