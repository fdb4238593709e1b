"""What a scored batch sends out, and what it leaves on the shelves."""

from typing import NamedTuple

import numpy as np

from pipeline.detector import records
from pipeline.detector.detector import Detector, Scored
from pipeline.replica import journal
from pipeline.replica.shelves import Shelves, flags_of
from pipeline.settings.service import Topics
from pipeline.stream.batch import Message
from scoring.cases import ALLOW
from scoring.ragged import Array
from state.store import Piece, Shelf


class Outputs(NamedTuple):
    messages: list[Message]
    pieces: list[Piece]


def outputs_of(detector: Detector, scored: Scored, topics: Topics, shelves: Shelves) -> Outputs:
    facts = scored.cases.facts
    kept = journal.of_scored(scored, journal.remembered(scored))
    outputs = Outputs([], journal.shelve(shelves.journal, kept))
    explained: dict[int, bytes] = {}
    for topic, shelf, marks in (
        (topics.alerts, shelves.alerts, facts["decision"] != ALLOW),
        (topics.audit, shelves.audits, facts["audited"]),
    ):
        if len(rows := marks.nonzero()[0]):
            explained |= _flag(detector, scored, rows, topic, shelf, outputs)
    if detector.settings.emit_scores:
        outputs.messages.extend(
            Message(topics.scores, _key(record), explained.get(row) or records.encode(record))
            for row, record in enumerate(records.score_records(detector, scored))
        )
    return outputs


def _flag(
    detector: Detector, scored: Scored, rows: Array, topic: str, shelf: Shelf, outputs: Outputs
) -> dict[int, bytes]:
    """Put some events before people. Returns their records, by row."""
    flagged = records.explained_records(detector, scored, rows)
    encoded = [*map(records.encode, flagged)]
    if not detector.settings.shadow_of:
        outputs.messages.extend(map(Message, [topic] * len(rows), map(_key, flagged), encoded))

    events = journal.of_scored(scored, rows)
    events = events._replace(dossiers=journal.dossiers_of(scored, rows, encoded))
    facts, policy = events.cases.facts, detector.model.policy
    miss_costs = policy.miss_cost + policy.miss_cost_share * np.fmax(np.abs(facts["amount"]), 0)
    notes = flags_of(facts, miss_costs * [record.probability for record in flagged])
    if scored.forgotten is not None:
        remembered = np.flatnonzero(~scored.forgotten[rows])
        events, notes = journal.take(events, remembered), notes[remembered]
    outputs.pieces.extend(journal.shelve(shelf, events, notes))
    return dict(zip(rows.tolist(), encoded, strict=True))


def _key(record: records.ScoreRecord) -> bytes:
    return (record.user or record.id).encode()
