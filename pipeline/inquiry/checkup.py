"""Tries each connection that a worker would make. It creates, joins and commits nothing."""

import asyncio
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Final, Literal

import msgspec

from pipeline.errors import Failure
from pipeline.inquiry.samples import Sample, missing_entities, missing_paths, samples_of
from pipeline.intake.registry import SchemaRegistry
from pipeline.intake.syntax import Record
from pipeline.intake.wire import Unwrapper
from pipeline.replica.opening import open_replica, open_store
from pipeline.settings.service import Settings
from pipeline.stream.admin import Admin
from pipeline.stream.following import recent
from pipeline.stream.traces import has_run, wiped
from pipeline.worker.footprint import redis_risks
from state.errors import StoreError

Level = Literal["ok", "warning", "problem"]
_ANY_SCHEMA: Final = 2**31 - 1  # a registry that says it has none has answered


class Finding(msgspec.Struct, frozen=True):
    level: Level
    subject: str
    message: str


class Checkup(msgspec.Struct):
    findings: list[Finding] = []
    samples: dict[str, list[Sample]] = {}  # by detector

    def note(self, level: Level, subject: str, message: str) -> None:
        self.findings.append(Finding(level, subject, message))

    @contextmanager
    def trying(self, subject: str) -> Iterator[None]:
        """One server's failure does not hide how the others are."""
        try:
            yield
        except (Failure, StoreError) as failure:
            self.note("problem", subject, str(failure))


def check_up(settings: Settings, names: list[str], records: int) -> Checkup:
    checkup, environment, registry = Checkup(), settings.environment, None
    checkup.note("ok", "settings", environment.config or "the defaults; DECIBAN_CONFIG is unset")
    unstored: list[str] = []
    with checkup.trying("Redis"):
        unstored = asyncio.run(_check_redis(checkup, settings, names))
    if any(settings.detector(name).format == "registry" for name in names):
        with checkup.trying("registry"):
            asked = SchemaRegistry(environment.schema_registry)
            asked.by_id(_ANY_SCHEMA)
            checkup.note("ok", "registry", asked.address)
            registry = asked
    with checkup.trying("Kafka"), closing(Admin(environment)) as admin:
        admin.layouts([settings.topics(names[0]).alerts])
        checkup.note("ok", "Kafka", environment.kafka.rpartition("@")[2])
        for name in names:
            with checkup.trying(name):
                if name in unstored:
                    if has_run(admin, settings, name):
                        raise wiped(settings, name)
                    checkup.note("ok", name, "no model yet; `train` or `run` starts one")
                has_input = _check_topics(checkup, settings, name, admin)
                if has_input and (registry or settings.detector(name).format != "registry"):
                    _check_records(checkup, settings, name, records, registry)
    return checkup


async def _check_redis(checkup: Checkup, settings: Settings, names: list[str]) -> list[str]:
    """Returns the detectors that have no model."""
    unstored = []
    async with open_store(settings, names[0]) as store:
        risks = await redis_risks(settings, store)
        checkup.note("ok", "Redis", store.address)
    for risk in risks:
        checkup.note("warning", "Redis", risk)
    for name in names:
        with checkup.trying(name):
            async with open_replica(settings, name) as replica:
                if await replica.store.summary() is None:
                    unstored.append(name)
                    continue
                labels = (await replica.refresh()).model.learnt.label_count[0]
                checkup.note("ok", name, f"its model has learnt {labels:,} labels")
    return unstored


def _check_topics(checkup: Checkup, settings: Settings, name: str, admin: Admin) -> bool:
    """Says whether any of its input topics exists."""
    topics, own = settings.topics(name), settings.own_topics(name)
    inputs = [*topics.events, topics.labels]
    layouts = admin.layouts({*inputs, *own})
    for topic in inputs:
        if topic in layouts:
            checkup.note("ok", name, f"reads {topic}, of {layouts[topic].partitions} partitions")
        elif topic not in own:
            checkup.note("problem", name, f"the topic {topic} does not exist")
    if new := [topic for topic in own if topic not in layouts]:
        checkup.note("ok", name, f"`run` will create {', '.join(new)}")
    return any(topic in layouts for topic in topics.events)


def _check_records(
    checkup: Checkup, settings: Settings, name: str, count: int, registry: SchemaRegistry | None
) -> None:
    detector = settings.detector(name)
    records = recent(settings.environment, settings.topics(name).events, count)
    raw = [record.value for record in records]
    values: list[Record] = [*raw]
    if registry and detector.format == "registry":
        values = asyncio.run(Unwrapper(registry, detector.fields).unwrap(raw))
    samples = checkup.samples[name] = samples_of(detector.fields, records, values)
    if unreadable := sum(sample.problem is not None for sample in samples):
        level: Level = "problem" if unreadable == len(samples) else "warning"
        checkup.note(level, name, f"{unreadable} of the last {len(samples)} records cannot be read")
    for warning in (
        *missing_paths(detector.fields, values),
        *missing_entities(detector.rules, samples),
    ):
        checkup.note("warning", name, warning)
