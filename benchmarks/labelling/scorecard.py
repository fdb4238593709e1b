"""Sets what a detector said of a simulated stream against the truth."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy.special import expit

from benchmarks.labelling.habits import Habit
from benchmarks.labelling.simulation import Record, Simulation
from benchmarks.labelling.worlds import World
from pipeline.settings.detector import DetectorSettings
from scoring.cases import ALLOW, log_odds
from scoring.days import DAY
from scoring.outcomes.quality import Quality, quality
from scoring.ragged import Array


class Scorecard:
    """Sums over runs, from which each figure of the table is a ratio."""

    def __init__(self) -> None:
        self._sums: defaultdict[str, Array] = defaultdict(lambda: np.zeros(2))

    def add(self, name: str, above: float, below: float = 1.0) -> None:
        self._sums[name] += (above, below)

    def __getitem__(self, name: str) -> float:
        above, below = self._sums[name]
        return float(above / below) if below else math.nan


def measure(
    runs: Iterable[tuple[int, World]], settings: DetectorSettings, habit: Habit, corrected: bool
) -> Scorecard:
    """Runs are judged from their second window on, and their metrics at the end of each window."""
    card = Scorecard()
    for seed, world in runs:
        simulation = Simulation(settings, habit, seed, corrected)
        for day in simulation.run(world):
            if corrected and day > settings.quality_days and (day + 1) % settings.quality_days == 0:
                _check_metrics(card, quality(simulation.detector.model), simulation.record())
        record = simulation.record()
        judged = record.facts["time"] >= record.facts["time"][0] + settings.quality_days * DAY
        _check_scores(card, Record(*(column[judged] for column in record)))
    return card


def _check_scores(card: Scorecard, record: Record) -> None:
    facts, truth, labelled = record
    scores, alerted = log_odds(facts), facts["decision"] != ALLOW
    card.add("mean probability", expit(scores).sum(), truth.sum())
    card.add("log loss", np.logaddexp(0, np.where(truth, -scores, scores)).sum(), len(truth))
    card.add("claimed precision", expit(scores[alerted]).sum(), alerted.sum())
    card.add("true precision", truth[alerted].sum(), alerted.sum())
    card.add("true recall", truth[alerted].sum(), truth.sum())
    card.add("recall on labels", truth[alerted & labelled].sum(), truth[labelled].sum())


def _check_metrics(card: Scorecard, found: Quality, record: Record) -> None:
    periods, alerted, bad = (
        record.facts["period"],
        record.facts["decision"] != ALLOW,
        record.truth > 0,
    )
    early, late = found.support.precision_window, found.support.recall_window
    for name, estimate, window, hits, among in (
        ("precision", found.precision, early, bad, alerted),
        ("false alarms", found.false_alarm_rate, early, alerted, ~bad),
        ("recall", found.recall, late, alerted, bad),
        ("npv", found.negative_predictive_value, late, ~bad, ~alerted),
    ):
        card.add(f"{name} shown", estimate is not None)
        if estimate is not None:
            truth = hits[among & (periods >= window.start) & (periods < window.stop)].mean()
            card.add(f"{name} error", abs(estimate.value - truth))
            if estimate.low < estimate.high:  # an exact figure would flatter the coverage
                card.add("coverage", estimate.low <= truth <= estimate.high)
