"""One detector at work: the one place where events are scored, committed and sent on."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from pipeline.agents.outputs import outputs_of
from pipeline.agents.reader import Reader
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


def storable(detector: Detector, batch: Batch, index: int, unwrapped: Record = None) -> Incoming:
    """A batch's record, without the card numbers and secrets that this detector would not keep."""
    verbatim = detector.settings.fields.verbatim
    return censored(batch.record(index), detector.card_key, verbatim, unwrapped)


class Station:
    def __init__(
        self, name: str, settings: Settings, store: Store, publish: Publish, meters: Meters
    ) -> None:
        self.name, self.settings, self.meters = name, settings.detector(name), meters
        self.topics = settings.topics(name)
        self.replica = Replica(name, self.settings, store)
        self.courier = Courier(store, publish)
        self.shadows: Sequence[Shadow] = ()
        self.reader = Reader(self.replica, settings.environment.schema_registry)

    async def take(self, batch: Batch, moves: Sequence[Move]) -> None:
        """A batch from the stream. Bad records become dead letters, and the rest go on."""
        records = await self.reader.records(batch)
        if not moves:
            return
        async with self.replica.held(fresh=True) as detector:
            events, source, _ = self.reader.decode(detector, records, batch)
            refused = [
                (storable(detector, batch, one.index, records[one.index]), one)
                for one in source.rejections
            ]
            await self.score(detector, events, moves, refused, source=source)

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
        scored = await self.reader.score(detector, events)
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
