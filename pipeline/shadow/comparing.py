"""Whether a shadow would cost less than its live detector, from the labels in its ledger."""

from typing import Final

import msgspec
import numpy as np

from pipeline.intake.batches import NO_LABEL
from pipeline.learning import ledger
from pipeline.learning.verdicts import VERDICT
from pipeline.phrases import percent
from pipeline.replica.replica import Replica
from pipeline.replica.shelves import is_kept, search
from scoring.outcomes.shadow import probability_cheaper
from scoring.ragged import Array

MOST_LABELS: Final = 20_000  # the latest


class Comparison(msgspec.Struct, frozen=True):
    live: str
    probability_cheaper: float | None = None  # None until the labels can tell
    paired_labels: int = 0  # on events that both detectors decided
    disagreements: int = 0  # among those


async def compare(live: Replica, shadow: Replica) -> Comparison:
    """Both are judged at the live detector's costs."""
    rows = await _standing_labels(shadow)
    if not rows:
        return Comparison(live.name)
    cases, lessons, _ = ledger.read(rows)
    paired = np.flatnonzero(cases.facts["paired"])
    facts, lessons = cases.facts.take(paired), lessons.take(paired)
    model = (await shadow.refresh()).model
    return Comparison(
        live.name,
        probability_cheaper(model, live.settings.policy(), facts, lessons) if len(paired) else None,
        len(paired),
        int(np.count_nonzero(facts["live_choice"] != facts["shadow_choice"])),
    )


def in_words(comparison: Comparison) -> str:
    live, probability, labels, disagreements = msgspec.structs.astuple(comparison)
    verdict = "not known yet" if probability is None else f"{percent(probability)} likely"
    return f"{verdict}; it differs from {live} on {disagreements:,} of {labels:,} labelled events"


async def _standing_labels(replica: Replica) -> list[bytes]:
    """The ledger's last word on each event, newest first."""
    store, shelf = replica.store, replica.shelves.ledger
    rows: list[bytes] = []
    seen: set[int] = set()
    async for entries, spans in search(store, shelf, _every):
        standing, labels = [], entries["note"].copy().view(VERDICT)["label"].tolist()
        for event, label, span in zip(entries["id"].tolist(), labels, spans, strict=True):
            if event not in seen and label != NO_LABEL:
                standing.append(span)
            seen.add(event)
        if standing:
            rows += filter(is_kept, await store.read_rows(shelf.name, standing))
        if len(seen) >= MOST_LABELS:
            break
    return rows


def _every(entries: Array) -> Array:
    return np.ones(len(entries), bool)
