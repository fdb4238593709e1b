"""A detector's store in Redis, from the settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pipeline.detector.detector import Detector
from pipeline.errors import BadInput
from pipeline.replica.replica import NoModel, Replica
from pipeline.replica.shelves import shelves_of
from pipeline.settings.service import Settings
from state.redis_store import RedisStore


@asynccontextmanager
async def open_store(settings: Settings, name: str) -> AsyncIterator[RedisStore]:
    environment = settings.environment
    store = RedisStore(environment.redis, environment.prefix, name, environment.redis_password)
    try:
        yield store
    finally:
        await store.close()


@asynccontextmanager
async def open_replica(settings: Settings, name: str) -> AsyncIterator[Replica]:
    """It loads on its first use. What it writes holds on every worker by the time it closes."""
    async with open_store(settings, name) as store:
        yield (replica := Replica(name, settings.detector(name), store))
        await replica.heard()


async def load_detector(settings: Settings, name: str) -> Detector:
    """A copy as of now, which nothing keeps in step."""
    async with open_replica(settings, name) as replica:
        return await replica.refresh()


async def only_trained(settings: Settings, preferred: str = "") -> str:
    """The one detector that a command can mean, when none is named."""
    stored, trained = [], []
    for name in settings.detectors:
        async with open_store(settings, name) as store:
            if await store.summary():
                stored.append(name)
            if (await store.shelf_use(shelves_of(settings.detector(name)).ledger.name)).size:
                trained.append(name)
    if not stored:
        raise NoModel("deciban")
    if preferred in trained:
        return preferred
    if len(trained or stored) > 1:
        raise BadInput(f"add --detector with one of {', '.join(trained or stored)}")
    return (trained or stored)[0]
