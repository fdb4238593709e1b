"""The whole job in one process: the same agents, with topics and the store in memory."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import Any

import msgspec

from pipeline.agents.app import Agents, Take, running_agents
from pipeline.agents.station import Station
from pipeline.agents.tutor import Tutor
from pipeline.metrics import Metrics
from pipeline.replica.replica import Replica
from pipeline.settings.loading import settings_from
from pipeline.settings.service import Settings
from pipeline.stream.batch import Batch, Incoming, Message
from state.memory_store import MemoryStore
from state.store import LEARNER, Claim, Move, Store


class Embedded:
    """One detector. Each call returns when its records are committed and its outputs are out."""

    def __init__(self, name: str, settings: Settings, store: Store) -> None:
        self.published: dict[str, list[Message]] = defaultdict(list)  # by topic
        self.metrics = Metrics()
        self.station = Station(name, settings, store, self._publish, self.metrics.meters(name))
        self._claims: dict[str, Claim] = {}

    async def start(self, agents: Agents) -> None:
        station = self.station
        await station.replica.create()
        await station.replica.store.hold(LEARNER, "embedded", 86400, seize=True)
        self.tutor = await Tutor.start(station, "embedded")
        self._score, self._learn = agents.scorer(station), agents.learner(station, self.tutor)

    async def send(self, events: Iterable[Any]) -> None:
        await self._feed(self.station.topics.events[0], self._score, events)

    async def label(self, labels: Iterable[Any]) -> None:
        await self._feed(self.station.topics.labels, self._learn, labels)

    def read(self, topic: str) -> list[Any]:
        """The records that have come since the last reading."""
        return [
            msgspec.json.decode(message.value or b"") for message in self.published.pop(topic, [])
        ]

    async def _feed(self, topic: str, agent: Take, records: Iterable[Any]) -> None:
        """A record is bytes, or anything that JSON can hold."""
        claim = self._claims.get(topic) or await self.station.replica.store.claim(topic)
        values = [one if isinstance(one, bytes) else msgspec.json.encode(one) for one in records]
        first, now = claim.position or 0, int(time.time() * 1000)
        incoming = [
            Incoming(topic, 0, at, now, None, value) for at, value in enumerate(values, first)
        ]
        await agent(Batch.of(incoming), [Move(topic, claim, first + len(values))])
        self._claims[topic] = claim._replace(position=first + len(values))
        await self.station.courier.flushed()

    async def _publish(self, messages: Sequence[Message]) -> None:
        for message in messages:
            self.published[message.topic].append(message)


@asynccontextmanager
async def embedded(
    name: str, settings: Settings, store: Store | None = None
) -> AsyncIterator[Embedded]:
    job = Embedded(name, settings, store or MemoryStore())

    async def deliver() -> None:
        while True:
            await job.station.courier.deliver()

    async with running_agents(settings.environment.prefix, [job.station]) as agents:
        await job.start(agents)
        delivering = asyncio.create_task(deliver())
        try:
            yield job
        finally:
            delivering.cancel()


def rehearse() -> None:
    """Take a few events down every path, so that each kernel is compiled or loaded."""

    async def play() -> None:
        settings = settings_from("[detectors.spam]\nentity_capacity = 1024\nbase_rate = 0.95")
        event = {"id": "1", "user": "u", "text": "héllo", "amount": 1, "device": "d"}
        async with embedded("spam", settings) as job:
            await job.send([event, b"{"])
            await job.label([{"label": "spam", "kind": "k", "event": {"text": "hi"}}])
            for verdict in ("spam", "ham"):
                await job.label(
                    [{"id": "1", "label": verdict, "kind": "k"}, {"user": "u", "label": verdict}]
                )
            detector = await Replica(
                "spam", job.station.settings, job.station.replica.store
            ).refresh()
            batch = Batch.of([Incoming("", 0, 0, None, None, msgspec.json.encode(event))])
            detector.undo(detector.score(detector.decoder.decode(batch.values, batch)[0]).undo)

    asyncio.run(play())
