"""The store in Redis. Whatever must be atomic is a script in `lua/`."""

import asyncio
import secrets
from collections.abc import Awaitable, Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, islice
from typing import Any, Final

import msgspec
from redis.commands.core import AsyncScript

from state import connection
from state.cargo import Cargo, parts_of
from state.errors import Damaged, Refused
from state.store import (
    ENTRY_WEIGHT,
    FORMAT,
    PAGE_BYTES,
    Blob,
    Claim,
    Commit,
    Mark,
    Piece,
    ShelfUse,
    Snapshot,
    Span,
    Stretch,
    Summary,
)

REPLY_BYTES: Final = 16_000_000
STAGED_A_TRIP: Final = 32  # a pipeline holds several copies of what it sends
STAGED_SECONDS: Final = 30  # from its last chunk: what a writer that died leaves soon goes
CHUNKS_A_TRIP: Final = 8


class RedisStore:
    def __init__(self, url: str, prefix: str, detector: str, password: str = "") -> None:
        self.address = connection.address_of(url)
        self._client = connection.connect(url, password)
        self._base = f"{prefix}:{detector}:"
        self._meta = f"{self._base}meta"
        self._script = cache(self._register)

    async def summary(self) -> Summary | None:
        fields = "format snapshot chunks snapshot_size snapshot_sequence snapshot_stamp log_weight"
        async with self._client.pipeline() as together:
            together.hmget(self._meta, fields.split())
            together.exists(f"{self._base}stamps")
            values, has_log = await self._ask(together.execute())
        version, name, chunks, size, sequence, stamp, weight = values
        if version is None:
            if has_log:
                raise connection.damaged(self.address, "its table of contents is gone")
            return None
        if int(version) > FORMAT:
            raise Damaged(
                f"the model in Redis at {self.address} has format {int(version)}, and this release "
                f"reads up to format {FORMAT}. Upgrade deciban"
            )
        snapshot = Snapshot(name.decode(), int(chunks), int(size))
        return Summary(snapshot, Mark(int(sequence), stamp.decode()), int(weight))

    async def read_chunk(self, snapshot: Snapshot, number: int) -> bytes:
        chunk: bytes | None = await self._ask(
            self._client.lindex(f"{self._base}snapshot:{snapshot.name}", number)
        )
        if chunk is not None:
            return chunk
        current = await self.summary()
        if current and current.snapshot != snapshot:
            raise Refused("a newer snapshot stands")
        raise connection.damaged(self.address, "its snapshot is gone")

    async def read_log(self, after: Mark) -> Stretch:
        stamp, elements, left = await self._run(
            "read_log", after=after, reply_bytes=REPLY_BYTES, entry_weight=ENTRY_WEIGHT
        )
        entries = await self._entries_of(elements)
        return Stretch(entries, Mark(after.sequence + len(entries), stamp.decode()), more=left > 0)

    async def commit(self, commit: Commit) -> Mark | None:
        waiting = {name: label for name, label in commit.waiting.items() if label is not None}
        stamp, cargo = secrets.token_hex(6), Cargo()
        entries = [*map(cargo.add_entry, commit.entries)]
        pieces = [*map(cargo.add_piece, commit.pieces)]
        cargo.blobs += *commit.outbox.values(), *waiting.values()
        head = await self._run_with(
            "commit",
            cargo,
            seen=commit.seen,
            stamp=stamp,
            entries=entries,
            weight=sum(len(entry) + ENTRY_WEIGHT for entry in commit.entries),
            pieces=pieces,
            page_bytes=PAGE_BYTES,
            # Positions travel as text, since Lua's numbers are doubles.
            moves=[
                {
                    "partition": partition,
                    "epoch": claim.epoch,
                    "from": "" if claim.position is None else str(claim.position),
                    "to": str(position),
                }
                for partition, claim, position in commit.moves
            ],
            outbox=list(commit.outbox),
            delivered=commit.delivered,
            waiting=list(waiting),
            waited=[name for name in commit.waiting if name not in waiting],
            learner=commit.learner,
        )
        if head != commit.seen.sequence:
            return None
        return Mark(head + len(entries), stamp) if entries else commit.seen

    async def stage(self, chunks: Iterable[bytes]) -> Snapshot:
        name, count, size = secrets.token_hex(6), 0, 0
        key, unsent = f"{self._base}snapshot:{name}", iter(chunks)
        while trip := [*islice(unsent, CHUNKS_A_TRIP)]:
            async with self._client.pipeline() as together:
                together.rpush(key, *trip)
                together.expire(key, STAGED_SECONDS)
                await self._ask(together.execute())
            count, size = count + len(trip), size + sum(map(len, trip))
        return Snapshot(name, count, size)

    async def publish(self, snapshot: Snapshot, mark: Mark, learner: str) -> None:
        await self._run("publish", snapshot=snapshot, mark=mark, learner=learner)

    async def trim_log(self) -> None:
        await self._run("trim_log")

    async def create(self, snapshot: Snapshot) -> None:
        await self._install(snapshot, (), (), only_if_new=True)

    async def replace(
        self, snapshot: Snapshot, emptied: Sequence[str], pieces: Sequence[Piece]
    ) -> None:
        await self._install(snapshot, emptied, pieces, only_if_new=False)

    async def claim(self, partition: str, incarnation: str = "") -> Claim:
        epoch = secrets.token_hex(6)
        position = await self._run(
            "claim", partition=partition, incarnation=incarnation, epoch=epoch
        )
        return Claim(epoch, int(position) if position else None)

    async def positions(self) -> dict[str, int]:
        fields = await self._ask(self._client.hgetall(self._meta))
        return {
            field.decode().removeprefix("position:"): int(position)
            for field, position in fields.items()
            if field.startswith(b"position:")
        }

    async def outbox(self, prefix: str = "") -> dict[str, bytes]:
        parcels = await self._read_hash("outbox")
        return {name: parcel for name, parcel in parcels.items() if name.startswith(prefix)}

    async def clear_outbox(self, names: Sequence[str]) -> None:
        if names:
            await self._ask(self._client.hdel(f"{self._base}outbox", *names))

    async def waiting(self) -> dict[str, bytes]:
        return await self._read_hash("waiting")

    async def hold(self, lease: str, holder: str, seconds: float, *, seize: bool = False) -> bool:
        return await self._lease(lease, holder, seconds, "always" if seize else "free")

    async def renew(self, lease: str, holder: str, seconds: float) -> bool:
        return await self._lease(lease, holder, seconds, "held")

    async def release(self, lease: str, holder: str) -> None:
        await self.renew(lease, holder, 0)

    async def shelf_use(self, shelf: str) -> ShelfUse:
        first, last, size, oldest = await self._run("shelf_use", shelf=shelf)
        return ShelfUse(range(first, last + 1), size, float(oldest) if oldest else None)

    async def read_index(self, shelf: str, page: int, start: int = 0) -> bytes:
        return (await self.read_indexes(shelf, range(page, page + 1), start))[0]

    async def read_indexes(self, shelf: str, pages: range, start: int = 0) -> list[bytes]:
        found: list[bytes] = await self._run(
            "read_indexes", shelf=shelf, pages=[*pages], start=start
        )
        return found

    async def read_rows(self, shelf: str, spans: Sequence[Span]) -> list[bytes]:
        rows: list[bytes] = await self._run("rows", shelf=shelf, spans=spans, erase=False)
        return rows

    async def erase_rows(self, shelf: str, spans: Sequence[Span]) -> None:
        await self._run("rows", shelf=shelf, spans=spans, erase=True)

    async def risks(self) -> list[str]:
        found: list[str] = await self._ask(connection.risks(self._client))
        return found

    async def memory(self) -> tuple[int, int | None]:
        """What the whole server uses, and its limit if it has one."""
        info = await self._ask(self._client.info("memory"))
        return info["used_memory"], info.get("maxmemory") or None

    async def close(self) -> None:
        await self._client.aclose()

    async def _install(
        self, snapshot: Snapshot, emptied: Sequence[str], pieces: Sequence[Piece], only_if_new: bool
    ) -> None:
        cargo = Cargo()
        described = [*map(cargo.add_piece, pieces)]
        await self._run_with(
            "install",
            cargo,
            snapshot=snapshot,
            stamp=secrets.token_hex(6),
            format=FORMAT,
            emptied=emptied,
            pieces=described,
            page_bytes=PAGE_BYTES,
            only_if_new=only_if_new,
        )

    async def _lease(self, lease: str, holder: str, seconds: float, when: str) -> bool:
        request = {"lease": lease, "holder": holder, "milliseconds": int(seconds * 1000)}
        return bool(await self._run("lease", when=when, **request))

    async def _entries_of(self, elements: Sequence[bytes]) -> list[bytes]:
        keys = [[self._base + key for key in parts_of(element)] for element in elements]
        parts = await self._ask(self._client.mget([*chain(*keys)])) if any(keys) else []
        if None in parts:
            raise Refused("the log was trimmed while it was being read")
        unjoined = iter(parts)
        return [
            b"".join(islice(unjoined, len(own))) if own else element[1:]
            for element, own in zip(elements, keys, strict=True)
        ]

    async def _read_hash(self, name: str) -> dict[str, bytes]:
        fields = await self._ask(self._client.hgetall(self._base + name))
        return {field.decode(): value for field, value in fields.items()}

    def _register(self, name: str) -> AsyncScript:
        folder = files("state") / "lua"
        sources = [(folder / f"{part}.lua").read_text() for part in ("prelude", "shelves", name)]
        return self._client.register_script("\n".join(sources))

    async def _run_with(self, script: str, cargo: Cargo, **request: object) -> Any:
        unsent = iter(cargo.ahead.items())
        while trip := [*islice(unsent, STAGED_A_TRIP)]:
            async with self._client.pipeline(transaction=False) as together:
                for key, value in trip:
                    together.set(self._base + key, value, ex=STAGED_SECONDS)
                await self._ask(together.execute())
        return await self._run(script, *cargo.blobs, ahead=[*cargo.ahead], **request)

    async def _run(self, script: str, /, *blobs: Blob, **request: object) -> Any:
        arguments = [msgspec.json.encode(request), *blobs]
        return await self._ask(self._script(script)([self._meta], arguments))

    async def _ask(self, reply: Awaitable[Any]) -> Any:
        with connection.plain_errors(self.address):
            async with asyncio.timeout(connection.TIMEOUT_SECONDS):
                return await reply
