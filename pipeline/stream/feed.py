"""Reads topics in batches for one agent. The position in the store decides where to read."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any, Final, NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition, errors

from pipeline import durations
from pipeline.errors import Interrupted
from pipeline.replica.replica import Replica
from pipeline.stream.admin import TOPIC_ID
from pipeline.stream.batch import Batch
from pipeline.stream.cluster import Cluster
from pipeline.stream.connection import hang_up, kafka_failure, kafka_options
from pipeline.stream.courier import Courier
from pipeline.stream.resuming import first_positions
from pipeline.stream.runs import RunReader
from state.store import Claim, Move

POLL_MS: Final = 100
CHECKPOINT_SECONDS: Final = 0.1
WAIT_SECONDS: Final = 5.0  # for a checkpoint or a goodbye
log = logging.getLogger("deciban")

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
        self._replica, self._courier = replica, courier
        self._agent, self._read_ahead = agent, read_ahead
        self._layouts = cluster.layouts(subscription.topics)
        self._claims: dict[Any, Claim] = {}
        self._committed: dict[Any, int] = {}
        self._claimed_at_load: int | None = None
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
            fetch_max_bytes=16_000_000,
            # A partition that empties is not asked for again until the fetch under way returns.
            fetch_max_wait_ms=POLL_MS,
        )
        self._reader = RunReader(self._consumer)

    async def run(self, stopping: asyncio.Event) -> None:
        """Read until told to stop, then finish the batch in flight and leave the group."""
        try:
            await self._start()
            reading = asyncio.create_task(self._read())
            try:
                while not (reading.done() or stopping.is_set()):
                    await asyncio.wait([reading], timeout=CHECKPOINT_SECONDS)
                    self._check_cluster()
                    await self._checkpoint()
            finally:
                async with self._in_flight:
                    reading.cancel()
                with suppress(asyncio.CancelledError):
                    await reading
            await self._checkpoint()
        except (errors.KafkaError, OSError, TimeoutError) as error:
            raise kafka_failure(self._cluster.settings.environment, error) from None
        finally:
            self.reading = False
            await hang_up(self._consumer, self._consumer._client, WAIT_SECONDS)

    def lag(self) -> dict[Any, int]:
        """Of the partitions that this feed owns."""
        owned = self._claims.keys() & self._consumer.assignment()
        ends = {place: self._consumer.last_stable_offset(place) for place in owned}
        return {
            place: max(end - (self._claims[place].position or 0), 0)
            for place, end in ends.items()
            if end is not None
        }

    async def on_partitions_revoked(self, revoked: object) -> None:
        async with self._in_flight:
            with suppress(Exception):
                await self._checkpoint()  # only to spare the next owner some repeats
            self._claims, self._committed, self._has_assignment = {}, {}, False

    async def on_partitions_assigned(self, assigned: object) -> None:
        # aiokafka swallows a listener's errors, so the reading loop does the claiming.
        self._has_assignment, self._claimed_at_load = True, None

    async def _start(self) -> None:
        await asyncio.wait_for(self._consumer.start(), 4 * WAIT_SECONDS)
        if self._subscription.from_latest:
            await self._skip_to_latest()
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
        if self._claimed_at_load != self._replica.loads or batch.ends.keys() - self._claims:
            await self._claim()
            return None
        ends = batch.ends or await self._gaps()
        moves = [Move(_name(place), self._claims[place], end) for place, end in ends.items()]
        upcoming = None
        if self._read_ahead and batch.is_large:
            upcoming = asyncio.create_task(self._read_ahead(self._next_batch))
        try:
            await self._agent(batch, moves)
        except BaseException:
            if upcoming:
                upcoming.cancel()
            raise
        for place, end in ends.items():
            self._claims[place] = self._claims[place]._replace(position=end)
        return upcoming

    async def _next_batch(self) -> Batch:
        await self._courier.room()
        return Batch(await self._fetch())

    async def _fetch(self) -> Any:
        try:
            # It waits out a rebalance, which never ends if aiokafka's coordinating task has died.
            async with asyncio.timeout(self._rebalance_seconds):
                return await self._reader.read(POLL_MS)
        except errors.NoOffsetForPartitionError:
            self._claimed_at_load = None
        except errors.OffsetOutOfRangeError as error:
            await self._cluster.look()
            self._check_cluster()
            for place, offset in error.args[0].items():
                if place in self._claims:
                    await self._go_to_start(place, offset)
        return {}

    async def _go_to_start(self, place: Any, missing: int) -> None:
        start = (await self._consumer.beginning_offsets([place]))[place]
        log.warning("Kafka no longer has %s:%d; reading on from %d", _name(place), missing, start)
        self._consumer.seek(place, start)

    async def _claim(self) -> None:
        """Fence off the last owner, send what it left, and go to where the store says."""
        await self._cluster.look()
        self._check_cluster()
        self._claimed_at_load = self._replica.loads
        store, places = self._replica.store, self._consumer.assignment()
        claims = {
            place: await store.claim(_name(place), self._layouts[place.topic].id)
            for place in places
        }
        positions = {place: claim.position for place, claim in claims.items()}
        if None in positions.values():
            group, layouts = self._subscription.group, self._layouts
            first = await self._cluster.ask(lambda admin: first_positions(admin, group, layouts))
            positions |= {
                place: first.get(place, 0) for place in places if positions[place] is None
            }
        for place, position in positions.items():
            self._consumer.seek(place, position)
        await self._courier.adopt([*map(_name, places)])
        self._claims, self.reading = claims, True

    async def _gaps(self) -> dict[Any, int]:
        """Positions past transaction markers and aborted records, so that they are not lag."""
        gaps = {}
        for place in self.lag():
            with suppress(TimeoutError):
                position = await asyncio.wait_for(self._consumer.position(place), WAIT_SECONDS)
                if position != self._claims[place].position:
                    gaps[place] = position
        return gaps

    async def _checkpoint(self) -> None:
        """Tell Kafka how far the outputs are delivered, for lag tools."""
        positions = {
            place: claim.position
            for place, claim in self._claims.items()
            if claim.position not in (None, self._committed.get(place))
        }
        # A rebalance can refuse the commit, and the next owner will make it.
        with suppress(TimeoutError, errors.CommitFailedError, errors.IllegalStateError):
            if positions:
                async with asyncio.timeout(WAIT_SECONDS):
                    await self._courier.flushed()
                    await self._courier.clear()
                    await self._consumer.commit(
                        {
                            place: (position, TOPIC_ID + self._layouts[place.topic].id)
                            for place, position in positions.items()
                        }
                    )
                self._committed |= positions

    def _check_cluster(self) -> None:
        if not self._cluster.reached.is_set():
            raise Interrupted("Kafka is away")
        if self._cluster.layouts(self._subscription.topics) != self._layouts:
            raise Interrupted("a topic has new partitions, or was made again")

    async def _skip_to_latest(self) -> None:
        """Only the very first time: a partition that is added later is read from its start."""
        store = self._replica.store
        known = {name.rpartition(":")[0] for name in await store.positions()}
        new = self._layouts.keys() - known
        held = await self._cluster.ask(lambda admin: admin.offsets(new)) if new else {}
        moves = []
        for place, offsets in held.items():
            claim = await store.claim(_name(place), self._layouts[place[0]].id)
            if claim.position is None:
                moves.append(Move(_name(place), claim, offsets.stop))
        async with self._replica.held() as detector:
            await self._replica.commit(detector, [], moves=moves)


def _name(place: tuple[str, int]) -> str:
    return f"{place[0]}:{place[1]}"
