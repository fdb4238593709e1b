"""Reads topics in batches for one agent."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any, Final, NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition, errors

from pipeline import durations
from pipeline.errors import Interrupted
from pipeline.replica.replica import Replica
from pipeline.stream.batch import Batch
from pipeline.stream.bookmarks import Bookmarks
from pipeline.stream.cluster import Cluster
from pipeline.stream.connection import hang_up, kafka_failure, kafka_options
from pipeline.stream.courier import Courier
from pipeline.stream.runs import RunReader
from state.store import Move

POLL_MS: Final = 100
CHECKPOINT_SECONDS: Final = 0.1
START_SECONDS: Final = 20.0
GOODBYE_SECONDS: Final = 5.0
BLIND_SECONDS: Final = 0.25  # between two reads: long enough for a topic to be made again unseen

ReadAhead = Callable[[Callable[[], Awaitable[Batch]]], Coroutine[Any, Any, Batch]]


class Subscription(NamedTuple):
    topics: Sequence[str]
    group: str
    shared: bool  # the group spreads the partitions; otherwise this feed takes them all
    from_latest: bool = False


class Feed(ConsumerRebalanceListener):  # type: ignore[misc]
    """One connection's worth of reading. After any failure, make a new one."""

    def __init__(
        self,
        subscription: Subscription,
        cluster: Cluster,
        replica: Replica,
        courier: Courier,
        agent: Callable[[Batch, list[Move]], Awaitable[None]],
        read_ahead: ReadAhead | None = None,
    ) -> None:
        self._subscription, self._cluster = subscription, cluster
        self._courier, self._agent, self._read_ahead = courier, agent, read_ahead
        self._layouts = cluster.layouts(subscription.topics)
        self._in_flight = asyncio.Lock()
        self._has_assignment, self.reading = not subscription.shared, False
        session = durations.seconds(cluster.settings.kafka.session_timeout)
        self._rebalance_seconds = 3 * session + 20
        self._consumer = AIOKafkaConsumer(
            **kafka_options(cluster.settings.environment),
            group_id=subscription.group,
            enable_auto_commit=False,
            auto_offset_reset="none",  # the topic may be another by the same name
            isolation_level="read_committed",
            session_timeout_ms=int(session * 1000),
            heartbeat_interval_ms=int(min(session / 4, 1) * 1000),
            request_timeout_ms=int(session * 1000) + 20_000,
            fetch_max_bytes=8_000_000,
            # A partition that empties is not asked for again until the fetch under way returns.
            fetch_max_wait_ms=POLL_MS,
        )
        self._reader = RunReader(self._consumer)
        self.bookmarks = Bookmarks(self._consumer, self._layouts, replica, courier)
        self._watched_at = time.monotonic()
        self._consumer._client.cluster.add_listener(self._on_new_metadata)

    async def run(self, stopping: asyncio.Event) -> None:
        """Read until told to stop, then finish the batch in flight and leave the group."""
        try:
            await self._start()
            reading = asyncio.create_task(self._read())
            try:
                while not (reading.done() or stopping.is_set()):
                    await asyncio.wait([reading], timeout=CHECKPOINT_SECONDS)
                    self._check_cluster()
                    await self.bookmarks.checkpoint()
            finally:
                async with self._in_flight:
                    reading.cancel()
                with suppress(asyncio.CancelledError):
                    await reading
            await self.bookmarks.checkpoint()
        except (errors.KafkaError, OSError, TimeoutError) as error:
            raise kafka_failure(self._cluster.settings.environment, error) from None
        finally:
            self.reading = False
            await hang_up(self._consumer, self._consumer._client, GOODBYE_SECONDS)

    async def on_partitions_revoked(self, revoked: object) -> None:
        async with self._in_flight:
            with suppress(Exception):
                await self.bookmarks.checkpoint()  # only to spare the next owner some repeats
            self.bookmarks.drop()
            self._has_assignment = False

    async def on_partitions_assigned(self, assigned: object) -> None:
        # aiokafka swallows a listener's errors, so the reading loop does the claiming.
        self.bookmarks.doubt()
        self._has_assignment = True

    def _on_new_metadata(self, _: object) -> None:
        """aiokafka asks for it when a fetch finds no topic, and then reads on as before."""
        self._watched_at = -math.inf

    async def _start(self) -> None:
        await asyncio.wait_for(self._consumer.start(), START_SECONDS)
        if self._subscription.from_latest:
            await self.bookmarks.skip_to_latest(self._cluster)
        if self._subscription.shared:
            self._consumer.subscribe(list(self._layouts), listener=self)
        else:
            layouts = self._layouts.items()
            self._consumer.assign(
                [TopicPartition(t, n) for t, of in layouts for n in range(of.partitions)]
            )

    async def _read(self) -> None:
        batch = await self._next_batch()
        while True:
            async with self._in_flight:
                upcoming = await self._hand_over(batch)
            batch = await (upcoming or self._next_batch())

    async def _hand_over(self, batch: Batch) -> asyncio.Task[Batch] | None:
        """Under a backlog it also starts on the next batch, to be ready when this one is done."""
        if not self._has_assignment:
            return None
        if not self.bookmarks.hold_for(batch.ends):
            await self._look()
            await self.bookmarks.claim(self._cluster, self._subscription.group)
            self.reading = True
            return None
        ends = batch.ends or await self.bookmarks.gaps()
        upcoming = None
        if self._read_ahead and batch.is_large:
            upcoming = asyncio.create_task(self._read_ahead(self._next_batch))
        try:
            await self._agent(batch, self.bookmarks.moves_to(ends))
        except BaseException:
            if upcoming:
                upcoming.cancel()
            raise
        self.bookmarks.advance(ends)
        return upcoming

    async def _next_batch(self) -> Batch:
        await self._courier.room()
        batch = Batch(await self._fetch())
        unwatched, self._watched_at = time.monotonic() - self._watched_at, time.monotonic()
        if unwatched > BLIND_SECONDS:
            await self._look()
        return batch

    async def _fetch(self) -> Any:
        try:
            # It waits out a rebalance, which never ends if aiokafka's coordinating task has died.
            async with asyncio.timeout(self._rebalance_seconds):
                return await self._reader.read(POLL_MS)
        except errors.NoOffsetForPartitionError:
            self.bookmarks.doubt()
        except errors.OffsetOutOfRangeError as error:
            await self._look()
            await self.bookmarks.go_to_start(error.args[0])
        return {}

    async def _look(self) -> None:
        await self._cluster.look()
        self._check_cluster()

    def _check_cluster(self) -> None:
        if not self._cluster.reached.is_set():
            raise Interrupted("Kafka is away")
        if self._cluster.layouts(self._subscription.topics) != self._layouts:
            raise Interrupted("a topic has new partitions, or was made again")
