"""Carries committed outputs from the outbox to their topics, in order, until they arrive."""

import asyncio
import secrets
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Final, NamedTuple

import msgspec

from pipeline.stream.batch import Message
from pipeline.stream.shortening import LARGEST_BATCH, shortened
from state.store import Store

BACKLOG_BYTES: Final = 16_000_000  # past this, scoring waits for Kafka
TRIP_BYTES: Final = 4_000_000
_decode: Final = msgspec.msgpack.Decoder(list[Message]).decode

Publish = Callable[[Sequence[Message]], Awaitable[None]]


class Parcel(NamedTuple):
    """One batch's outputs. Its name is unique, so clearing it can never clear another's."""

    name: str
    messages: Sequence[Message]
    encoded: bytes

    @property
    def outbox(self) -> dict[str, bytes]:
        return {self.name: self.encoded} if self.messages else {}


def parcel_of(origin: str, messages: Sequence[Message]) -> Parcel:
    encoded = msgspec.msgpack.encode(messages)
    if len(encoded) > LARGEST_BATCH:
        # What no topic will take need not rest in Redis.
        messages = [*map(shortened, messages)]
        encoded = msgspec.msgpack.encode(messages)
    return Parcel(f"{origin}|{secrets.token_hex(8)}", messages, encoded)


class Courier:
    def __init__(self, store: Store, publish: Publish) -> None:
        self._store, self._publish = store, publish
        self._queue: deque[Parcel] = deque()
        self._backlog = 0
        self._delivered: list[str] = []
        self._suspects: set[str] = set()
        self._work, self._progress = asyncio.Event(), asyncio.Event()

    @property
    def is_full(self) -> bool:
        return self._backlog > BACKLOG_BYTES

    def post(self, parcel: Parcel) -> None:
        if parcel.messages:
            self._queue.append(parcel)
            self._backlog += len(parcel.encoded)
            self._work.set()

    async def room(self) -> None:
        while self.is_full:
            await self._progress.wait()

    async def flushed(self) -> None:
        """Wait for what has been posted so far."""
        last = self._queue[-1] if self._queue else None
        while any(parcel is last for parcel in reversed(self._queue)):
            await self._progress.wait()

    async def deliver(self) -> None:
        """One trip. If it fails, the parcels stay first in line."""
        await self._work.wait()
        trip, size = [], 0
        for parcel in self._queue:
            trip.append(parcel)
            size += len(parcel.encoded)
            if size > TRIP_BYTES:
                break
        await self._publish([message for parcel in trip for message in parcel.messages])
        self._delivered += [self._queue.popleft().name for _ in trip]
        self._backlog -= size
        if not self._queue:
            self._work.clear()
        self._progress.set()
        self._progress.clear()

    def take_delivered(self) -> list[str]:
        """Names for the next commit to clear. If that fails, the parcels are only sent again."""
        delivered, self._delivered = self._delivered, []
        return delivered

    async def clear(self) -> None:
        await self._store.clear_outbox(self.take_delivered())

    async def adopt(self, origins: Sequence[str]) -> None:
        """Send what the last owner of these partitions left behind."""
        prefixes = tuple(f"{origin}|" for origin in origins)
        self._resend(await self._store.outbox(), lambda name: name.startswith(prefixes))

    async def sweep(self) -> None:
        """Send what has stayed in the outbox since the last sweep: its worker has died."""
        outbox = await self._store.outbox()
        self._resend(outbox, self._suspects.__contains__)
        self._suspects = set(outbox)

    def _resend(self, outbox: dict[str, bytes], wanted: Callable[[str], bool]) -> None:
        ours = {*self._delivered, *(parcel.name for parcel in self._queue)}
        for name, encoded in outbox.items():
            if wanted(name) and name not in ours:
                self.post(Parcel(name, _decode(encoded), encoded))
