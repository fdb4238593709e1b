"""Reads the gauges off a running detector."""

import time
from collections.abc import Iterator
from contextlib import suppress

from pipeline.metrics import ESTIMATES, Reading
from pipeline.stream.feed import Feed
from pipeline.worker.crew import Crew
from scoring.model import Model
from scoring.outcomes.quality import quality
from state.errors import StoreError


class Gauges:
    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self._of_store: dict[str, float | None] = {}

    async def look_at_store(self) -> None:
        """Apart from scrapes, so that a Redis that is away does not stall them."""
        store = self._crew.store
        looked: dict[str, float | None] = {}
        with suppress(StoreError):
            oldest = (await store.shelf_use(self._crew.station.replica.shelves.journal.name)).oldest
            looked["journal_reach_seconds"] = oldest and max(time.time() - oldest, 0)
            looked["redis_used_bytes"], looked["redis_limit_bytes"] = await store.memory()
        self._of_store = looked

    def readings(self) -> Iterator[Reading]:
        crew, detector = self._crew, self._crew.station.replica.detector
        values = self._of_store | {
            "ready": crew.is_ready,
            "learner": crew.tutor is not None,
            "consumer_lag_records": _lag(crew.events),
            "label_lag_records": _lag(crew.labels),
            "waiting_labels": len(crew.tutor.waiting) if crew.tutor else None,
            **(_of_model(detector.model, crew.station.settings.shadow_of) if detector else {}),
        }
        return (Reading(name, crew.station.name, value) for name, value in values.items())


def _lag(feed: Feed | None) -> int | None:
    return sum(feed.bookmarks.lag().values()) if feed else None


def _of_model(model: Model, shadow_of: str | None) -> dict[str, float | None]:
    known = quality(model)
    values = {
        "model_labels": int(model.learnt.label_count[0]),
        "base_rate_ratio": known.base_rate,
        "expected_precision_ratio": known.expected_precision,
        "drift_ratio": known.drift,
    }
    if shadow_of:  # its counts are of the live detector's decisions
        return values | {"expected_precision_ratio": None}
    for name in ESTIMATES:
        if estimate := getattr(known, "false_alarm_rate" if name == "false_alarm" else name):
            values[f"{name}_ratio"] = estimate.value
            values[f"{name}_low_ratio"], values[f"{name}_high_ratio"] = estimate.low, estimate.high
    return values
