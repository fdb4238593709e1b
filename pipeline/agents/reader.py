"""Decodes a station's batches. Under a backlog it decodes the next while this one is weighed."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Final, NamedTuple

from pipeline.detector.detector import Detector, Scored
from pipeline.intake.batches import Events
from pipeline.intake.syntax import Record
from pipeline.replica.replica import Replica
from pipeline.shadow.shadowing import Source
from pipeline.stream.batch import Batch
from scoring.cases import LIVE

HEAD_START_SECONDS: Final = 0.001  # for the scoring thread to reach its kernel, and free the GIL


class Decoded(NamedTuple):
    events: Events
    source: Source
    card_key: bytes  # an imported model may bring another


class Reader:
    def __init__(self, replica: Replica, schema_registry: str) -> None:
        self._replica = replica
        self._lull: asyncio.Event | None = None  # awaited by a batch that is to be read ahead
        self._ahead: Decoded | None = None
        self._spent: Decoded | None = None  # freeing a batch is slow enough to leave for a lull
        self._unwrap = None
        if replica.settings.format == "registry":
            from pipeline.intake.registry import SchemaRegistry
            from pipeline.intake.wire import Unwrapper

            registry = SchemaRegistry(schema_registry)
            self._unwrap = Unwrapper(registry, replica.settings.fields).unwrap

    async def records(self, batch: Batch) -> Sequence[Record]:
        """Call it without the detector held: it may have to wait for the schema registry."""
        if self._ahead and self._ahead.source.origin is batch:
            return self._ahead.source.records
        self._ahead = self._spent = None
        return await self._unwrap(batch.values) if self._unwrap else batch.values

    def decode(self, detector: Detector, records: Sequence[Record], batch: Batch) -> Decoded:
        ahead = self._ahead
        if ahead and ahead.source.origin is batch and ahead.card_key == detector.card_key:
            return ahead
        events, rejections = detector.decoder.decode(records, batch)
        return Decoded(events, Source(records, batch, rejections), detector.card_key)

    async def score(self, detector: Detector, events: Events) -> Scored:
        if self._lull is None:
            return detector.score(events)
        cases, forgotten = detector.cases_of(events, LIVE)
        self._lull.set()
        undo = await asyncio.to_thread(detector.weigh, cases)
        return detector.conclude(events, cases, forgotten, undo)

    async def read_ahead(self, fetch: Callable[[], Awaitable[Batch]]) -> Batch:
        """Start it before handing over the batch in hand. It waits until that is being scored."""
        try:
            self._lull = asyncio.Event()
            await self._lull.wait()
        finally:
            self._lull = None
        await asyncio.sleep(HEAD_START_SECONDS)
        in_hand, self._spent = self._ahead, None
        batch = await fetch()
        records = await self.records(batch)
        if detector := self._replica.detector:
            self._ahead = self.decode(detector, records, batch)
        self._spent = in_hand
        return batch
