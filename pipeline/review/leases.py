"""Keeps two reviewers off one case, whichever workers they use."""

from typing import Final, NamedTuple

from state.store import Store

READING_SECONDS: Final = 600  # from the last time that the case was shown
LEARNING_SECONDS: Final = 120  # keeps a labelled case out of sight until the ledger has it


class Leases(NamedTuple):
    store: Store
    reviewer: str

    async def take(self, case: int) -> bool:
        return await self.store.hold(_name(case), self.reviewer, READING_SECONDS)

    async def release(self, case: int) -> None:
        await self.store.release(_name(case), self.reviewer)

    async def is_free(self, case: int) -> bool:
        return await self.store.hold(_name(case), "nobody", 0)

    async def close(self, case: int) -> None:
        """Call it for a case that is taken. Even this reviewer cannot take it again."""
        await self.store.hold(_name(case), self._closer, LEARNING_SECONDS, seize=True)

    async def reopen(self, case: int) -> bool:
        """False if the case has passed to someone else."""
        if not await self.store.hold(_name(case), self._closer, LEARNING_SECONDS):
            return False
        return await self.store.hold(_name(case), self.reviewer, READING_SECONDS, seize=True)

    @property
    def _closer(self) -> str:
        return f"closed by {self.reviewer}"


def _name(case: int) -> str:
    return f"case:{case:016x}"
