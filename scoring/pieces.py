"""The strongest pieces of each case's evidence. They are chosen as numbers, and worded last."""

from collections.abc import Callable, Mapping
from typing import Final

import numpy as np

from scoring.kernel import inner
from scoring.ragged import Array

NOTHING, TEXT, HISTORY = range(3)

# Only its source knows what a piece's subject means.
PIECE: Final = np.dtype([("log_odds", "f8"), ("source", "i8"), ("subject", "i8", (3,))])
Wording = Callable[[int, int, int], str]


def new_pieces(cases: int, most: int) -> Array:
    """A row for each case, which is kept strongest first, with its empty places last."""
    return np.zeros((cases, most), PIECE)


@inner
def offer(pieces: Array, log_odds: float, source: int, subject: tuple[int, int, int]) -> None:
    """Put a piece in its place in a case's row, and let the weakest go."""
    place = len(pieces)
    while place and abs(log_odds) > abs(pieces[place - 1].log_odds):
        place -= 1
    if place < len(pieces):
        for weaker in range(len(pieces) - 1, place, -1):
            pieces[weaker] = pieces[weaker - 1]
        piece = pieces[place]
        piece.log_odds, piece.source = log_odds, source
        piece.subject[0], piece.subject[1], piece.subject[2] = subject


def names_of(pieces: Array, wordings: Mapping[int, Wording]) -> list[list[str]]:
    """For each case the names of its pieces, without the empty places."""
    cases, most = pieces.shape
    subjects = zip(*pieces["subject"].reshape(-1, 3).T.tolist(), strict=True)
    names = [
        wordings[source](*subject) if source != NOTHING else None
        for source, subject in zip(pieces["source"].ravel().tolist(), subjects, strict=True)
    ]
    return [[*filter(None, names[case * most : (case + 1) * most])] for case in range(cases)]
