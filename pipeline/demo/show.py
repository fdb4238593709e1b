"""The demo's story: learn from history, score fresh traffic, have some of it reviewed."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Final, NamedTuple

import msgspec

from pipeline.demo import traffic
from pipeline.demo.embedded import Embedded, embedded
from pipeline.detector.records import ScoreRecord
from pipeline.settings.loading import settings_from

SETTINGS: Final = """
[detectors.spam]
entity_capacity = 131072
[detectors.fraud]
entity_capacity = 131072
base_rate = 0.01
"""
BATCH: Final = 500
SHOWN_ALERTS: Final = 3


class Act(NamedTuple):
    traffic: Callable[[None], Iterator[dict[str, Any]]]
    history: int  # events that all get their label
    live: int  # events of which only alerts and audit samples do


ACTS: Final = {
    "spam": Act(traffic.messages, 6_000, 20_000),
    "fraud": Act(traffic.transactions, 40_000, 20_000),
}


class Summary(msgspec.Struct, kw_only=True):
    """The counts are against the generator's truth, which the detector sees only in part."""

    history: int
    events: int
    bad: int = 0
    alerts: int = 0
    caught: int = 0
    reviewed: int = 0
    events_per_second: float = 0
    examples: list[tuple[str, ScoreRecord]] = []


async def play(name: str) -> Summary:
    act = ACTS[name]
    events, summary = act.traffic(None), Summary(history=act.history, events=act.live)
    async with embedded(name, settings_from(SETTINGS)) as job:
        for _ in range(act.history // BATCH):
            batch = list(islice(events, BATCH))
            await job.send(batch)
            await job.label({"id": one["id"], "label": one["label"]} for one in batch)
        job.published.clear()
        seconds = sum(
            [
                await _live(job, list(islice(events, BATCH)), summary)
                for _ in range(act.live // BATCH)
            ]
        )
    summary.events_per_second = round(act.live / seconds)
    return summary


async def _live(job: Embedded, batch: list[dict[str, Any]], summary: Summary) -> float:
    """Score a batch, review what it flags, and return the seconds that scoring took."""
    started = time.perf_counter()
    await job.send(batch)
    seconds = time.perf_counter() - started

    by_id = {event["id"]: event for event in batch}
    bad = {event["id"] for event in batch if event["label"] in ("spam", "fraud")}
    alerts, audits = job.read(job.station.topics.alerts), job.read(job.station.topics.audit)
    await job.label({"id": one["id"], "label": one["id"] in bad} for one in alerts + audits)
    summary.bad += len(bad)
    summary.alerts += len(alerts)
    summary.caught += sum(alert["id"] in bad for alert in alerts)
    summary.reviewed += len(alerts) + len(audits)
    if alerts and len(summary.examples) < SHOWN_ALERTS:
        event = by_id[alerts[0]["id"]]
        shown = event.get("text") or ", ".join(
            f"{k} {v}" for k, v in event.items() if k not in ("id", "ts", "user", "label")
        )
        summary.examples.append((shown, msgspec.convert(alerts[0], ScoreRecord)))
    return seconds
