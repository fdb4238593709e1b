"""The traffic that the systems are given, cut into a history to learn and rounds to score."""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec

from pipeline.demo import traffic
from pipeline.demo.traffic import Record

ABUSE_SHARE = 0.02
HISTORY_EVENTS = 50_000
WARM_UP_EVENTS = 10_000

Keyed = tuple[bytes, bytes]


class Workload(NamedTuple):
    name: str
    detector: str
    topic: str  # after the prefix
    generate: Callable[[], Iterator[Record]]
    config: str = ""  # deciban's settings, where they are not the defaults
    schema_registry: str = ""
    partitions: int = 4
    labelled_share: float = 0.01
    encode: Callable[[Record], bytes] = msgspec.json.encode
    weight: int = 1  # an event stands for this many short ones, and every count is divided by it


class Round(NamedTuple):
    """Events, and labels on events of the round before: a label comes after its event."""

    events: list[Keyed]
    labels: list[tuple[str, Record]]


class Traffic(NamedTuple):
    workload: Workload
    history: Path
    warm_up: list[Round]
    rounds: Iterator[Round]


def messages(spam_share: float = ABUSE_SHARE) -> Iterator[Record]:
    return traffic.messages(None, spam_share=spam_share, users=100_000, per_second=50)


def transactions() -> Iterator[Record]:
    return traffic.transactions(None, fraud_share=ABUSE_SHARE, users=10_000, per_second=0.25)


MESSAGES = Workload("short messages", "spam", "messages", messages)
TRANSACTIONS = Workload("transactions", "fraud", "transactions", transactions)


@contextmanager
def prepared(workload: Workload, size: int) -> Iterator[Traffic]:
    stream = workload.generate()
    with tempfile.TemporaryDirectory() as folder:
        history = Path(folder, "history.jsonl")
        records = itertools.islice(stream, HISTORY_EVENTS // workload.weight)
        history.write_bytes(msgspec.json.Encoder().encode_lines(map(_labelled_late, records)))
        rounds = _rounds(workload, stream, size // workload.weight)
        yield Traffic(workload, history, [next(rounds), next(rounds)], rounds)


def _labelled_late(record: Record) -> Record:
    """Instant labels would teach a model to wait for labels, which the rounds hardly have."""
    return record | {"labelled_at": datetime.fromisoformat(record["ts"]) + timedelta(days=1)}


def _rounds(workload: Workload, stream: Iterator[Record], size: int) -> Iterator[Round]:
    """Two rounds to warm up with, then rounds of `size` events without end."""
    warm_up = WARM_UP_EVENTS // workload.weight
    first_sizes = [warm_up, max(warm_up, round(size * workload.labelled_share))]
    sizes = itertools.chain(first_sizes, itertools.repeat(size))
    labels: list[tuple[str, Record]] = []
    for count, next_count in itertools.pairwise(sizes):
        wanted = min(count, round(next_count * workload.labelled_share))
        to_label = {place * count // wanted for place in range(wanted)}
        events, next_labels = [], []
        for place, event in enumerate(itertools.islice(stream, count)):
            label = event.pop("label")
            events.append((event["user"].encode(), workload.encode(event)))
            if place in to_label:
                next_labels.append((label, event))
        yield Round(events, labels)
        labels = next_labels
