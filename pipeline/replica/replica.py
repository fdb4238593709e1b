"""One process's copy of a detector: it loads the snapshot, follows the log, and commits."""

import asyncio
import math
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Final

from pipeline.detector.detector import Detector
from pipeline.detector.undo import Undo
from pipeline.errors import Failure
from pipeline.replica import entries, snapshots
from pipeline.replica.entries import Entry
from pipeline.replica.shelves import Shelves, shelves_of
from pipeline.settings.detector import DetectorSettings
from state.errors import Refused
from state.store import Commit, Mark, Store

SMALLEST_LOG_TO_FOLD: Final = 256_000_000
LOAD_ATTEMPTS: Final = 5
STALE_SECONDS: Final = 0.2  # an event is scored with all that was written this long before


class NoModel(Failure):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has no model yet. Run `deciban train FILE` or `deciban run`")


class Replica:
    def __init__(self, name: str, settings: DetectorSettings, store: Store) -> None:
        self.name, self.settings, self.store = name, settings, store
        self.shelves: Shelves = shelves_of(settings)
        self.detector: Detector | None = None  # None while it may differ from the store
        self.loads = 0  # whatever was worked out from an earlier load is void
        self._mark = Mark(0, "")
        self._followed_at = self._written_at = -math.inf
        self._lock = asyncio.Lock()

    async def create(self) -> None:
        """Start with an empty model, unless the store has one."""
        if await self.store.summary() is None:
            await self.store.create(await self.store.stage(self.empty_snapshot()))

    def empty_snapshot(self) -> list[bytes]:
        return snapshots.chunks_of(Detector(self.name, self.settings, secrets.randbits(64)))

    @asynccontextmanager
    async def held(self, *, fresh: bool = False) -> AsyncIterator[Detector]:
        """Sole use of the detector. After any failure in here, the next use loads it afresh."""
        async with self._lock:
            try:
                detector = self.detector or await self._load()
                if fresh and time.monotonic() - self._followed_at > STALE_SECONDS:
                    await self.catch_up(detector)
                yield detector
            except BaseException:
                self.detector = None
                raise

    async def refresh(self) -> Detector:
        """Take in what others have written."""
        try:
            async with self.held() as detector:
                await self.catch_up(detector)
        except Refused:
            async with self.held() as detector:
                pass
        return detector

    async def catch_up(self, detector: Detector) -> None:
        """Call it with the detector held."""
        more = True
        while more:
            self._followed_at = time.monotonic()
            encoded, self._mark, more = await self.store.read_log(self._mark)
            for entry in encoded:
                entries.apply(detector, entries.decode(entry))

    async def commit(
        self, detector: Detector, log: Sequence[Entry], undo: Undo | None = None, **changes: Any
    ) -> None:
        """Write what the held detector has already applied, with the other fields of a `Commit`.

        Where others wrote first, our activity is undone and replayed in its place in the log, so
        that all replicas end equal.
        """
        commit = Commit(self._mark, [entries.encode(entry) for entry in log], **changes)
        asked_at, mark = time.monotonic(), await self._write(commit)
        if mark is not None:
            self._mark, self._followed_at = mark, asked_at
            return
        if undo is not None:
            detector.undo(undo)
        await self.catch_up(detector)

    async def append(self, detector: Detector, log: Sequence[Entry], **changes: Any) -> None:
        """Write entries that the held detector has not applied, then apply them in their place."""
        await self._write(Commit(self._mark, [*map(entries.encode, log)], **changes))
        await self.catch_up(detector)

    async def heard(self) -> None:
        """Wait until no worker can score an event without what this replica has written."""
        await asyncio.sleep(max(self._written_at + STALE_SECONDS - time.monotonic(), 0))

    async def needs_snapshot(self) -> bool:
        summary = await self.store.summary()
        return summary is not None and summary.log_weight > max(
            SMALLEST_LOG_TO_FOLD, 2 * summary.snapshot.size
        )

    async def snapshot(self, learner: str) -> None:
        """Fold the log into a new snapshot. `trim_log` then frees it."""
        await self.refresh()
        # Scoring waits for the writing, which spares the process a second copy of the model.
        # The writing changes nothing here, so its failure is no reason to load again.
        async with self._lock:
            chunks = snapshots.lazy_chunks_of(self.detector or await self._load())
            staged, mark = await self.store.stage(chunks), self._mark
        await self.store.publish(staged, mark, learner)

    async def _write(self, commit: Commit) -> Mark | None:
        mark = await self.store.commit(commit)
        self._written_at = time.monotonic()
        return mark

    async def _load(self) -> Detector:
        for _ in range(LOAD_ATTEMPTS - 1):
            try:
                return await self._load_once()
            except Refused:
                continue  # a newer snapshot came while this one was being read
        return await self._load_once()

    async def _load_once(self) -> Detector:
        summary = await self.store.summary()
        if summary is None:
            raise NoModel(self.name)
        snapshot, self._mark = summary.snapshot, summary.snapshot_mark
        chunks = [await self.store.read_chunk(snapshot, n) for n in range(snapshot.chunks)]
        # Popping lets each chunk go as soon as it is written into the model.
        consumed = (chunks.pop(0) for _ in range(len(chunks)))
        detector = await asyncio.to_thread(snapshots.restore, self.name, self.settings, consumed)
        await self.catch_up(detector)
        self.detector, self.loads = detector, self.loads + 1
        return detector
