"""The tasks that keep one detector running on Kafka and Redis."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Final

from pipeline.agents.app import Agents, Take
from pipeline.agents.station import Station
from pipeline.agents.tutor import Tutor
from pipeline.stream.batch import Batch
from pipeline.stream.cluster import Cluster
from pipeline.stream.feed import Feed, ReadAhead, Subscription
from pipeline.stream.traces import has_run, wiped
from pipeline.worker.health import Health, log
from pipeline.worker.tenure import Tenure, tenure_if_free
from state.errors import StoreError
from state.redis_store import RedisStore
from state.store import Move

FOLLOW_SECONDS: Final = 0.1
LEASE_TRIES_SECONDS: Final = 0.5
LABEL_LINGER_SECONDS: Final = 0.05  # a turn of learning costs much the same for one label or many
TRIM_DELAY_SECONDS: Final = 2.0  # for the other replicas to pass a new snapshot's mark
SWEEP_SECONDS: Final = 15.0

Session = Callable[[Agents], Awaitable[None]]


class Crew:
    def __init__(
        self, station: Station, store: RedisStore, cluster: Cluster, health: Health
    ) -> None:
        self.station, self.store, self._cluster, self._health = station, store, cluster, health
        self._name = f"worker-{secrets.token_hex(6)}"
        self._tenure: Tenure | None = None
        self._loaded = asyncio.Event()
        self.events: Feed | None = None
        self.labels: Feed | None = None
        self.tutor: Tutor | None = None

    @property
    def is_ready(self) -> bool:
        loaded = self.station.replica.detector is not None
        reading = self.events is not None and self.events.reading
        reading |= self.station.settings.shadow_of is not None
        return loaded and reading and self._cluster.reached.is_set()

    async def run(self, agents: Agents) -> None:
        """Until the worker stops. Feeds finish their batches first; the courier outlasts them."""
        health, name, courier = self._health, self.station.name, self.station.courier
        async with asyncio.TaskGroup() as tasks:
            support = [
                tasks.create_task(health.repeat(f"{name} replica", self._follow, FOLLOW_SECONDS)),
                tasks.create_task(health.repeat(f"{name} outputs", courier.deliver, 0)),
                tasks.create_task(health.repeat(f"{name} upkeep", self._keep_up, 1)),
                tasks.create_task(health.repeat(f"{name} sweeper", self._sweep, SWEEP_SECONDS)),
            ]
            async with asyncio.TaskGroup() as feeds:
                if not self.station.settings.shadow_of:  # a shadow is handed its batches
                    feeds.create_task(self._until_stopped(f"{name} scorer", self._score, agents))
                feeds.create_task(self._until_stopped(f"{name} learner", self._learn, agents))
            with suppress(TimeoutError, StoreError):
                await asyncio.wait_for(courier.flushed(), 5)
                await courier.clear()
            for task in support:
                task.cancel()

    async def _until_stopped(self, task: str, session: Session, agents: Agents) -> None:
        while not self._health.stopping.is_set():
            if self._loaded.is_set() and self._cluster.reached.is_set():
                await self._health.attempt(task, lambda: session(agents))
            else:
                self._health.problems.pop(task, None)  # another task reports the cause
                await asyncio.sleep(FOLLOW_SECONDS / 2)

    async def _follow(self) -> None:
        try:
            if self.station.replica.detector is None:
                await self._open()
            await self.station.replica.refresh()
        except Exception:
            self._loaded.clear()
            raise
        self._loaded.set()
        if self.is_ready:
            self._health.mend(f"{self.station.name} scorer")

    async def _open(self) -> None:
        if await self.store.summary() is not None:
            return
        settings, name = self._cluster.settings, self.station.name
        if self.station.replica.loads:
            raise wiped(settings, name)
        await self._cluster.reached.wait()
        used = await self._cluster.ask(partial(has_run, settings=settings, name=name))
        if used and await self.store.summary() is None:
            raise wiped(settings, name)
        log.warning("%s starts with an empty model", name)
        await self.station.replica.create()

    async def _score(self, agents: Agents) -> None:
        station = self.station
        group = self._cluster.settings.events_group(station.name)
        latest = station.settings.start == "latest"
        subscription = Subscription(station.topics.events, group, True, latest)
        self.events = self._feed(subscription, agents.scorer(station), station.reader.read_ahead)
        try:
            await self.events.run(self._health.stopping)
        finally:
            self.events = None

    async def _learn(self, agents: Agents) -> None:
        station = self.station
        async with tenure_if_free(self.store, self._health.stopping) as tenure:
            if tenure is None:
                await asyncio.sleep(LEASE_TRIES_SECONDS)
                return
            try:
                self._tenure, self.tutor = tenure, await Tutor.start(station, tenure.holder)
                learn = agents.learner(station, self.tutor)

                async def take(batch: Batch, moves: Sequence[Move]) -> None:
                    await learn(batch, moves)
                    self._health.mend(f"{station.name} learner")
                    if len(batch) and not batch.is_large:
                        await asyncio.sleep(LABEL_LINGER_SECONDS)

                group = self._cluster.settings.labels_group(station.name)
                self.labels = self._feed(Subscription([station.topics.labels], group, False), take)
                await self.labels.run(tenure.over)
            finally:
                self.labels = self.tutor = self._tenure = None

    async def _sweep(self) -> None:
        """One of the workers sends what dead ones left in the outbox."""
        if self.is_ready and await self.store.hold("sweeper", self._name, 2 * SWEEP_SECONDS):
            await self.station.courier.sweep()

    async def _keep_up(self) -> None:
        await self.station.courier.clear()
        if not (self._loaded.is_set() and await self.station.replica.needs_snapshot()):
            return
        if self._tenure:
            await self._fold(self._tenure)
            return
        # The log grows even while nobody can learn, as when the labels topic is missing.
        async with tenure_if_free(self.store, self._health.stopping) as tenure:
            if tenure:
                await self._fold(tenure)

    async def _fold(self, tenure: Tenure) -> None:
        await self.store.trim_log()  # in case the last learner died before it could
        await self.station.replica.snapshot(tenure.holder)
        await asyncio.sleep(TRIM_DELAY_SECONDS)
        await self.store.trim_log()

    def _feed(self, subscription: Subscription, take: Take, ahead: ReadAhead | None = None) -> Feed:
        station = self.station
        return Feed(subscription, self._cluster, station.replica, station.courier, take, ahead)
