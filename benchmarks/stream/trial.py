"""One system on fresh topics and a fresh Redis, and what it spends on a round of traffic."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.stream.systems import Setting, System
from benchmarks.stream.topics import Topics
from benchmarks.stream.workloads import Round, Traffic
from tests.servers import Redis, Server

POLL_SECONDS = 0.02
PATIENCE_SECONDS = 1800


class Drain(NamedTuple):
    """CPU time is user and system time, over all threads. Memory is resident, of one worker."""

    events: int
    events_per_second: float
    worker_cpu_us: float
    redis_cpu_us: float
    peak_memory_mb: float
    redis_memory_mb: float
    alert_share: float


class Trial:
    def __init__(self, system: System, workers: list[Server], topics: Topics, redis: Redis) -> None:
        self.system, self.workers, self.topics, self.redis = system, workers, topics, redis
        self._processes = [psutil.Process(worker.pid) for worker in workers]
        self._labels_sent = 0

    def drain(self, batch: Round) -> Drain:
        """Times the round from the moment that it appears until its last record is committed."""
        topics, events = self.topics, len(batch.events)
        topics.stage(batch.events, [self.system.label_record(*label) for label in batch.labels])
        self._labels_sent += len(batch.labels)
        alerts = topics.count(topics.alerts)
        worker_cpu, redis_cpu = self._worker_cpu(), self._redis_cpu()
        started = time.perf_counter()
        topics.release()
        peak_memory = self._wait_until_done()
        seconds = time.perf_counter() - started
        return Drain(
            events=events,
            events_per_second=events / seconds,
            worker_cpu_us=(self._worker_cpu() - worker_cpu) / events * 1e6,
            redis_cpu_us=(self._redis_cpu() - redis_cpu) / events * 1e6,
            peak_memory_mb=peak_memory / 1e6,
            redis_memory_mb=self._redis_info()["used_memory"] / 1e6,
            alert_share=(topics.count(topics.alerts) - alerts) / events,
        )

    def _wait_until_done(self) -> int:
        peak, deadline = 0, time.monotonic() + PATIENCE_SECONDS
        while True:
            for worker in self.workers:
                if worker.process.poll() is not None or time.monotonic() > deadline:
                    log = worker.log.read_text()[-3000:]
                    raise RuntimeError(f"{self.system.name} did not finish its round:\n{log}")
            peak = max(peak, *(process.memory_info().rss for process in self._processes))
            if self.topics.is_read(self.topics.events) and self.system.has_learnt(
                self._labels_sent, self.workers, self.topics
            ):
                return peak
            time.sleep(POLL_SECONDS)

    def _worker_cpu(self) -> float:
        spent = [process.cpu_times() for process in self._processes]
        return sum(cpu.user + cpu.system + cpu.children_user + cpu.children_system for cpu in spent)

    def _redis_cpu(self) -> float:
        info = self._redis_info()
        parts = ("user", "sys", "user_children", "sys_children")
        return sum(info[f"used_cpu_{part}"] for part in parts)

    def _redis_info(self) -> dict[str, float]:
        with self.redis.client() as client:
            return client.info()


@contextmanager
def trial(kafka: str, system: System, traffic: Traffic) -> Iterator[Trial]:
    """The system trained on the history, running, and warm."""
    workload, history, warm_up, _ = traffic
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        redis = running.enter_context(Redis(folder / "redis"))
        topics = running.enter_context(Topics(kafka, workload))
        workers = system.prepare(Setting(folder / "system", redis.url, topics, workload, history))
        for worker in workers:
            running.enter_context(worker)
        warm = Trial(system, workers, topics, redis)
        for batch in warm_up:
            warm.drain(batch)
        yield warm
