"""Floods one worker with new users, and checks that it and Redis stay under their bounds.

Both detectors run with default settings, and each sees every user once. One event in sixteen is
labelled, which is more users than the table of posteriors has rows.
"""

import asyncio
import json
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click
import psutil

from benchmarks.report import show
from pipeline.demo import traffic
from pipeline.inquiry.cases import belief_in
from pipeline.replica.opening import load_detector, open_store
from pipeline.settings.loading import load_settings
from pipeline.settings.service import Settings
from pipeline.worker.footprint import footprint
from tests.faults.topics import Topics
from tests.servers import Kafka, Redis, Worker, wait_until

WORKER_BOUND = 1e9
OFFENDERS = 1000
LABELLED_EVERY = 16
ROUND = 100_000  # users
REPORTS = 10
BODIES = 20_011
SOURCES = {"spam": traffic.messages, "fraud": traffic.transactions}


class Flood:
    def __init__(self, settings: Settings, name: str, topics: Topics) -> None:
        self._settings, self.name, self._names = settings, name, settings.topics(name)
        self._producer = topics.producer(linger_ms=50, queue_buffering_max_messages=2 * ROUND)
        self._bodies, self._sent = [], 0
        for event in SOURCES[name](BODIES):
            fields = {k: v for k, v in event.items() if k not in ("id", "ts", "user", "label")}
            self._bodies.append((json.dumps(fields)[1:].encode(), event["label"].encode()))

    def send(self, users: range, verdict: bytes | None = None) -> None:
        """One event from each user. With a verdict, all are labelled so."""
        labels = []
        for user in users:
            body, label = self._bodies[user % BODIES]
            self._producer.produce(
                self._names.events[0], b'{"id":%d,"user":%d,%s' % (user, user, body)
            )
            if verdict or user % LABELLED_EVERY == 0:
                labels.append(b'{"id":%d,"label":"%s"}' % (user, verdict or label))
        self._drain(len(users))
        for label in labels:
            self._producer.produce(self._names.labels, label)
        self._drain(len(labels))

    def offenders_known(self) -> int:
        detector = asyncio.run(load_detector(self._settings, self.name))
        beliefs = (belief_in(detector, str(user)) for user in range(-OFFENDERS, 0))
        return sum(belief is not None and belief.bad_labels > 0.9 for belief in beliefs)

    def _drain(self, more: int) -> None:
        async def read() -> int:
            async with open_store(self._settings, self.name) as store:
                return sum((await store.positions()).values())

        self._sent += more
        self._producer.flush()
        wait_until(lambda: asyncio.run(read()) == self._sent, "the worker to catch up")


def memory(worker: Worker, redis: Redis) -> dict[str, float]:
    with redis.client() as client:
        info = client.info("memory")
    return {
        "worker_mb": psutil.Process(worker.pid).memory_info().rss / 1e6,
        "worker_peak_mb": worker.peak_bytes() / 1e6,
        "Redis_mb": info["used_memory"] / 1e6,
        "Redis_peak_mb": info["used_memory_peak"] / 1e6,
    }


@click.command(help=__doc__)
@click.option("--users", default=10_000_000, type=click.IntRange(ROUND * REPORTS))
def main(users: int) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        kafka = stack.enter_context(Kafka(folder / "kafka"))
        redis = stack.enter_context(Redis(folder / "redis", settings={"appendonly": "no"}))
        worker = stack.enter_context(Worker(folder / "worker", kafka.address, redis.url, "deciban"))
        settings = load_settings(worker.environment)
        floods = [Flood(settings, name, Topics(kafka.address)) for name in SOURCES]
        for flood in floods:
            flood.send(range(-OFFENDERS, 0), verdict=b"true")
        rows, rounds = {}, users // ROUND
        for number in range(1, rounds + 1):
            for flood in floods:
                flood.send(range((number - 1) * ROUND, number * ROUND))
            if number % (rounds // REPORTS) == 0 or number == rounds:
                events = f"{len(floods) * number * ROUND:,}"
                rows[events] = last = memory(worker, redis)
                click.echo(f"{events} events: {last}", err=True)
        known = {flood.name: flood.offenders_known() for flood in floods}

    show("events", rows)
    bounds = {name: footprint(one) for name, one in settings.detectors.items()}
    show(
        "Redis's bound, MB",
        {name: {k: v / 1e6 for k, v in one._asdict().items()} for name, one in bounds.items()},
    )
    click.echo(f"Of {OFFENDERS:,} offenders from before the flood, still known: {known}")
    if last["Redis_peak_mb"] * 1e6 > sum(map(sum, bounds.values())):
        raise click.ClickException("Redis passed its bound")
    if last["worker_peak_mb"] * 1e6 > WORKER_BOUND:
        raise click.ClickException("the worker passed its bound")
    if min(known.values()) < OFFENDERS:
        raise click.ClickException("the flood pushed out known offenders")


if __name__ == "__main__":
    main()
