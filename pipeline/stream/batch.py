"""Records on their way in, and messages on their way out."""

import time
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import Any, Final, NamedTuple

import msgspec

from pipeline.intake.batches import Rejection

ERROR_HEADERS: Final = "__connect.errors."
MANY_RECORDS: Final = 2048
MANY_BYTES: Final = 500_000


class Message(msgspec.Struct, frozen=True, array_like=True, gc=False):
    topic: str
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]] = ()


class Incoming(NamedTuple):
    """What is read of a Kafka record."""

    topic: str
    partition: int
    offset: int
    timestamp: int | None  # milliseconds
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]] = ()

    @property
    def place(self) -> str:
        return f"{self.topic}:{self.partition}:{self.offset}"


class Batch:
    """Whatever has arrived, from any number of partitions, each in its order."""

    def __init__(self, partitions: Mapping[tuple[str, int], Sequence[Any]]) -> None:
        self._places, self._records = list(partitions), list(chain(*partitions.values()))
        self._bounds = list(accumulate(map(len, partitions.values())))
        self.ends = {place: records[-1].offset + 1 for place, records in partitions.items()}
        self.values = [record.value for record in self._records]

    @classmethod
    def of(cls, records: Sequence[Incoming]) -> "Batch":
        """Records of one partition that did not come from Kafka."""
        return cls({records[0][:2]: records} if records else {})

    def __len__(self) -> int:
        return len(self._records)

    @property
    def is_large(self) -> bool:
        """A sign that there is a backlog."""
        return len(self) >= MANY_RECORDS or sum(map(len, filter(None, self.values))) >= MANY_BYTES

    def record(self, index: int) -> Incoming:
        place, one = self._places[bisect_right(self._bounds, index)], self._records[index]
        return Incoming(*place, one.offset, one.timestamp, one.key, one.value, one.headers)

    def default_id(self, index: int) -> str:
        topic, partition = self._places[bisect_right(self._bounds, index)]
        return f"{topic}:{partition}:{self._records[index].offset}"

    def default_time(self, index: int) -> float:
        milliseconds: int | None = self._records[index].timestamp
        return milliseconds / 1000 if milliseconds and milliseconds > 0 else time.time()


def dead_letter(topic: str, detector: str, record: Incoming, rejection: Rejection) -> Message:
    """The record as it came, with its origin and the cause in Kafka Connect's headers."""
    about = {
        "topic": record.topic,
        "partition": record.partition,
        "offset": record.offset,
        "connector.name": detector,
        "stage": "VALUE_CONVERTER",
        "exception.class.name": rejection.reason,
        "exception.message": rejection.message,
    }
    headers = [(ERROR_HEADERS + name, str(value).encode()) for name, value in about.items()]
    return Message(topic, record.key, record.value, [*record.headers, *headers])
