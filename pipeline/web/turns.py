"""Lets concurrent requests share one piece of work. A lone request waits for nobody."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Ask = TypeVar("Ask")
Answer = TypeVar("Answer")


class Turns(Generic[Ask, Answer]):
    """`serve` answers the asks of one turn in their order. Those that come meanwhile are the next.

    It runs in a task of its own, so a request that is cancelled never interrupts it.
    """

    def __init__(self, serve: Callable[[list[Ask]], Awaitable[Sequence[Answer]]]) -> None:
        self._serve = serve
        self._waiting: deque[tuple[Ask, float, asyncio.Future[Answer]]] = deque()
        self._serving: asyncio.Task[None] | None = None

    def ask(self, ask: Ask, share: float) -> asyncio.Future[Answer]:
        """`share` is how much of a turn it fills."""
        loop = asyncio.get_running_loop()
        answer = loop.create_future()
        self._waiting.append((ask, share, answer))
        self._serving = self._serving or loop.create_task(self._serve_all())
        return answer

    async def _serve_all(self) -> None:
        while self._waiting:
            asks: list[Ask] = []
            futures, filled = [], 0.0
            while self._waiting and (not asks or filled + self._waiting[0][1] <= 1):
                ask, share, future = self._waiting.popleft()
                asks.append(ask)
                futures.append(future)
                filled += share
            try:
                for future, answer in zip(futures, await self._serve(asks), strict=True):
                    if not future.done():
                        future.set_result(answer)
            except Exception as error:
                for future in futures:
                    if not future.done():
                        future.set_exception(error)
        self._serving = None
