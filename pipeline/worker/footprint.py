"""The most memory that a detector can take in Redis, from its settings."""

from contextlib import suppress
from typing import Final, NamedTuple

from pipeline import limits
from pipeline.detector.detector import Detector
from pipeline.replica.patches import arrays_of
from pipeline.replica.replica import SMALLEST_LOG_TO_FOLD
from pipeline.replica.shelves import shelves_of
from pipeline.settings.detector import DetectorSettings
from pipeline.settings.service import Settings
from pipeline.stream.courier import BACKLOG_BYTES
from state.errors import StoreError
from state.redis_store import RedisStore

ALLOCATOR: Final = 1.3  # what Redis takes for each byte, with its size classes
ROW_NUMBER_BYTES: Final = 4
LOG_DURING_A_FOLD: Final = 128_000_000  # about a million events, written while a snapshot is
WAITER_BYTES: Final = 300  # besides the label's own record


class Footprint(NamedTuple):
    shelves: int
    snapshots: int  # the one that stands, and the one being written
    log: int
    waiting_labels: int
    outbox: int


def footprint(settings: DetectorSettings, workers: int = 1) -> Footprint:
    arrays = arrays_of(Detector("", settings, 0).model).values()
    snapshot = sum(array.nbytes + ROW_NUMBER_BYTES * len(array) for array in arrays)
    contents = Footprint(
        shelves=sum(shelf.row_bytes + shelf.index_bytes for shelf in shelves_of(settings)),
        snapshots=2 * snapshot,
        log=max(SMALLEST_LOG_TO_FOLD, 2 * snapshot) + LOG_DURING_A_FOLD,
        waiting_labels=limits.WAITING_BYTES + limits.WAITING_LABELS * WAITER_BYTES,
        outbox=workers * 2 * BACKLOG_BYTES,  # the backlog, and the batch that fills it
    )
    return Footprint(*(int(part * ALLOCATOR) for part in contents))


async def redis_risks(settings: Settings, store: RedisStore) -> list[str]:
    """How this Redis could lose a model or run out of room, each with its remedy."""
    risks = await store.risks()
    with suppress(StoreError):  # as where INFO is forbidden
        _, limit = await store.memory()
        bound = sum(sum(footprint(one)) for one in settings.detectors.values())
        if limit and limit < bound:
            risks.append(
                f"Redis may use {limit / 1e9:.1f} GB, and these settings can come to need "
                f"{bound / 1e9:.1f} GB. Raise its maxmemory, or lower journal_megabytes."
            )
    return risks
