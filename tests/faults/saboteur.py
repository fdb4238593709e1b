"""Runs inside a worker. It wraps the worker's steps, and does harm at the one that a trap names.

A trap is a file. The first worker to reach its step takes it, by moving it to its own folder.
"""

import hashlib
import json
import os
import signal
import socket
from contextlib import suppress
from pathlib import Path

import numpy as np
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from pipeline.agents.station import Station
from pipeline.replica.patches import arrays_of
from pipeline.replica.replica import Replica
from pipeline.stream.publisher import Publisher
from state.errors import Unavailable
from state.redis_store import CHUNKS_A_TRIP, RedisStore

BATCH_STEPS = ("fetched", "scored", "committed", "sending", "half sent", "sent", "checkpointed")
LEARNING_STEPS = ("taught", "learnt")
SNAPSHOT_STEPS = ("half staged", "staged", "published")
SPRUNG, DIGEST_WANTED, DIGEST = "sprung", "digest wanted", "digest"


def set_trap(folder: Path, step: str, harm: str) -> None:
    (folder / "draft").write_text(harm)
    (folder / "draft").rename(folder / step)


def digest_of(model) -> dict[str, str]:
    arrays = arrays_of(model).items()
    return {name: hashlib.sha1(array.view(np.uint8)).hexdigest() for name, array in arrays}


def cut_connections() -> None:
    """Those that this process made, and not those to its HTTP server."""
    http_port = int(os.environ["DECIBAN_HTTP"].rpartition(":")[2])
    for descriptor in Path("/dev/fd").iterdir():
        if descriptor.is_socket():
            with socket.socket(fileno=os.dup(int(descriptor.name))) as one, suppress(OSError):
                if one.family == socket.AF_INET and one.getsockname()[1] != http_port:
                    one.shutdown(socket.SHUT_RDWR)


def lose_reply() -> None:
    raise Unavailable("cannot use Redis: the reply was lost")


HARMS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "pause": lambda: os.kill(os.getpid(), signal.SIGSTOP),
    "cut": cut_connections,
    "lose reply": lose_reply,
}


def install(folder: Path) -> None:
    traps = folder.parent

    def reach(step):
        try:
            harm = (traps / step).read_text()
            (traps / step).rename(folder / SPRUNG)
        except FileNotFoundError:
            return
        HARMS[harm]()

    def around(owner, name, before=None, after=None, when=lambda *_: True):
        @replacing(owner, name)
        async def _(step, self, *given, **named):
            counts = when(*given)
            if before and counts:
                reach(before)
            result = await step(self, *given, **named)
            if after and counts:
                reach(after)
            return result

    around(Station, "take", "fetched", when=lambda batch, _: len(batch))
    around(RedisStore, "commit", "scored", "committed", lambda one: one.outbox and not one.learner)
    around(Publisher, "publish", "sending", "sent")
    around(AIOKafkaProducer, "send_batch", after="half sent")
    around(AIOKafkaConsumer, "commit", after="checkpointed")
    around(RedisStore, "commit", "taught", "learnt", lambda one: one.entries and one.learner)
    around(RedisStore, "publish", "staged", "published")

    @replacing(RedisStore, "stage")
    async def _(stage, self, chunks):
        def watched():
            for number, chunk in enumerate(chunks):
                if number > CHUNKS_A_TRIP:
                    reach("half staged")
                yield chunk

        return await stage(self, watched())

    @replacing(Replica, "needs_snapshot")
    async def _(needs_snapshot, self):
        return any((traps / step).exists() for step in SNAPSHOT_STEPS) or await needs_snapshot(self)

    @replacing(Replica, "refresh")
    async def _(refresh, self):
        is_wanted = (folder / DIGEST_WANTED).exists()  # first, so that it reads the log afterwards
        detector = await refresh(self)
        if is_wanted:
            (folder / DIGEST).write_text(json.dumps(digest_of(detector.model)))
            (folder / DIGEST_WANTED).unlink(missing_ok=True)
        return detector


def replacing(owner, name):
    """The new method gets the old one as its first argument."""

    def replace(method):
        old = getattr(owner, name)
        setattr(owner, name, lambda *given, **named: method(old, *given, **named))

    return replace
