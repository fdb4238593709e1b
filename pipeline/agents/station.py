"""One detector at work: the one place where events are scored, committed and sent on."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pipeline.agents.outputs import outputs_of
from pipeline.detector.detector import Detector, Scored
from pipeline.intake.batches import Events, Rejection
from pipeline.intake.syntax import Record
from pipeline.metrics import Meters
from pipeline.replica.entries import activity_of
from pipeline.replica.replica import Replica
from pipeline.settings.service import Settings
from pipeline.shadow.shadowing import Shadow, Source
from pipeline.stream.batch import Batch, Incoming, Message, dead_letter
from pipeline.stream.censoring import censored
from pipeline.stream.courier import Courier, Publish, parcel_of
from scoring.cases import DECISIONS, own_decisions
from state.store import Move, Store


class _Decoded(NamedTuple):
    events: Events
    source: Source
    card_key: bytes  # an imported model may bring another


def _decoded(detector: Detector, values: Sequence[Record], batch: Batch) -> _Decoded:
    events, rejections = detector.decoder.decode(values, batch)
    return _Decoded(events, Source(values, batch, rejections), detector.card_key)


class Station:
    def __init__(
        self, name: str, settings: Settings, store: Store, publish: Publish, meters: Meters
    ) -> None:
        self.name, self.settings, self.meters = name, settings.detector(name), meters
        self.topics = settings.topics(name)
        self.replica = Replica(name, self.settings, store)
        self.courier = Courier(store, publish)
        self.shadows: Sequence[Shadow] = ()
        self._ahead: _Decoded | None = None
        self._unwrapper = None
        if self.settings.format == "registry":
            from pipeline.intake.registry import SchemaRegistry
            from pipeline.intake.wire import Unwrapper

            registry = SchemaRegistry(settings.environment.schema_registry)
            self._unwrapper = Unwrapper(registry, self.settings.fields)

    async def take(self, batch: Batch, moves: Sequence[Move]) -> None:
        """A batch from the stream. Bad records become dead letters, and the rest go on."""
        if not moves:
            return
        ahead = self._ahead if self._ahead and self._ahead.source.origin is batch else None
        if self._unwrapper and not ahead:
            await self._unwrapper.fetch_schemas(batch.values)
        values = ahead.source.records if ahead else self._values(batch)
        async with self.replica.held(fresh=True) as detector:
            if ahead is None or ahead.card_key != detector.card_key:
                ahead = _decoded(detector, values, batch)
            key, verbatim = detector.card_key, self.settings.fields.verbatim
            refused = [
                (censored(batch.record(one.index), key, verbatim, values[one.index]), one)
                for one in ahead.source.rejections
            ]
            await self.score(detector, ahead.events, moves, refused, source=ahead.source)

    def read_ahead(self, batch: Batch) -> None:
        """Decode a batch before its turn."""
        detector = self.replica.detector
        if detector and not (self._unwrapper and self._unwrapper.unknown(batch.values)):
            self._ahead = _decoded(detector, self._values(batch), batch)

    def _values(self, batch: Batch) -> Sequence[Record]:
        return self._unwrapper.unwrap(batch.values) if self._unwrapper else batch.values

    async def score(
        self,
        detector: Detector,
        events: Events,
        moves: Sequence[Move] = (),
        refused: Sequence[tuple[Incoming, Rejection]] = (),
        when_scored: Callable[[Scored], None] | None = None,
        source: Source | None = None,
    ) -> Scored:
        """Call it with the detector held. State changes once; outputs arrive at least once."""
        started = time.perf_counter()

        # 1. Score. Until the commit only this replica has changed, and a failure discards it.
        scored = detector.score(events)
        choices = scored.cases.facts["decision"].copy()
        if source:
            for shadow in self.shadows:
                scored = await shadow.take_share(detector, scored, source)
        if when_scored:
            when_scored(scored)  # now, since the commit may take in what others have learnt
        messages, pieces = outputs_of(detector, scored, self.topics, self.replica.shelves)
        parcel = parcel_of(moves[0].partition if moves else "", messages + self.letters(refused))

        # 2. Commit history, journal, positions and outputs together, if the partitions are ours.
        await self.replica.commit(
            detector,
            [activity_of(scored)] if len(events) else [],
            scored.undo,
            pieces=pieces,
            moves=moves,
            outbox=parcel.outbox,
            delivered=self.courier.take_delivered(),
        )

        # 3. Send. If this process dies first, the parcel is still in the outbox for the next.
        self.courier.post(parcel)

        counts = np.bincount(own_decisions(scored.cases.facts)).tolist()
        for decision, count in zip(DECISIONS, counts, strict=False):
            self.meters.events[decision].inc(count)
        self.count_letters(refused)
        self.meters.batch_seconds.observe(time.perf_counter() - started)
        if source:
            for shadow in self.shadows:
                await shadow.follow(scored, choices, source)
        return scored

    def letters(self, refused: Sequence[tuple[Incoming, Rejection]]) -> list[Message]:
        if self.settings.shadow_of:
            return []
        return [dead_letter(self.topics.dead_letters, self.name, *one) for one in refused]

    def count_letters(self, refused: Sequence[tuple[Incoming, Rejection]]) -> None:
        for _, rejection in refused:
            self.meters.dead_letters[rejection.reason].inc()
