"""The record of every label learnt, by which a label counts once and can be taken back."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from pipeline.detector.detector import Detector
from pipeline.detector.replay import Taught
from pipeline.intake.batches import NO_LABEL
from pipeline.replica.packing import fixed, pack, unpack
from pipeline.replica.shelves import pieces_of
from scoring import cases as case_columns
from scoring import engine, ragged
from scoring.cases import FACT, MENTION, Cases
from scoring.lessons import ASSUMED, LESSON, REPORTED, SENT
from scoring.ragged import Array, Ragged
from scoring.text.model import text_receipts
from state.store import Piece, Shelf

# A ledger entry's note. It outlasts the row, so an old label is still known to have counted.
NOTE: Final = np.dtype(
    {"names": ["label", "channel", "kind"], "formats": ["i1", "u1", "u4"], "offsets": [0, 1, 4]}
)
BLANK_ROW_BYTES: Final = 32  # not none, since a page is closed by the size of its rows
_AUTHORITY: Final = {ASSUMED: 0, REPORTED: 1}
_FULL_AUTHORITY: Final = 2


class Verdict(NamedTuple):
    label: int = NO_LABEL
    channel: int = SENT
    kind: int = 0

    def yields_to(self, new: "Verdict") -> bool:
        """Silence yields to a report, and a report to any other source, never the other way."""
        if self.label == NO_LABEL:
            return new.label != NO_LABEL
        mine, theirs = (_AUTHORITY.get(one.channel, _FULL_AUTHORITY) for one in (self, new))
        says_more = new.label != self.label or new.kind not in (0, self.kind)
        return theirs > mine or (theirs == mine and says_more)


class Receipts(NamedTuple):
    """Ledger rows. The cases have no text: only its tokens are kept."""

    cases: Cases
    lessons: Array
    tokens: Ragged


def enter(shelf: Shelf, detector: Detector, taught: Taught) -> list[Piece]:
    """Ledger rows for lessons that were just learnt."""
    model, lessons = detector.model, taught.lessons
    cases = case_columns.take(taught.cases, lessons["case"].copy())
    tokens = text_receipts(model.learnt.text, model.scratch.text, cases)
    notes = np.zeros(len(lessons), NOTE)
    for field in Verdict._fields:
        notes[field] = lessons[field]
    rows = pack([fixed(cases.facts), cases.mentions, fixed(lessons), tokens])
    return pieces_of(shelf, cases, rows, notes.view(np.uint64))


def enter_unlabelled(shelf: Shelf, ids: Array) -> list[Piece]:
    """Entries that say no label stands for these events."""
    facts, nothing = np.zeros(len(ids), FACT), ragged.blank(len(ids))
    facts["id"] = ids
    cases = Cases(facts, nothing._replace(data=np.zeros(0, MENTION)), nothing, nothing)
    note = np.array([Verdict()], NOTE).view(np.uint64)
    rows = Ragged(
        np.zeros(BLANK_ROW_BYTES * len(ids), np.uint8), np.arange(len(ids) + 1) * BLANK_ROW_BYTES
    )
    return pieces_of(shelf, cases, rows, note)


def read(rows: Sequence[bytes]) -> Receipts:
    dtypes = [FACT, MENTION, LESSON, np.dtype(np.uint32)]
    facts, mentions, lessons, tokens = unpack(ragged.from_bytes(rows), dtypes)
    lessons.data["case"] = np.arange(len(lessons.data))
    nothing = ragged.blank(len(rows))
    return Receipts(Cases(facts.data, mentions, nothing, nothing), lessons.data, tokens)


def take_back(detector: Detector, receipts: Receipts) -> None:
    engine.unlearn(detector.model, *receipts)
