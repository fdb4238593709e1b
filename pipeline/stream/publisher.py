"""Sends messages to Kafka and waits until the broker has them all."""

import asyncio
import zlib
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any, Final

from aiokafka import AIOKafkaProducer, errors

from pipeline.errors import BadInput, Failure
from pipeline.settings.service import Environment
from pipeline.stream.batch import Message
from pipeline.stream.connection import hang_up, kafka_failure, kafka_options
from pipeline.stream.shortening import LARGEST_BATCH, shortened, size_of

SEND_SECONDS: Final = 20.0  # for one batch to each partition
CLOSE_SECONDS: Final = 2.0
SMALLEST_BATCH: Final = 256
TOO_LARGE: Final = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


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
            for topic, of_topic in by_topic.items():
                await self._send(topic, of_topic)
        except (errors.KafkaError, OSError, TimeoutError) as error:
            await self.close()
            raise kafka_failure(self._environment, error, f"writing to {topic}") from None

    async def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer is not None:
            await hang_up(producer, producer.client, CLOSE_SECONDS)

    async def _send(self, topic: str, messages: Sequence[Message]) -> None:
        # An idempotent producer can hang for good after an outage, so every wait is bounded.
        async with asyncio.timeout(SEND_SECONDS):
            partitions = len(await (await self._connected()).partitions_for(topic))
        queues: dict[int, deque[Message]] = defaultdict(deque)
        for message in messages:
            queues[zlib.crc32(message.key or b"") % partitions].append(message)
        while any(queues.values()):
            async with asyncio.timeout(SEND_SECONDS):
                await self._send_round(topic, {n: queue for n, queue in queues.items() if queue})

    async def _send_round(self, topic: str, queues: dict[int, deque[Message]]) -> None:
        """One batch to each partition. One that is too large stays first in its queue."""
        producer, limit = await self._connected(), self._limits[topic]
        await producer.partitions_for(topic)
        loads = {number: _take(queue, limit) for number, queue in queues.items()}
        cut = limit if self._shorten else None
        batches = {number: _batch(producer, load, cut) for number, load in loads.items()}
        sent = [await producer.send_batch(one, topic, partition=n) for n, one in batches.items()]
        answers = await asyncio.gather(*sent, return_exceptions=True)
        for number, answer in zip(batches, answers, strict=True):
            if isinstance(answer, TOO_LARGE):
                queues[number].extendleft(reversed(loads[number]))
                await self.close()  # the refusal has left a gap in its sequence numbers
                if len(loads[number]) == 1 and not self._shorten:
                    raise TooLarge(f"it is larger than the max.message.bytes of {topic}")
                if limit == SMALLEST_BATCH:
                    raise Failure(f"{topic} refuses even {limit} bytes; raise max.message.bytes")
                smaller = min(batches[number].size() * 3 // 4, self._limits[topic])
                self._limits[topic] = max(smaller, SMALLEST_BATCH)
            elif isinstance(answer, BaseException):
                raise answer

    async def _connected(self) -> Any:
        if self._producer is None:
            self._producer = AIOKafkaProducer(
                **self._options,
                enable_idempotence=True,
                max_batch_size=LARGEST_BATCH,
                request_timeout_ms=10_000,
                metadata_max_age_ms=30_000,
            )
            await self._producer.start()
        return self._producer


def _take(queue: deque[Message], room: int) -> list[Message]:
    """The first message, and as many more as fit."""
    load = [queue.popleft()]
    room -= size_of(load[0])
    while queue and (room := room - size_of(queue[0])) >= 0:
        load.append(queue.popleft())
    return load


def _batch(producer: Any, load: list[Message], limit: int | None) -> Any:
    batch = producer.create_batch()
    for message in load if limit is None else (shortened(load[0], limit), *load[1:]):
        headers = list(message.headers)
        batch.append(key=message.key, value=message.value, timestamp=None, headers=headers)
    return batch
