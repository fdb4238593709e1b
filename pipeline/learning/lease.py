"""Lets a command be the learner for a while."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pipeline.learning.learner import LEASE_SECONDS, Learner
from pipeline.replica.replica import Replica
from state.store import LEARNER


@asynccontextmanager
async def as_learner(replica: Replica) -> AsyncIterator[Learner]:
    """Take the lease from whichever worker has it. Labels from the stream wait meanwhile."""
    holder, store = f"command-{secrets.token_hex(6)}", replica.store
    # Long enough for the kernels' first compilation, which stalls the renewals.
    seconds = 12 * LEASE_SECONDS

    async def renew() -> None:
        while await store.renew(LEARNER, holder, seconds):
            await asyncio.sleep(LEASE_SECONDS)

    await store.hold(LEARNER, holder, seconds, seize=True)
    renewing = asyncio.create_task(renew())
    try:
        await replica.refresh()
        yield Learner(replica, holder)
    finally:
        renewing.cancel()
        await asyncio.gather(renewing, return_exceptions=True)
        await store.release(LEARNER, holder)
