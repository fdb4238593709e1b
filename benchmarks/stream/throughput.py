"""Draining a backlog: beside the peers, with more workers or partitions, and over a long run."""

import itertools
from collections.abc import Iterable, Iterator

from benchmarks.stream.systems import DECIBAN, Deciban, System
from benchmarks.stream.trial import Drain, trial
from benchmarks.stream.workloads import MESSAGES, Workload, prepared

Rows = Iterator[tuple[str, Drain]]


def compare(kafka: str, events: int, workload: Workload, systems: Iterable[System]) -> Rows:
    """Every system drains the very same records."""
    with prepared(workload, events) as traffic:
        backlog = next(traffic.rounds)
        for system in systems:
            with trial(kafka, system, traffic) as running:
                yield system.name, running.drain(backlog)


def scale_out(kafka: str, events: int) -> Rows:
    """The CPU time is that of all the workers together."""
    teams = [Deciban("1 worker"), Deciban("2 workers", 2), Deciban("4 workers", 4)]
    return compare(kafka, events, MESSAGES, teams)


def more_partitions(kafka: str, events: int) -> Rows:
    with prepared(MESSAGES, events) as traffic:
        backlog = next(traffic.rounds)
        for partitions in (4, 40, 400):
            spread = traffic._replace(workload=MESSAGES._replace(partitions=partitions))
            with trial(kafka, DECIBAN, spread) as running:
                yield f"{partitions} partitions", running.drain(backlog)


def long_run(kafka: str, events: int) -> Rows:
    """One worker drains ten rounds, to show whether its memory or Redis's grows."""
    with prepared(MESSAGES, events) as traffic, trial(kafka, DECIBAN, traffic) as running:
        for number, backlog in enumerate(itertools.islice(traffic.rounds, 10), start=1):
            yield f"after {number * events:,} events", running.drain(backlog)
