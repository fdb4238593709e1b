"""Reads the end of some topics, for a person. It joins no group and commits nothing."""

from collections.abc import Collection, Generator
from contextlib import closing

from kafka import KafkaConsumer, TopicPartition, errors

from pipeline.errors import Failure
from pipeline.settings.service import Environment
from pipeline.stream.admin import Admin
from pipeline.stream.connection import kafka_failure, kafka_options


def follow(environment: Environment, topics: Collection[str], last: int) -> Generator[bytes]:
    """The last few values in order of time, then each new one as it comes."""
    with closing(Admin(environment)) as admin:
        held = {TopicPartition(*place): offsets for place, offsets in admin.offsets(topics).items()}
    if not held:
        raise Failure(f"{', '.join(sorted(topics))}: no such topic yet. `deciban run` creates it")
    try:
        options = kafka_options(environment)
        with closing(KafkaConsumer(**options, allow_auto_create_topics=False)) as consumer:
            consumer.assign(list(held))
            for place, offsets in held.items():
                consumer.seek(place, max(offsets.start, offsets.stop - last))
            old, new = [], []
            while any(consumer.position(place) < offsets.stop for place, offsets in held.items()):
                for place, records in consumer.poll(1000).items():
                    old += [record for record in records if record.offset < held[place].stop]
                    new += [record for record in records if record.offset >= held[place].stop]
            old.sort(key=lambda record: record.timestamp)
            yield from (record.value or b"" for record in [*old[max(len(old) - last, 0) :], *new])
            yield from (record.value or b"" for record in consumer)
    except errors.KafkaError as error:
        raise kafka_failure(environment, error) from None
