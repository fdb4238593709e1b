"""The store in one process's memory, for the demo and for tests."""

import secrets
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from state.errors import Damaged, Refused
from state.store import (
    ENTRY_WEIGHT,
    LEARNER,
    PAGE_BYTES,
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


@dataclass
class _Pages:
    last: int = 0
    rows: dict[int, bytearray] = field(default_factory=dict)
    index: dict[int, bytearray] = field(default_factory=dict)
    opened: dict[int, float] = field(default_factory=dict)

    def add(self, piece: Piece) -> None:
        held = len(self.rows.get(self.last, b""))
        if held and held + len(piece.rows) > PAGE_BYTES:
            self.last += 1
        self.opened.setdefault(self.last, time.time())
        for pages, added, bound in (
            (self.rows, piece.rows, piece.shelf.row_bytes),
            (self.index, piece.entries, piece.shelf.index_bytes),
        ):
            pages.setdefault(self.last, bytearray()).extend(added)
            while len(pages) > 1 and sum(map(len, pages.values())) > bound:
                del pages[min(pages)]
        for page in self.rows.keys() - self.index.keys():
            del self.rows[page]


class MemoryStore:
    """Shelves keep to their sizes, but not to their times: the process is shorter-lived."""

    def __init__(self) -> None:
        self._summary: Summary | None = None
        self._chunks: dict[str, Sequence[bytes]] = {}
        self._trimmed = Mark(0, "")
        self._log: list[tuple[Mark, bytes]] = []
        self._taught = 0
        self._claims: dict[str, Claim] = {}
        self._incarnations: dict[str, str] = {}
        self._outbox: dict[str, bytes] = {}
        self._waiting: dict[str, bytes] = {}
        self._leases: dict[str, tuple[str, float]] = {}
        self._shelves: dict[str, _Pages] = {}

    async def summary(self) -> Summary | None:
        return self._summary

    async def read_chunk(self, snapshot: Snapshot, number: int) -> bytes:
        if snapshot.name not in self._chunks:
            raise Refused("a newer snapshot stands")
        return self._chunks[snapshot.name][number]

    async def read_log(self, after: Mark) -> Stretch:
        self._check(after)
        later = self._log[after.sequence - self._trimmed.sequence :]
        return Stretch([entry for _, entry in later], self._head(), more=False)

    async def commit(self, commit: Commit) -> Mark | None:
        summary = self._check(commit.seen)
        for move in commit.moves:
            if self._claims.get(move.partition) != move.claim:
                raise Refused(f"{move.partition} has another owner, or is at another position")
        if commit.learner:
            self._check_learner(commit.learner)
            if self._taught > commit.seen.sequence:
                raise Refused("another learner has written")

        alone = self._head() == commit.seen
        for entry in commit.entries:
            self._log.append((Mark(self._head().sequence + 1, secrets.token_hex(6)), entry))
        if commit.learner and commit.entries:
            self._taught = self._head().sequence
        weight = sum(len(entry) + ENTRY_WEIGHT for entry in commit.entries)
        self._summary = summary._replace(log_weight=summary.log_weight + weight)
        self._shelve(commit.pieces)
        for move in commit.moves:
            self._claims[move.partition] = move.claim._replace(position=move.position)
        await self.clear_outbox(commit.delivered)
        self._outbox.update(commit.outbox)
        for name, label in commit.waiting.items():
            if label is None:
                self._waiting.pop(name, None)
            else:
                self._waiting[name] = label
        return self._head() if alone else None

    async def stage(self, chunks: Iterable[bytes]) -> Snapshot:
        chunks = list(chunks)
        snapshot = Snapshot(secrets.token_hex(6), len(chunks), sum(map(len, chunks)))
        self._chunks[snapshot.name] = chunks
        return snapshot

    async def publish(self, snapshot: Snapshot, mark: Mark, learner: str) -> None:
        summary = self._check(mark)
        self._check_learner(learner)
        if mark.sequence < summary.snapshot_mark.sequence:
            raise Refused("a newer snapshot stands")
        self._adopt(snapshot, mark)

    async def trim_log(self) -> None:
        if self._summary:
            del self._log[: self._summary.snapshot_mark.sequence - self._trimmed.sequence]
            self._trimmed = self._summary.snapshot_mark

    async def create(self, snapshot: Snapshot) -> None:
        if self._summary is None:
            await self.replace(snapshot, (), ())

    async def replace(
        self, snapshot: Snapshot, emptied: Sequence[str], pieces: Sequence[Piece]
    ) -> None:
        self._trimmed, self._log = Mark(self._head().sequence + 1, secrets.token_hex(6)), []
        self._adopt(snapshot, self._trimmed)
        for name in emptied:
            self._shelves[name] = _Pages(last=self._pages(name).last + 1)
        self._shelve(pieces)

    async def claim(self, partition: str, incarnation: str = "") -> Claim:
        self._check(self._head())
        same_topic = self._incarnations.get(partition) == incarnation
        earlier = self._claims[partition] if same_topic else None
        self._incarnations[partition] = incarnation
        self._claims[partition] = Claim(secrets.token_hex(6), earlier.position if earlier else None)
        return self._claims[partition]

    async def positions(self) -> dict[str, int]:
        return {name: at for name, (_, at) in self._claims.items() if at is not None}

    async def outbox(self, prefix: str = "") -> dict[str, bytes]:
        return {name: parcel for name, parcel in self._outbox.items() if name.startswith(prefix)}

    async def clear_outbox(self, names: Sequence[str]) -> None:
        for name in names:
            self._outbox.pop(name, None)

    async def waiting(self) -> dict[str, bytes]:
        return dict(self._waiting)

    async def hold(self, lease: str, holder: str, seconds: float, *, seize: bool = False) -> bool:
        if self._holder(lease) not in (None, holder) and not seize:
            return False
        self._leases[lease] = (holder, time.monotonic() + seconds)
        return True

    async def renew(self, lease: str, holder: str, seconds: float) -> bool:
        return self._holder(lease) == holder and await self.hold(lease, holder, seconds)

    async def release(self, lease: str, holder: str) -> None:
        if self._holder(lease) == holder:
            del self._leases[lease]

    async def shelf_use(self, shelf: str) -> ShelfUse:
        pages = self._pages(shelf)
        return ShelfUse(
            range(min(pages.index, default=pages.last), pages.last + 1),
            sum(map(len, [*pages.rows.values(), *pages.index.values()])),
            pages.opened[min(pages.rows)] if pages.rows else None,
        )

    async def read_index(self, shelf: str, page: int, start: int = 0) -> bytes:
        return bytes(self._pages(shelf).index.get(page, b"")[start:])

    async def read_indexes(self, shelf: str, pages: range, start: int = 0) -> list[bytes]:
        return [await self.read_index(shelf, n, start if n == pages[0] else 0) for n in pages]

    async def read_rows(self, shelf: str, spans: Sequence[Span]) -> list[bytes]:
        pages = self._pages(shelf).rows
        return [bytes(pages.get(page, b"")[at : at + length]) for page, at, length in spans]

    async def erase_rows(self, shelf: str, spans: Sequence[Span]) -> None:
        pages = self._pages(shelf).rows
        for page, at, length in spans:
            if page in pages:
                pages[page][at : at + length] = bytes(length)

    async def close(self) -> None:
        """There is no connection to give back."""

    def _head(self) -> Mark:
        return self._log[-1][0] if self._log else self._trimmed

    def _check(self, mark: Mark) -> Summary:
        if self._summary is None:
            raise Damaged("there is no model")
        place = mark.sequence - self._trimmed.sequence - 1
        if mark != (self._log[place][0] if 0 <= place < len(self._log) else self._trimmed):
            raise Refused("the log no longer holds the last entry that this replica read")
        return self._summary

    def _check_learner(self, holder: str) -> None:
        if self._holder(LEARNER) != holder:
            raise Refused("the lease on learning has passed on")

    def _holder(self, lease: str) -> str | None:
        holder, until = self._leases.get(lease, (None, 0.0))
        return holder if until > time.monotonic() else None

    def _adopt(self, snapshot: Snapshot, mark: Mark) -> None:
        if self._summary:
            del self._chunks[self._summary.snapshot.name]
        self._summary = Summary(snapshot, mark, 0)

    def _pages(self, shelf: str) -> _Pages:
        return self._shelves.setdefault(shelf, _Pages())

    def _shelve(self, pieces: Sequence[Piece]) -> None:
        for piece in pieces:
            self._pages(piece.shelf.name).add(piece)
