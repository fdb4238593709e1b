"""A shadow scores each batch right after its live detector, in the same process.

People label what the live detector showed them, so the shadow's facts record what was done and
which events were audited. What each detector would have done is kept beside that.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Final, NamedTuple

import numpy as np

from pipeline.detector.detector import Detector, Scored
from pipeline.errors import Failure
from pipeline.intake.batches import Events, Rejection
from pipeline.intake.events import Origin, select
from pipeline.intake.syntax import Record
from pipeline.rules.adjustments import force
from pipeline.rules.lists import ALLOW_LIST, BLOCK_LIST
from pipeline.shadow.comparing import compare
from scoring import engine
from scoring.cases import NOT_FORCED
from scoring.outcomes.shadow import shadow_decides
from scoring.ragged import Array
from state.errors import StoreError

if TYPE_CHECKING:
    from pipeline.agents.station import Station

RECONSIDER_SECONDS: Final = 30.0
log = logging.getLogger("deciban")


class Source(NamedTuple):
    """What a live batch was read from. A shadow may read other fields of the same records."""

    records: Sequence[Record]
    origin: Origin
    rejections: Sequence[Rejection]


class Shadow:
    """Its troubles never stop the live detector: it misses the batch instead."""

    def __init__(self, live: Station, own: Station) -> None:
        self._live, self.station = live, own
        self._probability_cheaper: float | None = None

    async def reconsider(self) -> None:
        """Thompson sampling follows the labels as often as this is called."""
        if self.station.settings.thompson_sampling and self.station.replica.detector is not None:
            with suppress(Failure, StoreError):  # the replica's own task reports the cause
                comparison = await compare(self._live.replica, self.station.replica)
                self._probability_cheaper = comparison.probability_cheaper

    async def take_share(self, live: Detector, scored: Scored, source: Source) -> Scored:
        """With Thompson sampling, the live batch with the shadow's share decided by the shadow."""
        replica, facts = self.station.replica, scored.cases.facts
        if not self.station.settings.thompson_sampling or replica.detector is None:
            return scored
        choices = facts["decision"].copy()
        try:
            async with replica.held() as detector:
                events, rows = _read(detector, source)
                trial = detector.score(events)
                detector.undo(trial.undo)
        except (Failure, StoreError):
            return scored
        choices[rows] = trial.cases.facts["decision"]
        taken = shadow_decides(facts["id"], self._probability_cheaper)
        taken &= (choices != facts["decision"]) & (facts["forced"] == NOT_FORCED)
        if not taken.any():
            return scored
        live.undo_decisions(scored.undo)
        reason = force(facts, f'decided by the shadow "{self.station.name}"', taken, choices)
        engine.decide_all(live.model, facts)
        return scored._replace(adjustments=[*scored.adjustments, reason])

    async def follow(self, live: Scored, live_choices: Array, source: Source) -> None:
        """Score a batch that the live detector has committed."""
        if self.station.replica.detector is None:
            return
        try:
            async with self.station.replica.held() as detector:
                events, rows = _read(detector, source)
                await self.station.score(
                    detector,
                    events,
                    when_scored=lambda own: _pair(detector, own, live, live_choices, rows),
                )
        except (Failure, StoreError) as failure:
            log.warning("the shadow %s missed a batch: %s", self.station.name, failure)


def attach_shadows(stations: Sequence[Station]) -> list[Shadow]:
    for live in stations:
        live.shadows = [
            Shadow(live, one) for one in stations if one.settings.shadow_of == live.name
        ]
    return [shadow for live in stations for shadow in live.shadows]


def _read(detector: Detector, source: Source) -> tuple[Events, Array]:
    """The events that both detectors can read, and their rows in the live batch."""
    events, rejections = detector.decoder.decode(source.records, source.origin)
    by_live, by_shadow = np.ones((2, len(source.records)), bool)
    by_live[[one.index for one in source.rejections]] = False
    by_shadow[[one.index for one in rejections]] = False
    if not by_live[by_shadow].all():
        events = select(events, np.flatnonzero(by_live[by_shadow]))
    return events, np.flatnonzero(by_shadow[by_live])


def _pair(detector: Detector, own: Scored, live: Scored, live_choices: Array, rows: Array) -> None:
    facts, done = own.cases.facts, live.cases.facts
    facts["paired"], facts["live_choice"] = True, live_choices[rows]
    facts["shadow_choice"] = facts["decision"]
    for name, applies, _ in live.adjustments:
        if name.startswith((BLOCK_LIST, ALLOW_LIST)):  # the lists bind the shadow too
            np.copyto(facts["shadow_choice"], facts["live_choice"], where=applies[rows])
    for field in ("decision", "chance", "audited"):
        facts[field] = done[field][rows]
    detector.undo_decisions(own.undo)
    engine.note_decisions(detector.model, facts)
