"""Questions to the cluster about topics and groups. The calls block."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Final, NamedTuple

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import OffsetSpec

from pipeline.errors import Failure
from pipeline.settings.service import Environment
from pipeline.stream.connection import kafka_failure, kafka_options

CONNECT_MS: Final = 5000
ANSWER_MS: Final = 15_000  # a busy broker is slow to make a topic
TOPIC_ID: Final = "topic id "  # starts the metadata of a checkpoint


class Layout(NamedTuple):
    id: str  # changes when the topic is deleted and made again
    partitions: int


class Checkpoint(NamedTuple):
    offset: int
    topic_id: str  # empty unless a worker wrote it


class Admin:
    def __init__(self, environment: Environment, connect_ms: int = CONNECT_MS) -> None:
        self._environment = environment
        self._options = kafka_options(environment) | {"bootstrap_timeout_ms": connect_ms}
        self._client: Any = None

    def layouts(self, topics: Iterable[str]) -> dict[str, Layout]:
        """Of those topics that exist."""
        with self._connected() as client:
            described = client.describe_topics(list(topics))
        for topic in described:
            if topic["error_code"] == errors.TopicAuthorizationFailedError.errno:
                raise Failure(f"Kafka does not let this user see the topic {topic['name']}")
        return {
            topic["name"]: Layout(str(topic.get("topic_id")), len(topic["partitions"]))
            for topic in described
            if not topic["error_code"]
        }

    def create_missing(self, partitions: Mapping[str, int]) -> None:
        """New topics take the broker's default replication."""
        for topic in partitions.keys() - self.layouts(partitions).keys():
            with self._connected() as client:
                try:
                    options = {topic: {"num_partitions": partitions[topic]}}
                    client.create_topics(options, wait_for_metadata=True)
                except errors.TopicAlreadyExistsError:
                    client.wait_for_topics([topic])

    def committed(self, group: str) -> dict[tuple[str, int], Checkpoint]:
        with self._connected() as client:
            offsets = _with_coordinator(lambda: client.list_group_offsets(group)[group])
        return {
            tuple(place): Checkpoint(at.offset, (at.metadata or "").partition(TOPIC_ID)[2])
            for place, at in offsets.items()
            if at.offset >= 0
        }

    def offsets(self, topics: Iterable[str]) -> dict[tuple[str, int], range]:
        """What each partition holds that a reader of committed records can reach."""
        places = [
            TopicPartition(topic, number)
            for topic, layout in self.layouts(topics).items()
            for number in range(layout.partitions)
        ]
        if not places:
            return {}
        with self._connected() as client:
            first, last = (
                client.list_partition_offsets(dict.fromkeys(places, end), "read_committed")
                for end in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
        return {tuple(place): range(first[place].offset, last[place].offset) for place in places}

    def members(self, group: str) -> int:
        with self._connected() as client:
            return len(_with_coordinator(lambda: client.describe_groups([group])[group])["members"])

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            client.close()

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            self._client = self._client or KafkaAdminClient(
                **self._options, request_timeout_ms=ANSWER_MS
            )
            yield self._client
        except (errors.KafkaError, OSError, ValueError) as error:
            self.close()
            raise kafka_failure(self._environment, error) from None


def _with_coordinator(question: Callable[[], Any]) -> Any:
    """A new cluster makes its topic of offsets when it is first asked about a group."""
    deadline = time.monotonic() + ANSWER_MS / 1000
    while time.monotonic() < deadline:
        with suppress(errors.CoordinatorNotAvailableError, errors.CoordinatorLoadInProgressError):
            return question()
        time.sleep(0.1)
    return question()
