"""Every table of the stream benchmark, by name."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.stream import latency, throughput
from benchmarks.stream.systems import DECIBAN, PEERS
from benchmarks.stream.variants import variants
from benchmarks.stream.waits import waits
from benchmarks.stream.workloads import MESSAGES, TRANSACTIONS
from tests.servers.provide import kafka_address

EVERYONE = (DECIBAN, *PEERS)

# Each takes the broker's address and a number of events, and yields named rows.
TABLES: dict[str, Callable[[str, int], Iterator[tuple[str, NamedTuple]]]] = {
    "messages": lambda kafka, events: throughput.compare(kafka, events, MESSAGES, EVERYONE),
    "transactions": lambda kafka, events: throughput.compare(kafka, events, TRANSACTIONS, EVERYONE),
    "latency": lambda kafka, events: latency.event_to_alert(kafka, max(3, events // 30_000)),
    "labels": lambda kafka, _: latency.label_to_score(kafka),
    "memory": throughput.long_run,
    "workers": throughput.scale_out,
    "partitions": throughput.more_partitions,
    "variants": variants,
    "waits": waits,
}


@contextmanager
def broker() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, kafka_address(Path(folder)) as address:
        yield address
