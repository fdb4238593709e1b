"""Keeps a task going through outages, and remembers what stands in its way."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Final

from pipeline.errors import BadInput, Failure, Interrupted
from state.errors import Refused, StoreError

RETRY_SECONDS: Final = 0.5
log = logging.getLogger("deciban")


class Health:
    def __init__(self) -> None:
        self.problems: dict[str, str] = {}  # by task
        self.stopping = asyncio.Event()

    async def attempt(self, task: str, step: Callable[[], Awaitable[object]]) -> bool:
        """Any other error is a bug or a wrong setting, and ends the worker with nothing lost."""
        try:
            await step()
        except BadInput:
            raise
        except (Refused, Interrupted) as reason:
            log.info("%s starts again: %s", task, reason)
        except (Failure, StoreError) as failure:
            # One outage reaches many tasks, in several wordings, many times.
            subject = str(failure).partition(": ")[0]
            if not any(known.startswith(subject) for known in self.problems.values()):
                log.error("%s. Waiting.", str(failure).rstrip("."))
            self.problems[task] = str(failure)
        else:
            self.mend(task)
            return True
        await asyncio.sleep(RETRY_SECONDS)
        return False

    async def repeat(self, task: str, step: Callable[[], Awaitable[object]], pause: float) -> None:
        while True:
            if await self.attempt(task, step) and pause:
                await asyncio.sleep(pause)

    def mend(self, task: str) -> None:
        if self.problems.pop(task, None) and not self.problems:
            log.info("working again")
