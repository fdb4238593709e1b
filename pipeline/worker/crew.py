"""The tasks that keep one detector running on Kafka and Redis."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Final

from pipeline.agents.app import Agents, Take
from pipeline.agents.station import Station
from pipeline.agents.tutor import Tutor
from pipeline.learning.learner import LEASE_SECONDS
from pipeline.stream.admin import Admin
from pipeline.stream.batch import Batch
from pipeline.stream.cluster import Cluster
from pipeline.stream.feed import BATCH_RECORDS, Feed, Subscription
from pipeline.worker.health import Health, log
from state.connection import damaged
from state.errors import StoreError
from state.redis_store import RedisStore
from state.store import LEARNER, Move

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
        self._holder = f"worker-{secrets.token_hex(6)}"
        self._swept_at = time.monotonic()
        self._loaded = asyncio.Event()
        self.events: Feed | None = None
        self.labels: Feed | None = None
        self.tutor: Tutor | None = None

    @property
    def is_ready(self) -> bool:
        loaded = self.station.replica.detector is not None
        reading = self.events is not None and self.events.reading
        return loaded and reading and self._cluster.reached.is_set()

    async def run(self, agents: Agents) -> None:
        """Until the worker stops. Feeds finish their batches first; the courier outlasts them."""
        health, name, courier = self._health, self.station.name, self.station.courier
        async with asyncio.TaskGroup() as tasks:
            support = [
                tasks.create_task(health.repeat(f"{name} replica", self._follow, FOLLOW_SECONDS)),
                tasks.create_task(health.repeat(f"{name} outputs", courier.deliver, 0)),
                tasks.create_task(health.repeat(f"{name} upkeep", self._keep_up, 1)),
            ]
            async with asyncio.TaskGroup() as feeds:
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
            if not self.station.replica.loads:
                await self._open()
            await self.station.replica.refresh()
        except Exception:
            self._loaded.clear()
            raise
        self._loaded.set()
        if self.is_ready:
            self._health.mend(f"{self.station.name} scorer")

    async def _open(self) -> None:
        """An empty Redis is a new installation only if Kafka has no trace of an older one."""
        if await self.store.summary() is not None:
            return
        await self._cluster.reached.wait()
        settings, name = self._cluster.settings, self.station.name
        for group in (settings.events_group(name), settings.labels_group(name)):
            used = await self._cluster.ask(partial(Admin.committed, group=group))
            if used and await self.store.summary() is None:
                raise damaged(self.store.address, f"{name} has run before, and Redis is empty")
        log.info("%s starts with an empty model", name)
        await self.station.replica.create()

    async def _score(self, agents: Agents) -> None:
        station = self.station
        group = self._cluster.settings.events_group(station.name)
        latest = station.settings.start == "latest"
        subscription = Subscription(station.topics.events, group, True, latest)
        self.events = self._feed(subscription, agents.scorer(station))
        try:
            await self.events.run(self._health.stopping)
        finally:
            self.events = None

    async def _learn(self, agents: Agents) -> None:
        """One tenure as the learner, if the lease is free."""
        if not await self.store.hold(LEARNER, self._holder, LEASE_SECONDS):
            await asyncio.sleep(LEASE_TRIES_SECONDS)
            return
        station, over = self.station, asyncio.Event()
        renewing = asyncio.create_task(self._renew(over))
        try:
            self.tutor = await Tutor.start(station, self._holder)
            learn = agents.learner(station, self.tutor)

            async def take(batch: Batch, moves: Sequence[Move]) -> None:
                await learn(batch, moves)
                if 0 < len(batch) < BATCH_RECORDS:
                    await asyncio.sleep(LABEL_LINGER_SECONDS)

            group = self._cluster.settings.labels_group(station.name)
            self.labels = self._feed(Subscription([station.topics.labels], group, False), take)
            await self.labels.run(over)
        finally:
            self.labels = self.tutor = None
            renewing.cancel()
            with suppress(StoreError):
                await self.store.release(LEARNER, self._holder)

    async def _renew(self, over: asyncio.Event) -> None:
        with suppress(StoreError):
            while await self.store.hold(LEARNER, self._holder, LEASE_SECONDS):
                self._health.mend(f"{self.station.name} learner")
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._health.stopping.wait(), LEASE_TRIES_SECONDS)
                    break
        over.set()

    async def _keep_up(self) -> None:
        """The learner also folds the log, and sends what dead workers left in the outbox."""
        courier, replica = self.station.courier, self.station.replica
        await courier.clear()
        if self.tutor is None:
            return
        if time.monotonic() - self._swept_at > SWEEP_SECONDS:
            self._swept_at = time.monotonic()
            await courier.sweep()
        if await replica.needs_snapshot():
            await replica.snapshot(self._holder)
            await asyncio.sleep(TRIM_DELAY_SECONDS)
            await self.store.trim_log()

    def _feed(self, subscription: Subscription, take: Take) -> Feed:
        return Feed(subscription, self._cluster, self.station.replica, self.station.courier, take)
