"""What explains a case: the strongest pieces of its evidence, and its likely kind."""

from collections.abc import Mapping

from scoring import kinds
from scoring.cases import Cases
from scoring.history.reasons import history_wording, offer_history
from scoring.model import Model
from scoring.pieces import HISTORY, TEXT, names_of, new_pieces
from scoring.ragged import Array
from scoring.text.model import text_receipts
from scoring.text.reasons import offer_text, text_wording


def strongest(
    model: Model, cases: Cases, field_names: Mapping[int, str], most: int
) -> tuple[list[list[str]], Array]:
    """For each case the names of at most `most` terms, strongest first, and a row of log-odds.

    A row ends in zeros where there are fewer terms. The caller names what remains.
    """
    learnt, _, scratch, _, _ = model
    pieces = new_pieces(len(cases.facts), most)
    offer_text(learnt.text, scratch.text, cases, pieces)
    offer_history(learnt.history, scratch.history, cases, pieces)
    wordings = {TEXT: text_wording(cases), HISTORY: history_wording(cases, field_names)}
    return names_of(pieces, wordings), pieces["log_odds"]


def likely_kinds(model: Model, cases: Cases) -> list[dict[int, float]]:
    """For each case the posterior of each kind, by its hash, supposing that the case is bad."""
    learnt, _, scratch, _, _ = model
    if not learnt.kinds.labels.any():
        return [{} for _ in cases.facts]
    receipts = text_receipts(learnt.text, scratch.text, cases)
    cells = kinds.cells_of(learnt.history, scratch.history, cases, receipts)
    return kinds.posteriors(learnt.kinds, cells)
