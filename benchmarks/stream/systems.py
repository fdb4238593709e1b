"""The systems under test, behind one interface."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.stream.peers.job import Job
from benchmarks.stream.topics import Topics
from benchmarks.stream.workloads import Keyed, Workload
from pipeline.demo.traffic import Record
from tests.servers import Server, Worker
from tests.servers.worker import ROOT

QUIX_REQUIREMENTS = Path(__file__).with_name("peers") / "quix-requirements.txt"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Setting(NamedTuple):
    """Where a system runs."""

    folder: Path
    redis_url: str
    topics: Topics
    workload: Workload
    history: Path


class Deciban(NamedTuple):
    name: str = "deciban"
    workers: int = 1

    def prepare(self, at: Setting) -> list[Worker]:
        shared = (at.topics.kafka, at.redis_url, at.topics.prefix, at.workload.config)
        variables = ONE_THREAD | {"DECIBAN_SCHEMA_REGISTRY": at.workload.schema_registry}
        workers = [Worker(at.folder / str(n), *shared, **variables) for n in range(self.workers)]
        workers[0].deciban("train", at.history, "--detector", at.workload.detector)
        return workers

    def label_record(self, label: str, event: Record) -> Keyed:
        return event["id"].encode(), msgspec.json.encode({"id": event["id"], "label": label})

    def has_learnt(self, labels: int, workers: list[Worker], topics: Topics) -> bool:
        return sum(worker.metric("deciban_labels_total") for worker in workers) >= labels


class Peer(NamedTuple):
    name: str
    module: str
    batched: bool = True

    def prepare(self, at: Setting) -> list[Server]:
        topics = at.topics
        job = Job(
            kafka=topics.kafka,
            group=topics.prefix,
            events=topics.events,
            labels=topics.labels,
            alerts=topics.alerts,
            history=str(at.history),
            reads_text=at.workload.detector == "spam",
            batched=self.batched,
        )
        python = quix_python() if self.module == "quix_river" else sys.executable
        module = f"benchmarks.stream.peers.{self.module}"
        return [PeerProcess(at.folder, [python, "-m", module, msgspec.json.encode(job).decode()])]

    def label_record(self, label: str, event: Record) -> Keyed:
        return event["id"].encode(), msgspec.json.encode({"label": label, "event": event})

    def has_learnt(self, labels: int, workers: list[Server], topics: Topics) -> bool:
        return topics.is_read(topics.labels)


System = Deciban | Peer

DECIBAN = Deciban()
VOWPAL_WABBIT = Peer("confluent-kafka + Vowpal Wabbit, batch parser", "confluent_vw")
VOWPAL_WABBIT_PLAIN = Peer("confluent-kafka + Vowpal Wabbit, predict()", "confluent_vw", False)
RIVER = Peer("Quix Streams + River, mini-batches", "quix_river")
RIVER_PLAIN = Peer("Quix Streams + River, record by record", "quix_river", False)
BARE_LOOP = Peer("bare consume-and-produce loop", "bare_loop")
PEERS = (VOWPAL_WABBIT, VOWPAL_WABBIT_PLAIN, RIVER, RIVER_PLAIN)


class PeerProcess(Server):
    def __init__(self, folder: Path, command: list[str]) -> None:
        super().__init__(folder)
        self._command = command
        self.environment = os.environ | ONE_THREAD | {"PYTHONPATH": str(ROOT)}

    def command(self) -> list[str]:
        return self._command

    def is_ready(self) -> bool:
        return True  # the warm-up rounds wait for it


def quix_python() -> str:
    """The interpreter of Quix Streams's own environment, which is made on first use."""
    folder = ROOT / ".venv-quix"
    python = str(folder / "bin" / "python")
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "-p", python, "-r", QUIX_REQUIREMENTS], check=True)
    return python
