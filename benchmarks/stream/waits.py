"""What people wait for, once two workers have drained a backlog."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.request import urlopen

import msgspec
from confluent_kafka import Producer

from benchmarks.stream.systems import Deciban
from benchmarks.stream.trial import trial
from benchmarks.stream.workloads import MESSAGES, prepared
from tests.servers import Worker, wait_until


class Wait(NamedTuple):
    seconds: float


def waits(kafka: str, events: int) -> Iterator[tuple[str, Wait]]:
    with (
        prepared(MESSAGES, events) as traffic,
        trial(kafka, Deciban(workers=2), traffic) as running,
    ):
        running.drain(next(traffic.rounds))
        producer = Producer({"bootstrap.servers": kafka, "linger.ms": 0})

        def teach(worker: Worker) -> None:
            before = worker.metric("deciban_labels_total")
            label = {"label": "ham", "event": {"text": "See you at six"}}
            producer.produce(running.topics.labels, msgspec.json.encode(label))
            producer.flush()
            wait_until(lambda: worker.metric("deciban_labels_total") > before, "the label")

        for name in ("the review page, first opened", "the review page, opened again"):
            yield name, _timed(_open_review, running.workers[0])
        for signal, end in (("SIGTERM", Worker.stop), ("SIGKILL", Worker.kill)):
            heir, learner = sorted(running.workers, key=_is_learner)
            started = time.perf_counter()
            end(learner)
            teach(heir)
            yield (
                f"from a learner's {signal} to the next label",
                Wait(time.perf_counter() - started),
            )
            yield f"from start to ready, after {signal}", _timed(Worker.start, learner)


def _is_learner(worker: Worker) -> float:
    return worker.metric("deciban_learner", detector=MESSAGES.detector)


def _open_review(worker: Worker) -> None:
    with urlopen(f"http://{worker.address}/review/{MESSAGES.detector}", timeout=60) as page:
        page.read()


def _timed(action: Callable[[Worker], object], worker: Worker) -> Wait:
    started = time.perf_counter()
    action(worker)
    return Wait(time.perf_counter() - started)
