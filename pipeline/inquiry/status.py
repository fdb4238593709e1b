"""How a detector is doing, and what to do about anything wrong."""

import asyncio
import time
from contextlib import closing
from typing import Final

import msgspec

from pipeline.advice import advice
from pipeline.errors import Failure
from pipeline.replica.opening import open_replica, open_store
from pipeline.replica.replica import Replica
from pipeline.settings.service import Settings
from pipeline.shadow.comparing import Comparison, compare
from pipeline.stream.admin import Admin
from pipeline.stream.traces import has_run, wiped
from scoring.outcomes.quality import Estimate, Quality, quality

ESTIMATES: Final = (
    "precision",
    "recall",
    "false_alarm_rate",
    "negative_predictive_value",
    "false_alarms_per_catch",
    "calibration",
    "cost_saved",
)


class Status(msgspec.Struct, kw_only=True):
    """What cannot be known yet is None."""

    workers: int | None = None
    lag: int | None = None
    label_lag: int | None = None
    labels_learnt: int = 0
    labels_waiting: int = 0
    base_rate: float | None = None
    expected_precision: float | None = None
    drift: float | None = None
    estimates: dict[str, dict[str, float]] = {}  # each with its value, low and high
    shadow: Comparison | None = None
    redis_bytes: int = 0
    journal_reach_seconds: float | None = None
    alerts_reach_seconds: float | None = None
    advice: list[str] = []


class Overview(msgspec.Struct):
    detectors: dict[str, Status]
    warnings: list[str]


def overview(settings: Settings, names: list[str]) -> tuple[Overview, Failure | None]:
    """With the failure to reach Kafka, if any: what Redis knows is still worth showing."""
    found, positions = asyncio.run(_ask_redis(settings, names))
    try:
        with closing(Admin(settings.environment)) as admin:
            for name, status in found.detectors.items():
                _add_stream(status, admin, settings, name, positions[name])
            letters = settings.topics(names[0]).dead_letters
            if count := sum(map(len, admin.offsets([letters]).values())):
                advice = "Their headers name the causes."
                found.warnings.append(f"{letters} holds {count:,} records. {advice}")
    except Failure as failure:
        return found, failure
    return found, None


async def _ask_redis(
    settings: Settings, names: list[str]
) -> tuple[Overview, dict[str, dict[str, int]]]:
    """With each detector's positions in its topics."""
    statuses, positions = {}, {}
    for name in names:
        async with open_replica(settings, name) as replica:
            positions[name] = await replica.store.positions()
            if not replica.settings.shadow_of:
                statuses[name] = await _of_store(replica)
                continue
            async with open_replica(settings, replica.settings.shadow_of) as live:
                statuses[name] = await _of_shadow(live, replica)
                positions[name] = await live.store.positions() | positions[name]
    async with open_store(settings, names[0]) as store:
        return Overview(statuses, await store.risks()), positions


async def _of_store(replica: Replica) -> Status:
    store, summary = replica.store, await replica.store.summary()
    if summary is None:
        return Status(advice=["There is no model yet. Run `deciban train FILE` or `deciban run`."])
    model = (await replica.refresh()).model
    known: Quality = quality(model)
    uses = {shelf: await store.shelf_use(shelf.name) for shelf in replica.shelves}
    journal, alerts = (
        uses[one].oldest for one in (replica.shelves.journal, replica.shelves.alerts)
    )
    estimates: dict[str, Estimate | None] = {name: getattr(known, name) for name in ESTIMATES}
    return Status(
        labels_learnt=int(model.learnt.label_count[0]),
        labels_waiting=len(await store.waiting()),
        base_rate=float(known.base_rate),
        expected_precision=known.expected_precision and float(known.expected_precision),
        drift=known.drift and float(known.drift),
        estimates={
            name: dict(zip(one._fields, map(float, one), strict=True))
            for name, one in estimates.items()
            if one
        },
        redis_bytes=summary.snapshot.size + summary.log_weight + sum(u.size for u in uses.values()),
        journal_reach_seconds=journal and time.time() - journal,
        alerts_reach_seconds=alerts and time.time() - alerts,
        advice=advice(known, model.policy),
    )


async def _of_shadow(live: Replica, shadow: Replica) -> Status:
    """Its counts are of the live detector's decisions, so only its calibration is its own."""
    status = await _of_store(shadow)
    status.estimates = {key: one for key, one in status.estimates.items() if key == "calibration"}
    status.shadow, status.expected_precision = await compare(live, shadow), None
    if status.labels_learnt:
        status.advice = []
    return status


def _add_stream(
    status: Status, admin: Admin, settings: Settings, name: str, positions: dict[str, int]
) -> None:
    topics = settings.topics(name)

    def lag(of: list[str]) -> int:
        return sum(
            len(range(max(positions.get(f"{topic}:{number}", 0), held.start), held.stop))
            for (topic, number), held in admin.offsets(of).items()
        )

    status.workers = admin.members(settings.events_group(settings.detector(name).shadow_of or name))
    status.lag, status.label_lag = lag([*topics.events]), lag([topics.labels])
    missing = {*topics.events, topics.labels} - {*admin.layouts([*topics.events, topics.labels])}
    pressing = [
        f"The topic {topic} does not exist. Create it, or correct its name in the settings."
        for topic in sorted(missing - settings.own_topics(name).keys())
    ]
    if status.base_rate is None and has_run(admin, settings, name):
        status.advice = [f"{wiped(settings, name)}."]
    elif not status.workers:
        pressing.append("No worker is running. Start one with `deciban run`.")
    status.advice = [*pressing, *status.advice]
