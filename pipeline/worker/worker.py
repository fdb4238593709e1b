"""Puts a worker together, runs it, and takes it apart on SIGTERM."""

import asyncio
import signal
from contextlib import AsyncExitStack
from typing import Final

from pipeline.agents.app import running_agents
from pipeline.agents.station import Station
from pipeline.demo.embedded import rehearse
from pipeline.memory import settle_memory
from pipeline.metrics import Metrics
from pipeline.replica.opening import open_store
from pipeline.settings.service import Settings
from pipeline.shadow.shadowing import RECONSIDER_SECONDS, attach_shadows
from pipeline.stream.cluster import LOOK_SECONDS, Cluster
from pipeline.stream.publisher import Publisher
from pipeline.web.server import Service, serving
from pipeline.worker.crew import Crew
from pipeline.worker.footprint import redis_risks
from pipeline.worker.gauges import Gauges
from pipeline.worker.health import Health, log
from state.redis_store import RedisStore

GAUGE_SECONDS: Final = 2.0


async def run_worker(settings: Settings) -> None:
    health, metrics, crews = Health(), Metrics(), []
    for stop in (signal.SIGTERM, signal.SIGINT):  # before /healthz can say that the worker is up
        asyncio.get_running_loop().add_signal_handler(stop, health.stopping.set)
    async with AsyncExitStack() as stack:
        cluster = Cluster(settings)
        stack.push_async_callback(cluster.close)
        for name in settings.detectors:
            store = await stack.enter_async_context(open_store(settings, name))
            publisher = Publisher(settings.environment)
            stack.push_async_callback(publisher.close)
            station = Station(name, settings, store, publisher.publish, metrics.meters(name))
            crews.append(Crew(station, store, cluster, health))

        def problems() -> list[str]:
            starting = [f"{crew.station.name} is starting" for crew in crews if not crew.is_ready]
            stopping = ["stopping"] if health.stopping.is_set() else []
            return sorted(set(health.problems.values())) or stopping or starting

        stations = {crew.station.name: crew.station for crew in crews}
        shadows = attach_shadows([*stations.values()])
        await stack.enter_async_context(serving(Service(settings, stations, metrics, problems)))
        agents = await stack.enter_async_context(
            running_agents(settings.environment.prefix, [*stations.values()])
        )

        async with asyncio.TaskGroup() as tasks:
            support = [
                tasks.create_task(health.repeat("Kafka", cluster.look, LOOK_SECONDS)),
                tasks.create_task(_report_risks(settings, crews[0].store, health)),
            ]
            for gauges in map(Gauges, crews):
                metrics.sources.append(gauges.readings)
                looking = health.repeat("gauges", gauges.look_at_store, GAUGE_SECONDS)
                support.append(tasks.create_task(looking))
            # Compiling on the first batch would stall the heartbeats, and lose the partitions.
            await asyncio.to_thread(rehearse)
            settle_memory()
            for shadow in shadows:
                comparing = health.repeat("shadows", shadow.reconsider, RECONSIDER_SECONDS)
                support.append(tasks.create_task(comparing))
            log.info("running %s; HTTP on %s", ", ".join(stations), settings.environment.http)
            await asyncio.wait([tasks.create_task(crew.run(agents)) for crew in crews])
            for task in support:
                task.cancel()


async def _report_risks(settings: Settings, store: RedisStore, health: Health) -> None:
    async def report() -> None:
        for risk in await redis_risks(settings, store):
            log.warning(risk)

    while not await health.attempt("Redis", report):
        continue
