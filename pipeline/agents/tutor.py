"""What the learning agent does with one batch of labels."""

import asyncio
import math
import time
from collections.abc import Sequence
from typing import Final

import numpy as np

from pipeline import durations
from pipeline.agents.station import Station, storable
from pipeline.detector.detector import Detector
from pipeline.errors import Interrupted
from pipeline.intake.batches import Events, Rejection
from pipeline.intake.labels import decode_labels
from pipeline.learning.learner import Draft, Learner, Told
from pipeline.learning.maturing import mature, ripe_cases
from pipeline.learning.waiting import WaitingRoom
from pipeline.metrics import UNMATCHED
from pipeline.stream.batch import Batch, Incoming
from pipeline.stream.courier import parcel_of
from scoring import ragged
from scoring.hashing import hash_strings
from scoring.lessons import REPORTED, SENT
from state.store import Move

IDLE_SECONDS: Final = 1.0
MATURING_SECONDS: Final = 5.0
PATIENCE_SECONDS: Final = 5.0  # with a full waiting room that nobody leaves

_NO_EVENT: Final = "no event with this id came in time, or it is older than the journal"
_GONE: Final = "the event with this id has left the journal; send the label with its 'event'"

Arrival = tuple[Told, Incoming | int]  # with its record, or that record's place in the batch
Refusal = tuple[Incoming, Rejection]


class Tutor:
    """Valid for one load of the replica, and one tenure of the lease."""

    def __init__(self, station: Station, learner: Learner, waiting: WaitingRoom) -> None:
        self._station, self._learner, self.waiting = station, learner, waiting
        self._loads = station.replica.loads
        self._wait = durations.seconds(station.settings.label_wait)
        self._followed_at = self._matured_at = -math.inf
        self._called_at = time.monotonic()

    @classmethod
    async def start(cls, station: Station, holder: str) -> "Tutor":
        await station.replica.refresh()
        waiting = WaitingRoom(await station.replica.store.waiting())
        return cls(station, Learner(station.replica, holder), waiting)

    async def take(self, batch: Batch, moves: Sequence[Move]) -> None:
        """Call it with an empty batch too, so that waiting labels are seen to."""
        # While the scorers are catching up, labels are better off waiting in Kafka.
        while self.waiting.is_full and time.monotonic() - self._called_at < PATIENCE_SECONDS:
            await self._turn(Batch.of([]), ())
            await asyncio.sleep(0.05)
        if moves or self.waiting or time.monotonic() - self._followed_at > IDLE_SECONDS:
            await self._turn(batch, moves)
        if time.monotonic() - self._matured_at > MATURING_SECONDS:
            await self._mature()

    async def _turn(self, batch: Batch, moves: Sequence[Move]) -> None:
        station, learner = self._station, self._learner
        await learner.follow()
        self._followed_at = time.monotonic()
        arrivals: list[Arrival] = [
            (one.told, one.record) for one in self.waiting.call(learner.archive.has)
        ]
        if arrivals or not self.waiting.is_full:
            self._called_at = time.monotonic()
        overdue = self.waiting.overdue(make_room=len(batch) if self.waiting.is_full else 0)
        refused = [(one.record, Rejection(0, UNMATCHED, _NO_EVENT)) for one in overdue]
        self._check_load()
        if not (moves or arrivals or refused):
            return

        async with station.replica.held() as detector:
            self._check_load()
            draft = Draft(detector)
            carried = self._read(detector, batch, arrivals, refused)
            unknown = await learner.teach(draft, [told for told, _ in arrivals], carried)
            self._seat(detector, batch, [arrivals[place] for place in unknown], refused)
            parcel = parcel_of(moves[0].partition if moves else "", station.letters(refused))
            waiting = self.waiting.take_changes()
            await learner.commit(draft, moves=moves, waiting=waiting, outbox=parcel.outbox)
        station.courier.post(parcel)
        station.count_letters(refused)
        self._count(draft)

    def _check_load(self) -> None:
        if self._station.replica.loads != self._loads:
            raise Interrupted("the model was loaded again")

    def _read(
        self, detector: Detector, batch: Batch, arrivals: list[Arrival], refused: list[Refusal]
    ) -> Events:
        """Add the batch's records to the arrivals or the refused, and return the carried events."""
        labels, carried, rejections = decode_labels(batch.values, detector.decoder, batch)
        refused += [(storable(detector, batch, one.index), one) for one in rejections]
        if len(carried) and self.waiting:
            # An event that comes with a label also ends the wait of earlier labels for it.
            brought = hash_strings(detector.model.key, carried.ids)
            called = self.waiting.call(lambda ids: np.isin(ids, brought))
            arrivals += [(one.told, one.record) for one in called]
        accepted = np.delete(np.arange(len(batch)), [one.index for one in rejections]).tolist()
        for label, index in zip(labels, accepted, strict=True):
            channel = REPORTED if label.source.lower() == "report" else SENT
            arrivals.append((Told(label, channel, batch.default_time(index)), index))
        return carried

    def _seat(
        self, detector: Detector, batch: Batch, unknown: list[Arrival], refused: list[Refusal]
    ) -> None:
        """A label whose event may yet come waits for it. One whose event has gone is refused."""
        ids = hash_strings(
            detector.model.key, ragged.from_strings([told.label.id for told, _ in unknown])
        )
        gone = self._learner.archive.has(ids) | (self._learner.ledger.find(ids) >= 0)
        for (told, origin), hashed, is_gone in zip(unknown, ids.tolist(), gone, strict=True):
            if told.label.carried >= 0:
                continue  # it retracts nothing, or its user has been forgotten
            record = storable(detector, batch, origin) if isinstance(origin, int) else origin
            if is_gone:
                refused.append((record, Rejection(0, UNMATCHED, _GONE)))
            else:
                self.waiting.admit(told, hashed, record, self._wait)

    async def _mature(self) -> None:
        self._matured_at, silence = time.monotonic(), self._station.settings.assume_legit_after
        if silence is None:
            return
        await self._learner.follow()
        if (cases := await ripe_cases(self._learner, durations.seconds(silence))) is None:
            return
        async with self._station.replica.held() as detector:
            self._check_load()
            draft = Draft(detector)
            await mature(self._learner, draft, cases)
            await self._learner.commit(draft)
        self._count(draft)

    def _count(self, draft: Draft) -> None:
        for outcome, count in draft.outcomes.items():
            self._station.meters.labels[outcome].inc(count)
