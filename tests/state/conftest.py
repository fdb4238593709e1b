"""Stores whose calls block, so that a test reads as a list of steps."""

import asyncio

import pytest

from state.memory_store import MemoryStore
from state.redis_store import RedisStore
from state.store import Mark


class Blocking:
    def __init__(self, store, runner):
        self._store, self._runner = store, runner

    def __getattr__(self, name):
        method = getattr(self._store, name)
        return lambda *given, **named: self._runner.run(method(*given, **named))

    def begin(self, chunks=(b"first",)) -> Mark:
        self.create(self.stage(chunks))
        return self.summary().snapshot_mark

    def log_after(self, mark):
        entries, more = [], True
        while more:
            stretch, mark, more = self.read_log(mark)
            entries += stretch
        return entries


@pytest.fixture
def open_store(prefix):
    """Call it with a Redis URL, or with nothing for the memory store."""
    opened = []
    with asyncio.Runner() as runner:

        def open_one(url=None, password=""):
            store = RedisStore(url, prefix, "spam", password) if url else MemoryStore()
            opened.append(Blocking(store, runner))
            return opened[-1]

        yield open_one
        for store in opened:
            store.close()
