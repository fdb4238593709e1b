"""The strongest pieces of a case's evidence."""

from collections.abc import Mapping

from scoring.cases import Cases
from scoring.history.reasons import history_reasons
from scoring.model import Model
from scoring.odds import Reason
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
