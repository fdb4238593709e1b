"""Lets a command start a detector's first model, and never one in place of a lost model."""

from collections.abc import Callable
from contextlib import closing
from typing import Final

from pipeline.errors import Failure
from pipeline.replica.replica import Replica
from pipeline.settings.service import Settings

KAFKA_CONNECT_MS: Final = 2000  # short, since a model can do without Kafka


async def start_if_new(replica: Replica, settings: Settings, tell: Callable[[str], None]) -> None:
    """Workers that wait for their lost model would take a new one for it."""
    if await replica.store.summary() is not None:
        return
    from pipeline.stream.admin import Admin  # slow to import
    from pipeline.stream.traces import has_run, wiped

    try:
        with closing(Admin(settings.environment, KAFKA_CONNECT_MS)) as admin:
            # A worker that has just started has made the model before its first checkpoint.
            if has_run(admin, settings, replica.name) and await replica.store.summary() is None:
                raise wiped(settings, replica.name)
    except Failure:
        tell(f"Kafka does not answer, so {replica.name} is taken to be a new detector.")
    await replica.create()
