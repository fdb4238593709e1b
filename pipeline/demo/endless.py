"""Sends generated events to Kafka without end, and their labels a little later."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from typing import Final

import msgspec

from pipeline.demo import traffic
from pipeline.settings.service import Settings, Topics
from pipeline.stream.admin import Admin
from pipeline.stream.batch import Message
from pipeline.stream.publisher import Publisher

TICK_SECONDS: Final = 0.25
LABEL_DELAY_TICKS: Final = 12
SCENES: Final[dict[str, Callable[..., Iterator[traffic.Record]]]] = {
    "spam": traffic.messages,
    "fraud": traffic.transactions,
}


async def send_traffic(settings: Settings, per_second: int) -> None:
    names = [name for name in SCENES if name in settings.detectors]
    with closing(Admin(settings.environment)) as admin:
        for name in names:
            admin.create_missing(settings.own_topics(name))
    streams = {
        name: SCENES[name](None, seed=secrets.randbits(32), start=time.time()) for name in names
    }
    publisher, delayed = Publisher(settings.environment), deque[list[Message]]()
    try:
        while True:
            events, labels = [], []
            for name, stream in streams.items():
                for event in islice(stream, max(round(per_second * TICK_SECONDS), 1)):
                    unlabelled, label = _messages(event, settings.topics(name))
                    events.append(unlabelled)
                    labels.append(label)
            delayed.append(labels)
            due = delayed.popleft() if len(delayed) > LABEL_DELAY_TICKS else []
            await publisher.publish(events + due)
            await asyncio.sleep(TICK_SECONDS)
    finally:
        await publisher.close()


def _messages(event: traffic.Record, topics: Topics) -> tuple[Message, Message]:
    """The event without its label, and the label."""
    label = {"id": event["id"], "label": event.pop("label"), "source": "demo"}
    del event["ts"]  # so that each takes the time at which it is sent
    return (
        Message(topics.events[0], event["user"].encode(), msgspec.json.encode(event)),
        Message(topics.labels, None, msgspec.json.encode(label)),
    )
