"""What a reviewer can do with one detector's queue: take a case, label it, undo, skip."""

from contextlib import aclosing
from typing import Final, NamedTuple

import msgspec

from pipeline.agents.station import Station
from pipeline.replica.journal import Journalled
from pipeline.review.leases import Leases
from pipeline.review.queue import Queue
from pipeline.review.sittings import Labelled, Sitting
from pipeline.web.labeller import Labeller
from pipeline.web.scorer import loaded
from scoring import ragged

SOURCE: Final = "review"
UPCOMING: Final = 8
TAKEN: Final = "That case has been labelled or taken by someone else, so nothing was changed."
GONE: Final = "That case is no longer stored, so nothing was changed."


class Spread(NamedTuple):
    """What lies before a reviewer."""

    queue: Queue
    event: Journalled | None
    upcoming: dict[int, Journalled]


class Desk:
    def __init__(self, station: Station, labeller: Labeller) -> None:
        self.station, self._labeller = station, labeller
        self._queue: Queue | None = None  # a worker that nobody reviews on keeps no index

    async def spread(self, reviewer: str, sitting: Sitting) -> Spread:
        """The reviewer keeps their case until they act on it, or takes the first that is free."""
        queue, leases = await self._opened(reviewer)
        event, upcoming = None, {}
        if sitting.current is not None and await self._take(queue, leases, sitting.current):
            event = await queue.event(sitting.current)
        passed = {*sitting.skipped, *([] if sitting.current is None else [sitting.current])}
        async with aclosing(queue.cases(passed)) as cases:
            async for case, candidate in cases:
                if event is None:
                    if await leases.take(case):
                        sitting.current, event = case, candidate
                elif await leases.is_free(case):
                    upcoming[case] = candidate
                if len(upcoming) == UPCOMING:
                    break
        if event is None:
            sitting.current = None
        return Spread(queue, event, upcoming)

    async def label(self, reviewer: str, sitting: Sitting, case: int, word: str) -> None:
        queue, leases = await self._opened(reviewer)
        if not await self._take(queue, leases, case):
            sitting.notice = TAKEN
        elif await self._send(queue, sitting, case, word):
            await leases.close(case)
            sitting.current, sitting.last = None, Labelled(case, word)

    async def undo(self, reviewer: str, sitting: Sitting, case: int) -> None:
        if sitting.last is None or sitting.last.case != case:
            sitting.notice = "Only your latest label can be undone."
            return
        queue, leases = await self._opened(reviewer)
        if not await leases.reopen(case):
            sitting.notice = TAKEN
        elif await self._send(queue, sitting, case, None):
            await self.turn_to(reviewer, sitting, case)
            sitting.last, sitting.notice = None, "The label was taken back."

    async def skip(self, reviewer: str, sitting: Sitting, case: int) -> None:
        sitting.skip(case)
        await self.turn_to(reviewer, sitting, None)

    async def turn_to(self, reviewer: str, sitting: Sitting, case: int | None) -> None:
        if sitting.current is not None and sitting.current != case:
            await Leases(self.station.replica.store, reviewer).release(sitting.current)
        sitting.current = case

    async def _opened(self, reviewer: str) -> tuple[Queue, Leases]:
        replica = self.station.replica
        loaded(self.station)
        if self._queue is None or self._queue.loads != replica.loads:
            self._queue = Queue(replica)
        queue = self._queue
        await queue.follow()
        return queue, Leases(replica.store, reviewer)

    async def _take(self, queue: Queue, leases: Leases, case: int) -> bool:
        """A case still held stays theirs though labelled: the ledger lags behind an undo."""
        if queue.is_labelled(case) and await leases.is_free(case):
            return False
        return await leases.take(case)

    async def _send(self, queue: Queue, sitting: Sitting, case: int, word: str | None) -> bool:
        event = await queue.event(case)
        if event is None:
            sitting.notice = GONE
            return False
        label = {"id": ragged.to_strings(event.ids)[0], "label": word, "source": SOURCE}
        await self._labeller.label([msgspec.json.encode(label)])
        return True
