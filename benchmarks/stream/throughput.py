"""Draining a backlog: beside the peers, with more workers or partitions, and over a long run."""

import itertools
from collections.abc import Iterable, Iterator

from benchmarks.stream.systems import DECIBAN, Deciban, System
from benchmarks.stream.trial import Drain, trial
from benchmarks.stream.workloads import MESSAGES, Round, Traffic, Workload, prepared

MOST_TRIALS = 3
ENOUGH_SECONDS = 5

Rows = Iterator[tuple[str, Drain]]


def compare(kafka: str, events: int, workload: Workload, systems: Iterable[System]) -> Rows:
    """Every system drains the very same records."""
    with prepared(workload, events) as traffic:
        backlog = next(traffic.rounds)
        for system in systems:
            yield system.name, _middle_drain(kafka, system, traffic, backlog)


def _middle_drain(kafka: str, system: System, traffic: Traffic, backlog: Round) -> Drain:
    """A short drain is at the mercy of the machine, so it is the median of several."""
    drains, seconds = list[Drain](), 0.0
    while len(drains) < MOST_TRIALS and (seconds < ENOUGH_SECONDS or len(drains) % 2 == 0):
        with trial(kafka, system, traffic) as running:
            drains.append(running.drain(backlog))
        seconds += len(backlog.events) / drains[-1].events_per_second
    return sorted(drains, key=lambda drain: drain.events_per_second)[len(drains) // 2]


def scale_out(kafka: str, events: int) -> Rows:
    """The CPU time is that of all the workers together."""
    teams = [Deciban("1 worker"), Deciban("2 workers", 2), Deciban("4 workers", 4)]
    return compare(kafka, events, MESSAGES, teams)


def more_partitions(kafka: str, events: int) -> Rows:
    with prepared(MESSAGES, events) as traffic:
        backlog = next(traffic.rounds)
        for partitions in (4, 40, 400):
            spread = traffic._replace(workload=MESSAGES._replace(partitions=partitions))
            yield f"{partitions} partitions", _middle_drain(kafka, DECIBAN, spread, backlog)


def long_run(kafka: str, events: int) -> Rows:
    """One worker drains ten rounds, to show whether its memory or Redis's grows."""
    with prepared(MESSAGES, events) as traffic, trial(kafka, DECIBAN, traffic) as running:
        for number, backlog in enumerate(itertools.islice(traffic.rounds, 10), start=1):
            yield f"after {number * events:,} events", running.drain(backlog)
