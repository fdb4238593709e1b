"""Has aiokafka hand out records in runs, and not one by one.

Wrapping each record costs aiokafka more than it costs deciban to score one. Its own code still
checks every batch and skips aborted transactions; it is merely shown each batch as one record.
This leans on aiokafka's internals, so its version is pinned.
"""

import codecs
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from typing import Any, Final, NamedTuple

from aiokafka.consumer import fetcher

RUN_RECORDS: Final = 2048  # a run ends with the Kafka batch that reaches either of these
RUN_BYTES: Final = 500_000
RUNS_A_BATCH: Final = 12
_value_of: Final = attrgetter("value")


class _Whole(NamedTuple):
    """All the records of one Kafka batch, at the offset of the last."""

    offset: int
    records: list[Any]


class _AsOneRecord:
    def __init__(self, batch: Any) -> None:
        self._batch = batch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __iter__(self) -> Iterator[_Whole]:
        unread, records = iter(self._batch), list[Any]()
        try:
            records.extend(unread)
        except UnicodeDecodeError:
            records.extend(_with_any_header_names(self._batch))
        if records:
            yield _Whole(records[-1].offset, records)


def _with_any_header_names(batch: Any) -> list[Any]:
    """aiokafka would stop for good at a header whose name is not UTF-8, and takes no option."""
    codecs.register_error("strict", codecs.replace_errors)
    try:
        return list(iter(batch.__next__, None))
    finally:
        codecs.register_error("strict", codecs.strict_errors)


class _Batches(NamedTuple):
    fetched: Any

    def has_next(self) -> bool:
        return bool(self.fetched.has_next())

    def next_batch(self) -> Any:
        batch = self.fetched.next_batch()
        return batch if batch.is_control_batch else _AsOneRecord(batch)


class _InRuns(fetcher.PartitionRecords):  # type: ignore[misc]
    def __init__(self, partition: Any, fetched: Any, *more: Any) -> None:
        super().__init__(partition, _Batches(fetched), *more)

    def _consumer_record(self, _partition: Any, whole: _Whole) -> list[Any]:
        if whole.records[0].offset >= self.next_fetch_offset:
            return whole.records
        return [record for record in whole.records if record.offset >= self.next_fetch_offset]

    def _unpack_records(self) -> Iterator[list[Any]]:
        run, size = list[Any](), 0
        for records in super()._unpack_records():
            run += records
            size += sum(map(len, filter(None, map(_value_of, records))))
            if len(run) >= RUN_RECORDS or size >= RUN_BYTES:
                yield run
                run, size = [], 0
        if run:
            yield run


class RunReader:
    """Like `getmany`, with a bound on the bytes as well as the records."""

    def __init__(self, consumer: Any) -> None:
        self._consumer, self._runs = consumer, 2

    async def read(self, timeout_ms: int) -> dict[Any, list[Any]]:
        fetched = await self._consumer.getmany(timeout_ms=timeout_ms, max_records=self._runs)
        if lengths := [len(run) for runs in fetched.values() for run in runs]:
            # A producer's large batches make long runs, and so the next batch takes fewer.
            fitting = round(RUNS_A_BATCH * RUN_RECORDS / max(lengths))
            self._runs = min(max(fitting, 1), RUNS_A_BATCH)
        return {partition: list(chain(*runs)) for partition, runs in fetched.items()}


fetcher.PartitionRecords = _InRuns
