"""One trial's topics: filling them, and seeing how far a system has read."""

import uuid
from collections.abc import Iterable
from typing import Self

from confluent_kafka import ConsumerGroupTopicPartitions, IsolationLevel, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

from benchmarks.stream.workloads import Keyed, Workload


class Topics:
    def __init__(self, kafka: str, workload: Workload) -> None:
        self.kafka = kafka
        self.prefix = f"bench-{uuid.uuid4().hex[:8]}"
        self.events = f"{self.prefix}.{workload.topic}"
        self.labels = f"{self.prefix}.labels.{workload.detector}"
        self.alerts = f"{self.prefix}.alerts.{workload.detector}"
        self._partitions = {self.events: workload.partitions, self.labels: 1, self.alerts: 1}
        self._admin = AdminClient({"bootstrap.servers": kafka})
        self._producer = Producer(
            {
                "bootstrap.servers": kafka,
                "transactional.id": self.prefix,
                "transaction.timeout.ms": 600_000,
                "linger.ms": 20,
            }
        )
        self._staged_ends: dict[tuple[str, int], int] = {}
        self._groups: list[str] = []

    def __enter__(self) -> Self:
        wanted = [NewTopic(name, count) for name, count in self._partitions.items()]
        for created in self._admin.create_topics(wanted).values():
            created.result()
        self._producer.init_transactions()
        return self

    def __exit__(self, *_: object) -> None:
        ours = [name for name in self._admin.list_topics().topics if name.startswith(self.prefix)]
        for deleted in self._admin.delete_topics(ours).values():
            deleted.result()

    def stage(self, events: Iterable[Keyed], labels: Iterable[Keyed]) -> None:
        """Writes records in an open transaction, which hides them until `release`.

        So a backlog appears all at once before a system that is already running and warm.
        """
        before = self._ends(self.events) | self._ends(self.labels)
        self._producer.begin_transaction()
        for topic, records in ((self.events, events), (self.labels, labels)):
            for number, (key, value) in enumerate(records, start=1):
                self._producer.produce(topic, value, key)
                if number % 20_000 == 0:
                    self._producer.flush()
        self._producer.flush()
        after = self._ends(self.events) | self._ends(self.labels)
        self._staged_ends = {place: end for place, end in after.items() if end > before[place]}

    def release(self) -> None:
        self._producer.commit_transaction()

    def is_read(self, topic: str) -> bool:
        """Whether a group of this trial has committed the last record staged on the topic."""
        ends = {place: end for place, end in self._staged_ends.items() if place[0] == topic}
        if not ends or any(self._has_committed(group, ends) for group in self._groups):
            return True
        listed = self._admin.list_consumer_groups().result().valid
        self._groups = [each.group_id for each in listed if each.group_id.startswith(self.prefix)]
        return False

    def count(self, topic: str) -> int:
        return sum(self._ends(topic).values())

    def _has_committed(self, group: str, ends: dict[tuple[str, int], int]) -> bool:
        asked = ConsumerGroupTopicPartitions(group, [TopicPartition(*place) for place in ends])
        answer = self._admin.list_consumer_group_offsets([asked])[group].result()
        return all(at.offset >= ends[at.topic, at.partition] for at in answer.topic_partitions)

    def _ends(self, topic: str) -> dict[tuple[str, int], int]:
        places = [TopicPartition(topic, number) for number in range(self._partitions[topic])]
        answers = self._admin.list_offsets(
            dict.fromkeys(places, OffsetSpec.latest()),
            isolation_level=IsolationLevel.READ_UNCOMMITTED,
        )
        return {(topic, at.partition): answer.result().offset for at, answer in answers.items()}
