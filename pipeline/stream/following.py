"""Reads the end of some topics, for a person. It joins no group and commits nothing."""

import time
from collections.abc import Collection, Generator
from contextlib import closing
from itertools import takewhile
from typing import Final

from kafka import KafkaConsumer, TopicPartition, errors

from pipeline.errors import Failure
from pipeline.settings.service import Environment
from pipeline.stream.admin import Admin
from pipeline.stream.batch import Incoming
from pipeline.stream.connection import kafka_failure, kafka_options

PATIENCE_SECONDS: Final = 30
CONTROL_RECORDS: Final = 8  # the markers of transactions take up offsets too


def follow(environment: Environment, topics: Collection[str], last: int) -> Generator[bytes]:
    """The last few values in order of time, then each new one as it comes."""
    with closing(_records(environment, topics, last)) as records:
        yield from (record.value or b"" for record in records if record)


def recent(environment: Environment, topics: Collection[str], last: int) -> list[Incoming]:
    with closing(_records(environment, topics, last)) as records:
        return [*filter(None, takewhile(bool, records))]


def _records(
    environment: Environment, topics: Collection[str], last: int
) -> Generator[Incoming | None]:
    """A None parts the old records from the new."""
    with closing(Admin(environment)) as admin:
        held = {TopicPartition(*place): offsets for place, offsets in admin.offsets(topics).items()}
    if not held:
        raise Failure(f"{', '.join(sorted(topics))}: no such topic yet. `deciban run` creates it")
    options = {"allow_auto_create_topics": False, "isolation_level": "read_committed"}
    try:
        with closing(KafkaConsumer(**kafka_options(environment), **options)) as consumer:
            consumer.assign(list(held))
            for place, offsets in held.items():
                consumer.seek(place, max(offsets.start, offsets.stop - 2 * last - CONTROL_RECORDS))
            old, new, deadline = [], [], time.monotonic() + PATIENCE_SECONDS
            while any(consumer.position(place) < offsets.stop for place, offsets in held.items()):
                if time.monotonic() > deadline:
                    raise errors.KafkaTimeoutError("a partition does not give its last records")
                for place, records in consumer.poll(1000).items():
                    deadline = time.monotonic() + PATIENCE_SECONDS
                    old += [record for record in records if record.offset < held[place].stop]
                    new += [record for record in records if record.offset >= held[place].stop]
            old.sort(key=lambda record: record.timestamp)
            yield from map(_incoming, old[max(len(old) - last, 0) :])
            yield None
            yield from map(_incoming, new)
            yield from map(_incoming, consumer)
    except errors.KafkaError as error:
        raise kafka_failure(environment, error) from None


def _incoming(record: object) -> Incoming:
    return Incoming(*(getattr(record, field) for field in Incoming._fields))
