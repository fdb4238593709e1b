"""Making and reading topics with librdkafka, which shares no code with a worker."""

from contextlib import closing

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from tests.servers import wait_until
from tests.servers.waiting import PATIENCE_SECONDS


class Topics:
    def __init__(self, address):
        self._options = {
            "bootstrap.servers": address,
            "reconnect.backoff.max.ms": 500,
            "log_level": 0,
        }
        self._admin = AdminClient(self._options)

    def producer(self, on_delivery=None, **settings):
        """Underscores stand for the dots in librdkafka's settings."""
        dotted = {name.replace("_", "."): value for name, value in settings.items()}
        reports = {"on_delivery": on_delivery} if on_delivery else {}
        return Producer(self._options | {"enable.idempotence": True} | dotted | reports)

    def send(self, topic, values, **settings):
        producer = self.producer(**settings)
        for value in values:
            producer.produce(topic, value)
        assert producer.flush(PATIENCE_SECONDS) == 0

    def partitions(self, topic):
        found = self._admin.list_topics(timeout=PATIENCE_SECONDS).topics.get(topic)
        return len(found.partitions) if found else 0

    def create(self, topic, partitions=1, **settings):
        config = {name.replace("_", "."): str(value) for name, value in settings.items()}
        self._admin.create_topics([NewTopic(topic, partitions, config=config)])[topic].result()
        wait_until(lambda: self.partitions(topic), f"the topic {topic}")

    def add_partition(self, topic):
        wanted = self.partitions(topic) + 1
        self._admin.create_partitions([NewPartitions(topic, wanted)])[topic].result()
        wait_until(lambda: self.partitions(topic) == wanted, "the new partition")

    def delete(self, topic):
        """It returns once the broker has let go of the topic, which may be there anew by then."""
        deleted = self._id_of(topic)
        self._admin.delete_topics([topic])[topic].result()
        wait_until(lambda: self._id_of(topic) != deleted, f"the end of {topic}")

    def _id_of(self, topic):
        described = self._admin.describe_topics(TopicCollection([topic]))[topic]
        return None if described.exception() else str(described.result().topic_id)

    def delete_records(self, topic, before):
        [done] = self._admin.delete_records([TopicPartition(topic, 0, before)]).values()
        done.result()

    def checkpoint(self, group, topic):
        with closing(Consumer(self._options | {"group.id": group})) as consumer:
            return consumer.committed([TopicPartition(topic, 0)])[0].offset

    def read(self, topic):
        """Every record that the topic holds now."""
        unread = set(range(self.partitions(topic)))
        settings = {"group.id": "reader", "enable.partition.eof": True, "fetch.wait.max.ms": 20}
        settings |= {"enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
        with closing(Consumer(self._options | settings)) as consumer:
            consumer.assign([TopicPartition(topic, one, OFFSET_BEGINNING) for one in unread])
            while unread:
                for record in consumer.consume(10_000, 0.05):
                    if not record.error():
                        yield record
                    elif record.error().code() == KafkaError._PARTITION_EOF:
                        unread.discard(record.partition())
