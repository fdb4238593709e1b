"""A detector's store in Redis, from the settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pipeline.detector.detector import Detector
from pipeline.replica.replica import Replica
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
    """It loads on its first use."""
    async with open_store(settings, name) as store:
        yield Replica(name, settings.detector(name), store)


async def load_detector(settings: Settings, name: str) -> Detector:
    """A copy as of now, which nothing keeps in step."""
    async with open_replica(settings, name) as replica:
        return await replica.refresh()
