"""Why one event got its decision, and what is believed of one user."""

import time
from datetime import UTC, datetime

import msgspec

from pipeline.detector.detector import Detector
from pipeline.detector.records import REMAINDER, Reason, ScoreRecord, plain_records, reasons_of
from pipeline.intake.cards import mask_cards
from pipeline.intake.names import stored_name
from pipeline.phrases import percent
from pipeline.replica import journal
from pipeline.replica.replica import Replica
from pipeline.rules.adjustments import Adjustment
from scoring import ragged
from scoring.hashing import hash_strings
from scoring.history.entities import standing
from scoring.odds import DECIBANS_PER_NAT, logit
from scoring.prior.base_rate import base_rate

MOST_REASONS = 12


class Explanation(msgspec.Struct, frozen=True):
    record: ScoreRecord
    text: str
    exact: bool  # False where the pieces are today's model's, and only their sum is as it was


class Belief(msgspec.Struct, frozen=True):
    """As of the user's last event. Labels fade with a half-life of 30 days."""

    detector: str
    user: str
    posterior: float
    reasons: list[Reason]
    bad_labels: float
    labels: float
    bad_in_a_row: int
    account_label: bool | None
    events_this_hour: float
    events_today: float
    last_seen: datetime | None


async def explain(replica: Replica, event_id: str) -> Explanation | None:
    detector, shelves = await replica.refresh(), replica.shelves
    for spelling in _spellings(detector, event_id):
        hashed = hash_strings(detector.model.key, ragged.from_strings([spelling]))[0]
        order = (shelves.alerts, shelves.audits, shelves.journal, shelves.imports)
        if event := await journal.find(replica.store, order, hashed):
            return _explanation(detector, event)
    return None


def _explanation(detector: Detector, event: journal.Journalled) -> Explanation:
    (text,), (dossier,) = ragged.to_strings(event.cases.texts), ragged.to_bytes(event.dossiers)
    if dossier:
        sent = msgspec.json.decode(dossier, type=journal.Dossier).record
        return Explanation(msgspec.json.decode(sent, type=ScoreRecord), text, exact=True)
    facts = event.cases.facts
    (record,) = plain_records(detector.name, facts, event.ids, event.users)
    outside = Adjustment("rules and Bayes factors", facts["adjustment"] != 0, facts["adjustment"])
    (record.reasons,) = reasons_of(detector, event.cases, [outside], MOST_REASONS)
    exact = bool(record.model == detector.model.learnt.label_count[0])
    if not exact and record.reasons[-1].name == REMAINDER:
        rest = record.reasons[-1].decibans
        record.reasons[-1] = Reason(f"{REMAINDER}, less what was learnt since", rest)
    return Explanation(record, text, exact)


def belief_in(detector: Detector, user: str) -> Belief | None:
    learnt, live, _, policy, _ = detector.model
    rate = float(base_rate(learnt.labels, live.scores, policy))
    for spelling in _spellings(detector, stored_name(user, None)):
        key = detector.user_keys(ragged.from_strings([spelling]))[0]
        known = standing(live.activity, learnt.reputations, key, rate, time.time())
        if known is not None and known.last_seen is not None:
            known = standing(live.activity, learnt.reputations, key, rate, known.last_seen)
        if known is None:
            continue
        prior, posterior = (logit(p) * DECIBANS_PER_NAT for p in (rate, known.posterior))
        labels = "the labels on their events" if known.verdict is None else "their labels"
        return Belief(
            detector.name,
            spelling,
            float(known.posterior),
            [Reason(f"base rate {percent(rate)}", prior), Reason(labels, posterior - prior)],
            round(float(known.bad), 2),
            round(float(known.labelled), 2),
            int(known.bad_in_a_row),
            None if known.verdict is None else bool(known.verdict),
            round(float(known.events_this_hour), 1),
            round(float(known.events_today), 1),
            None if known.last_seen is None else datetime.fromtimestamp(known.last_seen, UTC),
        )
    return None


def _spellings(detector: Detector, name: str) -> list[str]:
    """A name that looks like a card number is stored masked, unless its field is `verbatim`."""
    return list(dict.fromkeys([mask_cards(name, detector.card_key), name]))
