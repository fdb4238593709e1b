"""Sends messages to Kafka and waits until the broker has them all."""

import asyncio
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Final

import msgspec
from aiokafka import AIOKafkaProducer, errors

from pipeline.errors import BadInput, Failure
from pipeline.settings.service import Environment
from pipeline.stream.batch import ERROR_HEADERS, Message
from pipeline.stream.connection import kafka_failure, kafka_options

SEND_SECONDS: Final = 20.0
CLOSE_SECONDS: Final = 2.0
LARGEST_BATCH: Final = 1_000_000  # just under a broker's default limit
SMALLEST_BATCH: Final = 900
FRAMING_BYTES: Final = 160  # of a batch, a record and its headers
_TOO_LARGE: Final = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


class TooLarge(BadInput):
    """The broker has refused a message that may not be shortened."""


class Publisher:
    def __init__(self, environment: Environment, *, shorten: bool = True) -> None:
        self._shorten = shorten
        self._environment, self._options = environment, kafka_options(environment)
        self._producer: Any = None
        # Reading a topic's limit takes a right that few grant, so refusals teach it.
        self._limits: dict[str, int] = defaultdict(lambda: LARGEST_BATCH)

    async def publish(self, messages: Sequence[Message]) -> None:
        """After a `Failure` some of the messages may have arrived."""
        by_topic = defaultdict(list)
        for message in messages:
            by_topic[message.topic].append(message)
        try:
            # An idempotent producer can hang for good after an outage.
            async with asyncio.timeout(SEND_SECONDS):
                for topic, of_topic in by_topic.items():
                    while not await self._send(topic, of_topic):
                        await self.close()
        except (errors.KafkaError, OSError, TimeoutError) as error:
            await self.close()
            raise kafka_failure(self._environment, error) from None

    async def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer is not None:
            with suppress(errors.KafkaError, TimeoutError):
                await asyncio.wait_for(producer.stop(), CLOSE_SECONDS)

    async def _send(self, topic: str, messages: Sequence[Message]) -> bool:
        """False if the broker found a batch too large. The next try makes smaller ones."""
        if self._producer is None:
            self._producer = AIOKafkaProducer(
                **self._options,
                enable_idempotence=True,
                max_batch_size=LARGEST_BATCH,
                request_timeout_ms=10_000,
                metadata_max_age_ms=30_000,
            )
            await self._producer.start()
        partitions, limit = len(await self._producer.partitions_for(topic)), self._limits[topic]
        by_partition = defaultdict(list)
        for message in messages:
            by_partition[zlib.crc32(message.key or b"") % partitions].append(message)
        sent, counts, largest = [], [], 0
        for partition, of_partition in by_partition.items():
            for batch in self._batches(of_partition, limit):
                largest = max(largest, batch.size())
                counts.append(batch.record_count())
                sent.append(await self._producer.send_batch(batch, topic, partition=partition))
        results = await asyncio.gather(*sent, return_exceptions=True)
        failures = [one for one in results if isinstance(one, BaseException)]
        refused = [n for n, one in zip(counts, results, strict=True) if isinstance(one, _TOO_LARGE)]
        if refused:
            if 1 in refused and not self._shorten:
                await self.close()
                raise TooLarge(f"it is larger than the max.message.bytes of {topic}")
            if limit == SMALLEST_BATCH:
                raise Failure(f"{topic} refuses even {limit} bytes; raise its max.message.bytes")
            self._limits[topic] = max(min(limit, largest) // 2, SMALLEST_BATCH)
            return False
        if failures:
            raise failures[0]
        return True

    def _batches(self, messages: Sequence[Message], limit: int) -> list[Any]:
        batches, room = [], 0
        for message in messages:
            size = _size(message)
            if size > limit and self._shorten:
                message, size = shortened(message, limit), limit
            if size > room:
                batches.append(self._producer.create_batch())
                room = limit
            room -= size
            headers = list(message.headers)
            batches[-1].append(
                key=message.key, value=message.value, timestamp=None, headers=headers
            )
        return batches


def _size(message: Message) -> int:
    size = FRAMING_BYTES + len(message.key or b"") + len(message.value or b"")
    for name, value in message.headers:
        size += len(name.encode()) + len(value or b"") + 10
    return size


def shortened(message: Message, limit: int) -> Message:
    """A dead letter loses its tail, and a score record its copied fields, then its reasons."""
    value = message.value or b""
    headers = [
        (name, (text or b"")[:200])
        for name, text in message.headers
        if name.startswith(ERROR_HEADERS)
    ][-7:]
    marked = [*headers, ("deciban.shortened-from", str(len(value)).encode())]
    bare = Message(message.topic, message.key and message.key[:100], None, marked)
    room = max(limit - _size(bare), 0)
    if headers:
        return msgspec.structs.replace(bare, value=value[:room])
    record = msgspec.json.decode(value)
    for part in ("fields", "kinds", "reasons", "user"):
        if len(value) > room:
            record.pop(part, None)
            value = msgspec.json.encode(record)
    return msgspec.structs.replace(bare, value=value)
