"""Keeps our topics in being, and tells the feeds when the cluster is away or a topic changes."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Final, TypeVar

from pipeline.errors import Failure
from pipeline.settings.service import Settings
from pipeline.stream.admin import Admin, Layout

LOOK_SECONDS: Final = 2.0
Answer = TypeVar("Answer")


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._admin = Admin(settings.environment)
        self._thread = ThreadPoolExecutor(1)  # the admin client serves one caller at a time
        self._own: dict[str, int] = {}
        self._all: set[str] = set()
        for name in settings.detectors:
            self._own |= settings.own_topics(name)
            self._all |= {*self._own, *settings.topics(name).events, settings.topics(name).labels}
        self._layouts: dict[str, Layout] = {}
        self.reached = asyncio.Event()

    async def ask(self, question: Callable[[Admin], Answer]) -> Answer:
        return await asyncio.get_running_loop().run_in_executor(self._thread, question, self._admin)

    async def look(self) -> None:
        try:
            self._layouts = await self.ask(self._create_and_describe)
        except Failure:
            self.reached.clear()
            raise
        self.reached.set()

    def layouts(self, topics: Sequence[str]) -> dict[str, Layout]:
        """As of the last look."""
        for topic in topics:
            if topic not in self._layouts:
                raise Failure(f"the topic {topic} does not exist; deciban does not create it")
        return {topic: self._layouts[topic] for topic in topics}

    async def close(self) -> None:
        await self.ask(Admin.close)
        self._thread.shutdown()

    def _create_and_describe(self, admin: Admin) -> dict[str, Layout]:
        layouts = admin.layouts(self._all)
        if self._own.keys() <= layouts.keys():
            return layouts
        admin.create_missing(self._own)
        return admin.layouts(self._all)
