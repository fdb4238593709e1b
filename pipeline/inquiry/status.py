"""How a detector is doing, and what to do about anything wrong."""

import time
from typing import Final

import msgspec

from pipeline import durations
from pipeline.advice import advice
from pipeline.phrases import figure, frequency, percent
from pipeline.replica.replica import Replica
from pipeline.settings.service import Settings
from pipeline.shadow.comparing import Comparison, compare, in_words
from pipeline.stream.admin import Admin
from pipeline.stream.traces import has_run, wiped
from scoring.outcomes.quality import Estimate, Quality, quality

ESTIMATES: Final = {
    "precision": "precision",
    "recall": "recall",
    "false_alarm_rate": "false-alarm rate",
    "negative_predictive_value": "allowed events that are good",
    "false_alarms_per_catch": "false alarms a catch",
    "calibration": "mean probability ÷ true rate",
    "cost_saved": "cost saved",
}
PLAIN_NUMBERS: Final = ("false_alarms_per_catch", "calibration")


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


async def of_store(replica: Replica) -> Status:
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


async def of_shadow(live: Replica, shadow: Replica) -> Status:
    """Its counts are of the live detector's decisions, so only its calibration is its own."""
    status = await of_store(shadow)
    status.estimates = {key: one for key, one in status.estimates.items() if key == "calibration"}
    status.shadow, status.expected_precision = await compare(live, shadow), None
    if status.labels_learnt:
        status.advice = []
    return status


def add_stream(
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


def describe(name: str, status: Status) -> str:
    rows = {}
    if status.workers is not None:
        rows["workers"] = f"{status.workers}"
        rows["lag"] = f"{status.lag:,} events and {status.label_lag:,} labels"
    waiting = f"; {status.labels_waiting:,} wait for their events" if status.labels_waiting else ""
    rows["labels learnt"] = f"{status.labels_learnt:,}{waiting}"
    if status.base_rate is not None:
        rows["base rate"] = f"{percent(status.base_rate)}, or {frequency(status.base_rate)}"
        if status.shadow:
            rows[f"cheaper than {status.shadow.live}"] = in_words(status.shadow)
        else:
            rows["precision"] = "not known yet"
    for key, estimate in status.estimates.items():
        value, low, high = map(figure if key in PLAIN_NUMBERS else percent, estimate.values())
        rows[ESTIMATES[key]] = value if low == high else f"{value}  (90% sure: {low} to {high})"
    if status.expected_precision is not None:
        rows["precision that it expects"] = percent(status.expected_precision)
    for events, reach in (
        ("any event", status.journal_reach_seconds),
        ("an alert", status.alerts_reach_seconds),
    ):
        if reach is not None:
            rows[f"labels by id reach {events}"] = f"{durations.spoken(reach)} back"
    rows["in Redis"] = f"{status.redis_bytes / 1e6:,.1f} MB"
    width = max(map(len, rows))
    table = (f"  {key:{width}}  {value}" for key, value in rows.items())
    return "\n".join([name, *table, *(f"  → {line}" for line in status.advice)])
