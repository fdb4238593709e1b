"""The record of every label learnt, by which a label counts once and can be taken back."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from pipeline.detector.detector import Detector
from pipeline.detector.replay import Taught
from pipeline.intake.batches import NO_LABEL
from pipeline.learning.catalogue import Catalogue
from pipeline.learning.verdicts import NONE, VERDICT
from pipeline.replica.packing import fixed, pack, unpack
from pipeline.replica.shelves import pieces_of
from scoring import cases as case_columns
from scoring import engine, ragged
from scoring.cases import FACT, MENTION, Cases
from scoring.lessons import LESSON
from scoring.ragged import Array, Ragged
from scoring.text.model import text_receipts
from state.errors import Damaged
from state.store import Piece, Shelf, Store

BLANK_ROW_BYTES: Final = 32  # not none, since a page is closed by the size of its rows


class Receipts(NamedTuple):
    """Ledger rows. The cases have no text: only its tokens are kept."""

    cases: Cases
    lessons: Array
    tokens: Ragged


class Ledger(Catalogue):
    def __init__(self, store: Store, shelf: Shelf) -> None:
        super().__init__(store, shelf, with_notes=True)

    def standing(self, ids: Array) -> Array:
        cards = self.find(ids)
        notes = np.where(cards >= 0, self.notes[cards], NONE.view(np.uint64))
        return notes.view(VERDICT)

    async def take_back(self, detector: Detector, ids: Array) -> Receipts | None:
        """Unlearn the labels that stand for these ids, as far as their rows are still kept."""
        stands = self.standing(ids)["label"] != NO_LABEL
        rows = await self.rows(self.find(ids[stands]))
        if not rows:
            return None
        receipts = read(rows)
        engine.unlearn(detector.model, *receipts)
        return receipts

    def entries(self, detector: Detector, taught: Taught) -> list[Piece]:
        """For lessons that were just learnt."""
        model, lessons = detector.model, taught.lessons
        cases = case_columns.take(taught.cases, lessons["case"].copy())
        tokens = text_receipts(model.learnt.text, model.scratch.text, cases)
        verdicts = np.zeros(len(lessons), VERDICT)
        for field in VERDICT.names or ():
            verdicts[field] = lessons[field]
        rows = pack([fixed(cases.facts), cases.mentions, fixed(lessons), tokens])
        return pieces_of(self.shelf, cases, rows, verdicts.view(np.uint64))

    def blank_entries(self, ids: Array) -> list[Piece]:
        """They say that no label stands for these events."""
        if not len(ids):
            return []
        facts, nothing = np.zeros(len(ids), FACT), ragged.blank(len(ids))
        facts["id"] = ids
        cases = Cases(facts, nothing._replace(data=np.zeros(0, MENTION)), nothing, nothing)
        offsets = np.arange(len(ids) + 1) * BLANK_ROW_BYTES
        rows = Ragged(np.zeros(offsets[-1], np.uint8), offsets)
        return pieces_of(self.shelf, cases, rows, NONE.view(np.uint64))


def read(rows: Sequence[bytes]) -> Receipts:
    dtypes = [FACT, MENTION, LESSON, np.dtype(np.uint32)]
    facts, mentions, lessons, tokens = unpack(ragged.from_bytes(rows), dtypes)
    if not len(facts.data) == len(lessons.data) == len(rows):
        raise Damaged("a row of the ledger cannot be read. Run `deciban model import` or `reset`")
    lessons.data["case"] = np.arange(len(rows))
    nothing = ragged.blank(len(rows))
    return Receipts(Cases(facts.data, mentions, nothing, nothing), lessons.data, tokens)
