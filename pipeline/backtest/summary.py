"""The result of a backtest, as `--json` prints it."""

from typing import NamedTuple

import msgspec
import numpy as np

from pipeline.backtest.figures import Figures, Truth, figures_of, truth_of
from pipeline.backtest.running import Run, Scores
from pipeline.intake.batches import BAD, NO_LABEL
from scoring.policy import Policy
from scoring.ragged import Array
from scoring.ranking import share


class Measured(NamedTuple):
    """The rows that count in the figures, and how many were left out for each cause."""

    rows: Array
    truth: Truth
    scores: Scores
    plain: Scores | None
    left_out: dict[str, int]


class RuleFigures(msgspec.Struct, frozen=True):
    name: str
    hits: int
    bad: int
    precision: float | None


class Summary(Figures, frozen=True, kw_only=True):
    detector: str
    label_delay_seconds: float
    sorted_by_time: bool
    out_of_order: int  # rows older than the row before, as replayed
    rows: int
    skipped: int
    left_out: dict[str, int]
    measured: int
    bad: int
    base_rate: float | None
    cost_of_doing_nothing: float
    rules: list[RuleFigures]
    plain: Figures | None


def measure(run: Run, policy: Policy, delay: float, early: Array) -> Measured:
    """`early` marks the rows that only warm the model up."""
    # Where labels take a week, what the file says of its last week is not settled yet.
    young = ~run.label_dated & (run.times + delay > run.times.max(initial=-np.inf))
    counted, left_out = np.ones(len(early), bool), {}
    causes = {"unlabelled": run.labels == NO_LABEL, "warm_up": early, "too_young": young}
    for cause, marked in causes.items():
        left_out[cause] = int((counted & marked).sum())
        counted &= ~marked

    def kept(scores: Scores) -> Scores:
        return Scores(*(column[counted] for column in scores))

    truth = truth_of(run.labels[counted] == BAD, run.amounts[counted], policy)
    plain = kept(run.plain) if run.plain else None
    return Measured(counted, truth, kept(run.scores), plain, left_out)


def summarize(
    run: Run, measured: Measured, *, detector: str, delay: float, was_sorted: bool, skipped: int
) -> Summary:
    truth = measured.truth
    bad = int(truth.bad.sum())
    return Summary(
        **msgspec.structs.asdict(figures_of(measured.scores, truth)),
        detector=detector,
        label_delay_seconds=delay,
        sorted_by_time=was_sorted,
        out_of_order=int((run.times[1:] < run.times[:-1]).sum()),
        rows=len(run.labels),
        skipped=skipped,
        left_out=measured.left_out,
        measured=len(truth.bad),
        bad=bad,
        base_rate=share(bad, len(truth.bad)),
        cost_of_doing_nothing=float(truth.stakes[truth.bad].sum()),
        rules=[
            _rule_figures(name, run.labels[hits[measured.rows[hits]]])
            for name, hits in run.rule_hits.items()
        ],
        plain=figures_of(measured.plain, truth) if measured.plain else None,
    )


def _rule_figures(name: str, labels: Array) -> RuleFigures:
    bad = int((labels == BAD).sum())
    return RuleFigures(name, len(labels), bad, share(bad, len(labels)))
