"""The floor for latency: it forwards one record in ten, unread, the moment that it arrives."""

import itertools

from confluent_kafka import Consumer, Producer

from benchmarks.stream.peers import job as jobs
from benchmarks.stream.peers.tuning import CONSUMER, PRODUCER


def run(job: jobs.Job) -> None:
    broker = {"bootstrap.servers": job.kafka, "socket.nagle.disable": True}
    consumer = Consumer(broker | CONSUMER | {"group.id": job.group, "auto.commit.interval.ms": 500})
    producer = Producer(broker | PRODUCER | {"linger.ms": 0})
    consumer.subscribe([job.events, job.labels])
    for number in itertools.count():
        record = consumer.poll()
        if number % 10 == 0:
            producer.produce(job.alerts, record.value(), record.key())
            producer.poll(0)


if __name__ == "__main__":
    run(jobs.from_command_line())
