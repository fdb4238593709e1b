"""A model as one file: its snapshot, and the ledger of the labels that it has learnt.

The file is a signature, a format number, and a gzip stream of frames, each after its length.
Nothing in it is ever executed.
"""

import secrets
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Final, NamedTuple

import msgspec
import numpy as np
from isal import igzip, isal_zlib

from pipeline.detector.detector import Detector
from pipeline.errors import BadInput
from pipeline.learning import ledger
from pipeline.limits import MIB
from pipeline.replica import entries, patches, snapshots
from pipeline.replica.replica import NoModel, Replica
from pipeline.replica.shelves import ENTRY, shelves_of
from pipeline.settings.service import Settings
from scoring.ragged import Array
from state.errors import Damaged
from state.store import FORMAT, Piece, Shelf, Span, Store

SIGNATURE: Final = b"deciban model\n"
LARGEST_FRAME: Final = 128 * MIB
_UNREADABLE: Final[tuple[Any, ...]] = (
    OSError,
    EOFError,
    ValueError,
    StopIteration,
    struct.error,
    isal_zlib.error,
    Damaged,
)
_NUMBER: Final = struct.Struct("<I")


class Contents(msgspec.Struct, frozen=True):
    """The first frame. The snapshot's chunks follow, then each ledger page's index and rows."""

    detector: str
    chunks: int
    ledger_pages: int


class Backup(NamedTuple):
    name: str
    detector: Detector
    ledger: list[Piece]


async def write_backup(replica: Replica, file: IO[bytes]) -> None:
    """Call it as the learner, so that the ledger and the model agree."""
    chunks = snapshots.chunks_of(await replica.refresh())
    store, shelf = replica.store, replica.shelves.ledger
    pages = (await store.shelf_use(shelf.name)).pages
    file.write(SIGNATURE + _NUMBER.pack(FORMAT))
    with igzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as frames:

        def write(*contents: bytes) -> None:
            for content in contents:
                frames.write(_NUMBER.pack(len(content)) + content)

        write(msgspec.json.encode(Contents(replica.name, len(chunks), len(pages))), *chunks)
        for page in pages:
            write(*await _read_page(store, shelf, page))


def read_backup(path: Path, settings: Settings, name: str | None = None) -> Backup:
    """Checks all of the file. With no name, it is for the detector that it came from."""
    try:
        with path.open("rb") as file:
            _check_format(file)
            frames = _frames(igzip.GzipFile(fileobj=file))
            contents = msgspec.json.decode(next(frames), type=Contents)
            name = name or contents.detector
            given = settings.detector(name)
            chunks = (frame for _, frame in zip(range(contents.chunks), frames, strict=False))
            detector = snapshots.restore(name, given, chunks)
            pages = [*_checked_pages(shelves_of(given).ledger, frames)]
            if len(pages) != contents.ledger_pages:
                raise ValueError("its ledger is cut short")
            for array_name, array in patches.arrays_of(detector.model).items():
                if not _is_finite(array):
                    raise ValueError(f"{array_name} holds a number that is not finite")
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", None) or str(error) or "it is cut short"
        raise BadInput(f"cannot read {path} as a model: {cause}") from None
    return Backup(name, detector, [page for page in pages if page.entries])


async def install(replica: Replica, detector: Detector | None, ledger_pages: list[Piece]) -> None:
    """Put another model, or an empty one, in place of the stored one, at once for every worker."""
    try:
        current = await replica.refresh()
    except (Damaged, BadInput, NoModel):
        current = None
    if detector is None:
        key = int(current.model.key) if current else secrets.randbits(64)
        detector = Detector(replica.name, replica.settings, key)
    emptied = [replica.shelves.ledger, replica.shelves.imports]
    if current is None or current.model.key != detector.model.key:
        emptied = list(replica.shelves)  # their hashes were made with another key
    else:
        # Going back in time must not lift a block, or bring back anyone forgotten since.
        detector.notes.replace_lists(current.notes)
        detector.notes.forgotten.update({**current.notes.forgotten.moments})
        for user in current.notes.forgotten.moments:
            entries.apply(detector, entries.Forgetting(user))
    staged = await replica.store.stage(snapshots.chunks_of(detector))
    await replica.store.replace(staged, [shelf.name for shelf in emptied], ledger_pages)


async def _read_page(store: Store, shelf: Shelf, page: int) -> tuple[bytes, bytes]:
    index = np.frombuffer(await store.read_index(shelf.name, page), ENTRY).copy()
    (rows,) = await store.read_rows(shelf.name, [Span(page, 0, int(index["length"].sum()))])
    if not rows:
        index["length"], rows = ledger.BLANK_ROW_BYTES, bytes(ledger.BLANK_ROW_BYTES * len(index))
    return index.tobytes(), rows


def _check_format(file: IO[bytes]) -> None:
    if file.read(len(SIGNATURE)) != SIGNATURE:
        raise ValueError("`deciban model export` did not write it")
    (version,) = _NUMBER.unpack(file.read(_NUMBER.size))
    if version != FORMAT:
        raise ValueError(f"it has format {version}, and this release reads format {FORMAT}")


def _frames(stream: IO[bytes]) -> Iterator[bytes]:
    while header := stream.read(_NUMBER.size):
        (length,) = _NUMBER.unpack(header)
        if length > LARGEST_FRAME:
            raise ValueError(f"a part of it is over {LARGEST_FRAME:,} bytes")
        yield stream.read(length)


def _checked_pages(shelf: Shelf, frames: Iterator[bytes]) -> Iterator[Piece]:
    size = 0
    for index, rows in zip(frames, frames, strict=True):
        size += len(index) + len(rows)
        if size > 2 * (shelf.row_bytes + shelf.index_bytes):
            raise ValueError("its ledger is larger than ledger_megabytes allows")
        if np.frombuffer(index, ENTRY)["length"].sum() != len(rows):
            raise ValueError("a page of its ledger does not match its index")
        yield Piece(shelf, index, rows)


def _is_finite(array: Array) -> bool:
    if array.dtype.names:
        return all(_is_finite(array[field]) for field in array.dtype.names)
    return array.dtype.kind != "f" or bool(np.isfinite(array).all())
