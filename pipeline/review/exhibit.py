"""One case as a reviewer sees it. It leaves out the decision, which would mark an audit sample."""

from typing import Final, NamedTuple

import msgspec

from pipeline.detector.records import ScoreRecord
from pipeline.inquiry.cases import Belief, belief_in
from pipeline.intake.verdicts import BAD_WORDS, GOOD_WORDS
from pipeline.replica.journal import Dossier, Journalled
from pipeline.replica.replica import Replica
from pipeline.review.figures import Passage, Waterfall, passages, waterfall
from pipeline.review.history import Glance, glances, history_of
from pipeline.review.queue import Queue
from scoring import ragged
from scoring.text.reasons import text_spans

SHOWN_CHARACTERS: Final = 50_000


class Exhibit(NamedTuple):
    id: str
    glance: Glance
    currency: str
    fields: list[tuple[str, str]]
    passages: list[Passage]
    characters_left_out: int
    probability: float
    waterfall: Waterfall
    belief: Belief | None
    history: list[tuple[Glance, int]]
    words: tuple[str, str]  # for good and for bad, so that a label is its own index


async def exhibit(replica: Replica, queue: Queue, event: Journalled) -> Exhibit:
    dossier = msgspec.json.decode(event.dossiers.data.tobytes(), type=Dossier)
    record = msgspec.json.decode(dossier.record, type=ScoreRecord)
    (text,), (details,) = map(ragged.to_strings, (event.cases.texts, event.cases.details))
    (glance,) = glances(event)
    async with replica.held() as detector:
        model = detector.model
        (spans,) = text_spans(model.learnt.text, model.scratch.text, event.cases)
        belief = belief_in(detector, glance.user) if glance.user else None
    headers = [line.partition(": ")[::2] for line in details.splitlines()]
    copied = {
        name: str(value) for name, value in (record.fields or {}).items() if value is not None
    }
    is_payment = glance.amount is not None
    return Exhibit(
        record.id,
        glance,
        dossier.currency,
        [*(dossier.entities | copied).items(), *headers],
        passages(text[:SHOWN_CHARACTERS], spans),
        max(len(text) - SHOWN_CHARACTERS, 0),
        record.probability,
        waterfall(record.reasons or ()),
        belief,
        await history_of(queue, replica.shelves, event),
        (GOOD_WORDS[is_payment], BAD_WORDS[is_payment]),
    )
