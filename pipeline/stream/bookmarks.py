"""Where a feed is in each partition that it owns. The position in the store decides."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Final

from aiokafka import errors

from pipeline.replica.replica import Replica
from pipeline.stream.admin import TOPIC_ID, Layout
from pipeline.stream.cluster import Cluster
from pipeline.stream.courier import Courier
from pipeline.stream.resuming import first_positions
from state.store import Claim, Move

WAIT_SECONDS: Final = 5.0  # for a position or a checkpoint
log = logging.getLogger("deciban")


class Bookmarks:
    def __init__(
        self, consumer: Any, layouts: Mapping[str, Layout], replica: Replica, courier: Courier
    ) -> None:
        self._consumer, self._layouts = consumer, layouts
        self._replica, self._courier = replica, courier
        self._claims: dict[Any, Claim] = {}
        self._checkpointed: dict[Any, int] = {}
        self._claimed_at_load: int | None = None

    def hold_for(self, ends: Mapping[Any, int]) -> bool:
        """Whether a batch with these ends was read on from the claims that stand."""
        return self._claimed_at_load == self._replica.loads and ends.keys() <= self._claims.keys()

    def doubt(self) -> None:
        """The partitions must be claimed again before the next batch."""
        self._claimed_at_load = None

    def drop(self) -> None:
        self._claims, self._checkpointed = {}, {}

    def moves_to(self, ends: Mapping[Any, int]) -> list[Move]:
        return [Move(_name(place), self._claims[place], end) for place, end in ends.items()]

    def advance(self, ends: Mapping[Any, int]) -> None:
        for place, end in ends.items():
            self._claims[place] = self._claims[place]._replace(position=end)

    def lag(self) -> dict[Any, int]:
        owned = self._claims.keys() & self._consumer.assignment()
        ends = {place: self._consumer.last_stable_offset(place) for place in owned}
        return {
            place: max(end - (self._claims[place].position or 0), 0)
            for place, end in ends.items()
            if end is not None
        }

    async def claim(self, cluster: Cluster, group: str) -> None:
        """Fence off the last owner, send what it left, and go to where the store says."""
        self._claimed_at_load = self._replica.loads
        places = self._consumer.assignment()
        claims = {place: await self._claim_one(place) for place in places}
        positions = {place: claim.position for place, claim in claims.items()}
        if None in positions.values():
            first = await cluster.ask(lambda admin: first_positions(admin, group, self._layouts))
            positions |= {
                place: first.get(place, 0) for place in places if positions[place] is None
            }
        for place, position in positions.items():
            self._consumer.seek(place, position)
        await self._courier.adopt([*map(_name, places)])
        self._claims = claims

    async def skip_to_latest(self, cluster: Cluster) -> None:
        """Only the very first time: a partition that is added later is read from its start."""
        known = {name.rpartition(":")[0] for name in await self._replica.store.positions()}
        new = self._layouts.keys() - known
        held = await cluster.ask(lambda admin: admin.offsets(new)) if new else {}
        moves = []
        for place, offsets in held.items():
            claim = await self._claim_one(place)
            if claim.position is None:
                moves.append(Move(_name(place), claim, offsets.stop))
        async with self._replica.held() as detector:
            await self._replica.commit(detector, [], moves=moves)

    async def go_to_start(self, missing: Mapping[Any, int]) -> None:
        for place in missing.keys() & self._claims.keys():
            start = (await self._consumer.beginning_offsets([place]))[place]
            gone = f"{_name(place)}:{missing[place]}"
            log.warning("Kafka no longer has %s; reading on from %d", gone, start)
            self._consumer.seek(place, start)

    async def gaps(self) -> dict[Any, int]:
        """Positions past transaction markers and aborted records, so that they are not lag."""
        gaps = {}
        for place in self.lag():
            with suppress(TimeoutError):
                position = await asyncio.wait_for(self._consumer.position(place), WAIT_SECONDS)
                if position != self._claims[place].position:
                    gaps[place] = position
        return gaps

    async def checkpoint(self) -> None:
        """Tell Kafka how far the outputs are delivered, for lag tools."""
        positions = {
            place: claim.position
            for place, claim in self._claims.items()
            if claim.position is not None and claim.position != self._checkpointed.get(place)
        }
        if not positions:
            return
        stamped = {
            place: (position, TOPIC_ID + self._layouts[place.topic].id)
            for place, position in positions.items()
        }
        # A rebalance can refuse the commit, and the next owner will make it.
        with suppress(TimeoutError, errors.CommitFailedError, errors.IllegalStateError):
            async with asyncio.timeout(WAIT_SECONDS):
                await self._courier.flushed()
                await self._courier.clear()
                await self._consumer.commit(stamped)
            self._checkpointed |= positions

    async def _claim_one(self, place: tuple[str, int]) -> Claim:
        return await self._replica.store.claim(_name(place), self._layouts[place[0]].id)


def _name(place: tuple[str, int]) -> str:
    return f"{place[0]}:{place[1]}"
