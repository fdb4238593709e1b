"""Every command that reads a file or a model, on generated files of two sizes, and its start-up."""

import csv
import gzip
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import click
import msgspec
import redis
from kafka import KafkaAdminClient

from benchmarks.report import show
from pipeline.demo import traffic
from tests.servers import Redis
from tests.servers.provide import kafka_address
from tests.servers.worker import DECIBAN

Rows = dict[str, dict[str, float]]

GROWTH = 10
FORMS = ("jsonl", "jsonl.gz", "csv", "tsv", "parquet")
TRAFFIC = {"spam": traffic.messages, "fraud": traffic.transactions}
_FEW_EVENTS = 100
_KIB_A_MB = 1024**2 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def measure(events: int = 100_000) -> dict[str, Rows]:
    """By table, then by command. The large files have ten times `events`."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        kafka_address(Path(scratch, "kafka")) as kafka,
        Redis(Path(scratch, "redis")) as store,
    ):
        folder = Path(scratch)

        def costs(detector: str, count: int) -> dict[str, Cost]:
            _in_child("write", folder, detector, count)
            with _installation(kafka, store.url) as environment:
                return {name: _cost(call, environment) for name, call in _calls(folder, count)}

        costs("spam", _FEW_EVENTS)  # the first run compiles
        start_up = costs("spam", _FEW_EVENTS)
        tables = {"start-up": {name: cost._asdict() for name, cost in start_up.items()}}
        for detector in TRAFFIC:
            small, large = costs(detector, events), costs(detector, GROWTH * events)
            tables[f"{detector}, {GROWTH * events:,} events"] = {
                name: _growth(start_up[name], small[name], cost) for name, cost in large.items()
            }
    return tables


def run(events: int = 100_000) -> None:
    for title, rows in measure(events).items():
        show(title, rows)


def _calls(folder: Path, count: int) -> Iterator[tuple[str, list[str | Path]]]:
    file, model = folder / "events.jsonl", folder / "model"
    for form in FORMS:
        yield f"backtest, {form}", ["backtest", "--label-delay", "1h", folder / f"events.{form}"]
    yield "backtest --scores", ["backtest", "--scores", os.devnull, file]
    yield "inspect", ["inspect", file]
    yield "train", ["train", file]
    yield "train, the same file again", ["train", file]
    yield "score", ["score", file]
    yield "send", ["send", file]
    yield "send --labels", ["send", "--labels", file]
    yield "model export", ["model", "export", model]
    yield "model import", ["model", "import", model]
    with file.open("rb") as lines:
        user = msgspec.json.decode(next(lines))["user"]
    yield "user", ["user", user]
    yield "forget", ["forget", user]
    if count == _FEW_EVENTS:
        yield "status", ["status"]
        yield "--help", ["--help"]
        yield "plan", ["plan", "update", "--prior", "0.02", "--factor", "40"]


def _growth(start_up: Cost, small: Cost, large: Cost) -> dict[str, float]:
    return large._asdict() | {
        "cpu_seconds_at_a_tenth": small.cpu_seconds,
        "peak_mb_at_a_tenth": small.peak_mb,
        "cpu_seconds_to_start": start_up.cpu_seconds,
    }


def _cost(arguments: list[str | Path], environment: dict[str, str]) -> Cost:
    start = time.perf_counter()
    command = [*DECIBAN, *arguments]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"deciban {arguments[0]} failed")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu, usage.ru_maxrss / _KIB_A_MB)


@contextmanager
def _installation(kafka: str, store: str) -> Iterator[dict[str, str]]:
    """The environment of an empty one, which is removed afterwards."""
    prefix = f"commands-{uuid.uuid4().hex[:12]}"
    inherited = {name: v for name, v in os.environ.items() if not name.startswith("DECIBAN_")}
    try:
        yield inherited | {"DECIBAN_KAFKA": kafka, "DECIBAN_REDIS": store, "DECIBAN_PREFIX": prefix}
    finally:
        with redis.Redis.from_url(store) as client:
            client.flushall()
        with closing(KafkaAdminClient(bootstrap_servers=kafka)) as admin:
            if topics := [topic for topic in admin.list_topics() if topic.startswith(prefix)]:
                admin.delete_topics(topics)


def _in_child(*arguments: object) -> None:
    """A command's peak memory starts from its parent's, so the parent must stay small."""
    subprocess.run([sys.executable, "-m", "benchmarks.commands", *map(str, arguments)], check=True)


@click.group(help=__doc__, invoke_without_command=True)
@click.option("--events", type=click.IntRange(1000), default=100_000, show_default=True)
def main(events: int) -> None:
    if not click.get_current_context().invoked_subcommand:
        run(events)


@main.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("detector", type=click.Choice(list(TRAFFIC)))
@click.argument("count", type=int)
def write(folder: Path, detector: str, count: int) -> None:
    """Write the same events in every form."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    records = list(TRAFFIC[detector](count))
    names = list(dict.fromkeys(name for record in records for name in record))
    lines = msgspec.json.Encoder().encode_lines(records)
    (folder / "events.jsonl").write_bytes(lines)
    (folder / "events.jsonl.gz").write_bytes(gzip.compress(lines, 1))
    for form, delimiter in (("csv", ","), ("tsv", "\t")):
        with (folder / f"events.{form}").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, names, delimiter=delimiter)
            writer.writeheader()
            writer.writerows(records)
    columns = {name: [record.get(name) for record in records] for name in names}
    pq.write_table(pa.table(columns), folder / "events.parquet")


if __name__ == "__main__":
    main()
