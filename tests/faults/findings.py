"""Compares what a rig has sent out and stored with what its load put in."""

from collections import Counter
from dataclasses import dataclass

import msgspec
import numpy as np

from pipeline.learning.ledger import Ledger
from scoring import ragged
from scoring.hashing import hash_strings
from tests.faults.load import BROKEN_EVERY
from tests.faults.saboteur import digest_of


class Score(msgspec.Struct):
    id: str
    decision: str
    probability: float


@dataclass
class Findings:
    figures: dict[str, float]
    breaches: dict[str, int]  # all 0 where every guarantee held


def examine(rig) -> Findings:
    """Call it once the rig has settled."""
    findings = Findings({"events": rig.load.sent, "labels": rig.load.labels_sent}, {})
    _examine_scores(rig, findings)
    _examine_dead_letters(rig, findings)
    rig.with_replica(lambda replica: _examine_model(rig, replica, findings))
    return findings


def _examine_scores(rig, findings):
    decode, count = msgspec.json.Decoder(Score).decode, rig.load.sent
    firsts, alerted, probabilities = [None] * count, bytearray(count), np.zeros(count)
    alerts, repeats, changed, flipped, shifts = set(), 0, set(), set(), [0.0]
    for record in rig.topics.read(rig.names.scores):
        value = record.value()
        score = decode(value)
        number, is_alert = int(score.id), score.decision != "allow"
        if is_alert:
            alerts.add(hash(value))
        if firsts[number] is None:
            firsts[number], alerted[number] = hash(value), is_alert
            probabilities[number] = score.probability
            continue
        repeats += 1
        if firsts[number] != hash(value):
            changed.add(number)
            shifts.append(abs(score.probability - probabilities[number]))
        if alerted[number] != is_alert:
            flipped.add(number)
    sent_alerts = {hash(record.value()) for record in rig.topics.read(rig.names.alerts)}
    findings.figures |= {
        "alerts": sum(alerted),
        "repeated score records": repeats,
        "repeats with another decision": len(flipped),
        "largest change of probability": round(max(shifts), 4),
    }
    findings.breaches |= {
        "events with no score record": sum(
            first is None and number % BROKEN_EVERY != 1 for number, first in enumerate(firsts)
        ),
        "events whose repeats differ": len(changed),
        "alerts missing or unlike their score records": len(alerts ^ sent_alerts),
    }


def _examine_dead_letters(rig, findings):
    letters = {(one.value(), *one.headers()) for one in rig.topics.read(rig.names.dead_letters)}
    values = {value for value, *_ in letters}
    findings.figures["dead letters"] = len(values)
    findings.breaches |= {
        "dead letters missing or unexpected": len(values ^ rig.load.broken),
        "dead letters whose repeats differ": len(letters) - len(values),
    }


async def _examine_model(rig, replica, findings):
    load, model = rig.load, (await replica.refresh()).model
    ledger = Ledger(replica.store, replica.shelves.ledger)
    await ledger.follow()
    ids = hash_strings(model.key, ragged.from_strings([*load.standing]))
    stored = ledger.standing(ids)["label"]
    kinds = Counter(load.standing.values())
    scored = load.sent - len(range(1, load.sent, BROKEN_EVERY)) + load.carried
    fresh = digest_of(model).items()
    findings.figures["labels standing"] = len(load.standing)
    findings.breaches |= {
        "events too many in the history": int(model.live.traffic.stream[0]["events"]) - scored,
        "labels too many": int(model.learnt.label_count[0]) - len(load.standing),
        "spam and ham miscounted": int(
            abs(model.learnt.labels.counts[:2] - [kinds["ham"], kinds["spam"]]).sum()
        ),
        "labels wrong in the ledger": int(
            (stored != [label == "spam" for label in load.standing.values()]).sum()
        ),
        "arrays unlike a fresh load's": sum(
            len(rig.digest(worker).items() ^ fresh) for worker in rig.workers
        ),
    }
