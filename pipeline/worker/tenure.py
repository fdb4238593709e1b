"""One unbroken spell of holding the lease on learning."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Final, NamedTuple

from pipeline.learning.learner import LEASE_SECONDS
from state.errors import StoreError
from state.store import LEARNER, Store

RENEW_SECONDS: Final = 0.5


class Tenure(NamedTuple):
    holder: str
    over: asyncio.Event


@asynccontextmanager
async def tenure_if_free(store: Store, stopping: asyncio.Event) -> AsyncIterator[Tenure | None]:
    """A lease that has lapsed is never taken up again: another may have learnt meanwhile."""
    tenure = Tenure(f"worker-{secrets.token_hex(6)}", asyncio.Event())
    if not await store.hold(LEARNER, tenure.holder, LEASE_SECONDS):
        yield None
        return

    async def renew() -> None:
        with suppress(StoreError):
            while await store.renew(LEARNER, tenure.holder, LEASE_SECONDS):
                with suppress(TimeoutError):
                    await asyncio.wait_for(stopping.wait(), RENEW_SECONDS)
                    break
        tenure.over.set()

    renewing = asyncio.create_task(renew())
    try:
        yield tenure
    finally:
        renewing.cancel()
        with suppress(StoreError):
            await store.release(LEARNER, tenure.holder)
