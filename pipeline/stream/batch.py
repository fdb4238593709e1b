"""Records on their way in, and messages on their way out."""

import time
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, Final, NamedTuple

import msgspec

from pipeline.intake.batches import Rejection

ERROR_HEADERS: Final = "__connect.errors."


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
    timestamp: int  # milliseconds; negative where there is none
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]] = ()

    @property
    def place(self) -> str:
        return f"{self.topic}:{self.partition}:{self.offset}"

    @property
    def time(self) -> float:
        return self.timestamp / 1000 if self.timestamp > 0 else time.time()


class Batch:
    """Whatever has arrived, from any number of partitions, each in its order."""

    def __init__(self, partitions: Mapping[tuple[str, int], Sequence[Any]]) -> None:
        self._partitions = list(partitions.items())
        self._starts = [0, *accumulate(map(len, partitions.values()))]
        self.values = [record.value for records in partitions.values() for record in records]

    @classmethod
    def of(cls, records: Sequence[Incoming]) -> "Batch":
        """Records of one partition that did not come from Kafka."""
        return cls({records[0][:2]: records} if records else {})

    def __len__(self) -> int:
        return self._starts[-1]

    def record(self, index: int) -> Incoming:
        part = bisect_right(self._starts, index) - 1
        place, records = self._partitions[part]
        one = records[index - self._starts[part]]
        return Incoming(*place, one.offset, one.timestamp, one.key, one.value, one.headers)

    def default_id(self, index: int) -> str:
        return self.record(index).place

    def default_time(self, index: int) -> float:
        return self.record(index).time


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
