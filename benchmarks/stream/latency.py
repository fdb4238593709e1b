"""How long an event takes to become an alert, and a label to change a score."""

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from urllib.request import Request, urlopen

import msgspec
from confluent_kafka import Consumer, Producer, TopicPartition

from benchmarks.stream.peers.tuning import PRODUCER
from benchmarks.stream.systems import BARE_LOOP, DECIBAN, Deciban
from benchmarks.stream.topics import Topics
from benchmarks.stream.trial import trial
from benchmarks.stream.workloads import MESSAGES, Keyed, messages, prepared
from pipeline.demo.traffic import Record
from tests.servers import Server

EVENTS_PER_SECOND = 1_000
LABELS_TIMED = 20
# A tenth of the events alert, as many as the bare loop forwards, to give the percentile samples.
MUCH_SPAM = MESSAGES._replace(generate=lambda: messages(spam_share=0.1), labelled_share=0)


class Latency(NamedTuple):
    samples: int
    median_ms: float
    p99_ms: float
    worst_ms: float


def event_to_alert(kafka: str, seconds: int) -> Iterator[tuple[str, Latency]]:
    """From handing an event to a producer until a consumer has its alert."""
    with prepared(MUCH_SPAM, seconds * EVENTS_PER_SECOND) as traffic:
        events = next(traffic.rounds).events
        for system in (DECIBAN, BARE_LOOP):
            with trial(kafka, system, traffic) as running:
                yield system.name, _summary(_alert_delays(running.topics, events))


def label_to_score(kafka: str, workers: int = 2) -> Iterator[tuple[str, Latency]]:
    """From producing a label until a dry run of its event scores differently on every worker."""
    system = Deciban(f"slowest of {workers} workers", workers)
    with prepared(MESSAGES, LABELS_TIMED) as traffic, trial(kafka, system, traffic) as running:
        producer, delays = _prompt_producer(running.topics), []
        for _, value in traffic.warm_up[0].events[1 : LABELS_TIMED + 1]:
            event = msgspec.json.decode(value)
            before = [_dry_run(worker, event) for worker in running.workers]
            contrary = "ham" if before[0] > 0 else "spam"
            key, label = system.label_record(contrary, event)
            started = time.perf_counter()
            producer.produce(running.topics.labels, label, key)
            for worker, decibans in zip(running.workers, before, strict=True):
                while _dry_run(worker, event) == decibans:
                    if time.perf_counter() - started > 60:
                        raise TimeoutError("a label changed no score within a minute")
                    time.sleep(0.005)
            delays.append(time.perf_counter() - started)
            producer.flush()
        yield system.name, _summary(delays)


def _alert_delays(topics: Topics, events: list[Keyed]) -> list[float]:
    consumer = Consumer({"bootstrap.servers": topics.kafka, "group.id": "latency"})
    consumer.assign([TopicPartition(topics.alerts, 0, topics.count(topics.alerts))])
    consumer.poll(1)  # connects before the clock runs
    arrivals = []
    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(_send_steadily, topics, events)
        while (alert := consumer.poll(2)) is not None or not sending.done():
            if alert is not None:
                arrivals.append((time.perf_counter(), alert.value()))
    consumer.close()
    sent = {_id(value): at for (_, value), at in zip(events, sending.result(), strict=True)}
    return [at - sent[_id(value)] for at, value in arrivals]


def _send_steadily(topics: Topics, events: list[Keyed]) -> list[float]:
    producer, times = _prompt_producer(topics), []
    producer.list_topics(topics.events)
    start = time.perf_counter() + 1  # by when the producer has its id
    for number, (key, value) in enumerate(events):
        time.sleep(max(0, start + number / EVENTS_PER_SECOND - time.perf_counter()))
        times.append(time.perf_counter())
        producer.produce(topics.events, value, key)
    producer.flush()
    return times


def _prompt_producer(topics: Topics) -> Producer:
    return Producer(PRODUCER | {"bootstrap.servers": topics.kafka, "linger.ms": 0})


def _dry_run(worker: Server, event: Record) -> float:
    url = f"http://{worker.address}/v1/detectors/spam/score?dry_run=true"
    request = Request(url, msgspec.json.encode(event), {"Content-Type": "application/json"})
    with urlopen(request, timeout=30) as response:
        return msgspec.json.decode(response.read())["decibans"]


def _id(record: bytes) -> str:
    return msgspec.json.decode(record)["id"]


def _summary(delays: list[float]) -> Latency:
    percentiles = statistics.quantiles(delays, n=100, method="inclusive")
    return Latency(len(delays), percentiles[49] * 1e3, percentiles[98] * 1e3, max(delays) * 1e3)
