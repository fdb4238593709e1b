"""Puts records on one topic in bulk. Unlike a worker's outputs, none may be shortened."""

import asyncio
import zlib
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any, Final

from aiokafka import AIOKafkaProducer, errors

from pipeline.errors import Failure
from pipeline.intake.files.outgoing import Outgoing
from pipeline.limits import KIB
from pipeline.settings.service import Settings
from pipeline.stream.admin import Admin
from pipeline.stream.connection import kafka_failure, kafka_options
from pipeline.stream.publisher import CLOSE_SECONDS, SEND_SECONDS

_BATCH_BYTES: Final = 256 * KIB


def upload(settings: Settings, detector: str, topic: str, batches: Iterable[Outgoing]) -> int:
    """Returns how many records Kafka has acknowledged. A failure says so too."""
    with closing(Admin(settings.environment)) as admin:
        admin.create_missing(settings.own_topics(detector))
        layout = admin.layouts([topic]).get(topic)
    if layout is None:
        raise Failure(f"the topic {topic}, which the settings name, does not exist")
    return asyncio.run(_upload(settings, topic, layout.partitions, batches))


async def _upload(
    settings: Settings, topic: str, partitions: int, batches: Iterable[Outgoing]
) -> int:
    options = kafka_options(settings.environment)
    producer = AIOKafkaProducer(**options, enable_idempotence=True, max_batch_size=_BATCH_BYTES)
    count, unread = 0, enumerate(batches)
    try:
        try:
            await asyncio.wait_for(producer.start(), SEND_SECONDS)
            # In a thread, since reading may take long, and may itself ask Redis for the card key.
            while numbered := await asyncio.to_thread(next, unread, None):
                turn, outgoing = numbered
                async with asyncio.timeout(SEND_SECONDS):
                    await _send(producer, topic, partitions, turn, outgoing)
                count += len(outgoing.values)
        except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
            raise Failure(f"a record is too large for {topic}; raise max.message.bytes") from None
        except (errors.KafkaError, OSError) as error:
            raise kafka_failure(settings.environment, error) from None
    except Failure as failure:
        raise type(failure)(f"{failure} (after sending {count:,} records)") from None
    finally:
        with suppress(errors.KafkaError, TimeoutError):
            await asyncio.wait_for(producer.stop(), CLOSE_SECONDS)
    return count


async def _send(producer: Any, topic: str, partitions: int, turn: int, outgoing: Outgoing) -> None:
    """Records with no key stay together, and go to each partition in turn."""
    filling = [producer.create_batch() for _ in range(partitions)]
    receipts = []
    for key, value in zip(*outgoing, strict=True):
        at = (zlib.crc32(key) if key else turn) % partitions
        while not filling[at].append(key=key or None, value=value, timestamp=None):
            receipts.append(await producer.send_batch(filling[at], topic, partition=at))
            filling[at] = producer.create_batch()
    for at, batch in enumerate(filling):
        if batch.record_count():
            receipts.append(await producer.send_batch(batch, topic, partition=at))
    for result in await asyncio.gather(*receipts, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
