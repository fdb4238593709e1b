"""What explains a case: the strongest pieces of its evidence, and its likely kind."""

from collections.abc import Mapping

from scoring import kinds
from scoring.cases import Cases
from scoring.history.reasons import history_reasons
from scoring.model import Model
from scoring.odds import Reason
from scoring.text.model import text_receipts
from scoring.text.reasons import text_reasons


def strongest(
    model: Model, cases: Cases, field_names: Mapping[int, str], most: int
) -> list[list[Reason]]:
    """For each case at most `most` terms, strongest first. The caller names what remains."""
    learnt, _, scratch, _, _ = model
    words = text_reasons(learnt.text, scratch.text, cases, most)
    pasts = history_reasons(learnt.history, scratch.history, cases, field_names, most)
    return [
        sorted(text + past, key=lambda reason: -abs(reason.log_odds))[:most]
        for text, past in zip(words, pasts, strict=True)
    ]


def likely_kinds(model: Model, cases: Cases) -> list[dict[int, float]]:
    """For each case the posterior of each kind, by its hash, supposing that the case is bad."""
    learnt, _, scratch, _, _ = model
    if not learnt.kinds.labels.any():
        return [{} for _ in cases.facts]
    receipts = text_receipts(learnt.text, scratch.text, cases)
    cells = kinds.cells_of(learnt.history, scratch.history, cases, receipts)
    return kinds.posteriors(learnt.kinds, cells)
