"""What a detector keeps at rest, and the protocol that Redis and memory both follow.

A model is a snapshot and the log written since. Events and labels sit on shelves: bounded runs of
pages, each with rows and an index of them. All contents are opaque bytes here.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Final, NamedTuple, Protocol

import msgspec

FORMAT: Final = 1
LEARNER: Final = "learner"  # the lease whose holder alone may change what was learnt
PAGE_BYTES: Final = (
    520_000  # the most that a page takes: just under one of Redis's allocation sizes
)
# Replaying an entry costs about as much as this many bytes, however short the entry is.
ENTRY_WEIGHT: Final = 8192

Blob = bytes | memoryview


class Mark(NamedTuple):
    """A place in the log. The stamp tells it from one that a restarted Redis has rewritten."""

    sequence: int
    stamp: str


class Stretch(NamedTuple):
    entries: list[bytes]
    end: Mark
    more: bool  # whether the log goes on


class Snapshot(NamedTuple):
    name: str
    chunks: int
    size: int


class Summary(NamedTuple):
    snapshot: Snapshot
    snapshot_mark: Mark
    log_weight: int  # of the entries since the snapshot


class Claim(NamedTuple):
    """The right to move a partition's position, until someone else claims it."""

    epoch: str
    position: int | None


class Move(NamedTuple):
    partition: str
    claim: Claim
    position: int


class Shelf(NamedTuple):
    """The oldest pages leave when a bound is passed. Rows never outlast their index."""

    name: str
    row_bytes: int
    index_bytes: int
    seconds: int = 0  # 0 keeps pages for as long as they fit


class Piece(NamedTuple):
    """Rows and their index, which go on one page together."""

    shelf: Shelf
    entries: bytes
    rows: Blob


class Span(NamedTuple):
    page: int
    start: int
    length: int


class ShelfUse(NamedTuple):
    pages: range  # whose index is still kept
    size: int
    oldest: float | None  # when the oldest page with rows was opened, in epoch seconds


class Commit(msgspec.Struct, frozen=True):
    """Everything that one batch changes. All of it happens, or none."""

    seen: Mark
    entries: Sequence[bytes] = ()
    pieces: Sequence[Piece] = ()
    moves: Sequence[Move] = ()
    outbox: Mapping[str, bytes] = {}
    delivered: Sequence[str] = ()  # outbox names to clear
    waiting: Mapping[str, bytes | None] = {}  # None ends a label's wait
    learner: str = ""  # set when the commit changes what was learnt


class Store(Protocol):
    async def summary(self) -> Summary | None:
        """None where there is no model yet."""

    async def read_chunk(self, snapshot: Snapshot, number: int) -> bytes:
        """Refused if a newer snapshot has replaced this one."""

    async def read_log(self, after: Mark) -> Stretch:
        """The next entries, a few megabytes at most."""

    async def commit(self, commit: Commit) -> Mark | None:
        """The new end of the log, or None if others have written since `commit.seen`."""

    async def stage(self, chunks: Iterable[bytes]) -> Snapshot:
        """Write a snapshot that nobody reads yet. It expires unless published or installed."""

    async def publish(self, snapshot: Snapshot, mark: Mark, learner: str) -> None:
        """Make a staged snapshot, taken at `mark`, the one that replicas load."""

    async def trim_log(self) -> None:
        """Drop the entries that the snapshot covers."""

    async def create(self, snapshot: Snapshot) -> None:
        """Start from a staged snapshot, unless someone else has started already."""

    async def replace(
        self, snapshot: Snapshot, emptied: Sequence[str], pieces: Sequence[Piece]
    ) -> None:
        """Start again from a staged snapshot, with the named shelves emptied and pieces added."""

    async def claim(self, partition: str, incarnation: str = "") -> Claim:
        """A topic that was deleted and made again is a new incarnation, and has no position."""

    async def positions(self) -> dict[str, int]: ...

    async def outbox(self, prefix: str = "") -> dict[str, bytes]: ...

    async def clear_outbox(self, names: Sequence[str]) -> None: ...

    async def waiting(self) -> dict[str, bytes]: ...

    async def hold(self, lease: str, holder: str, seconds: float, *, seize: bool = False) -> bool:
        """Take a lease. False if it is another's, unless it is seized."""

    async def renew(self, lease: str, holder: str, seconds: float) -> bool:
        """False once the lease has lapsed, even if it is free."""

    async def release(self, lease: str, holder: str) -> None: ...

    async def shelf_use(self, shelf: str) -> ShelfUse: ...

    async def read_index(self, shelf: str, page: int, start: int = 0) -> bytes:
        """A page's index from byte `start` on; empty once the page has left."""

    async def read_indexes(self, shelf: str, pages: range, start: int = 0) -> list[bytes]:
        """The same for several pages in one trip. `start` applies to the first."""

    async def read_rows(self, shelf: str, spans: Sequence[Span]) -> list[bytes]:
        """Empty for a span whose page has left."""

    async def erase_rows(self, shelf: str, spans: Sequence[Span]) -> None:
        """Overwrite rows with zeros."""

    async def close(self) -> None: ...
