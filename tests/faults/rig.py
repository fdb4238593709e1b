"""Three workers under load, with a Kafka and a Redis that are theirs to break."""

import asyncio
import json
from contextlib import ExitStack, closing, contextmanager

from pipeline.replica.opening import open_replica
from pipeline.settings.loading import load_settings
from pipeline.stream.admin import Admin
from tests.faults import saboteur
from tests.faults.forked import ForkedWorker
from tests.faults.load import Load
from tests.faults.topics import Topics
from tests.servers import Kafka, Redis, wait_until

WORKERS = 3
SESSION_SECONDS = 2
CONFIG = f"""
[kafka]
partitions = 6
session_timeout = "{SESSION_SECONDS}s"
[detectors.fraud]
enabled = false
[detectors.spam]
emit_scores = true
journal_megabytes = 192
entity_capacity = 32768  # fewer than there are users, so that replicas must evict alike
"""
# Each write reaches the file before its reply, so killing the process loses nothing.
LOSES_NOTHING = {"appendfsync": "no", "rdbcompression": "no"}


class Rig:
    def __init__(self, folder, kafka, redis, per_second, seed):
        self.kafka, self.redis, self.traps = kafka, redis, folder / "workers"
        *self.workers, self.spare = (
            ForkedWorker(self.traps / str(n), kafka.address, redis.url, "deciban", CONFIG)
            for n in range(WORKERS + 1)
        )
        self.settings = load_settings(self.spare.environment)
        self.names, self.topics = self.settings.topics("spam"), Topics(kafka.address)
        self.load = Load(self.topics, self.names, per_second, seed)

    def wait_for(self, condition, what):
        """A worker that ends by itself would need a person."""

        def holds():
            ended = [one for one in self.workers if one.process.poll() is not None]
            if found := condition():
                return found
            assert not ended, f"a worker ended:\n{ended[0].log.read_text()[-3000:]}"
            return None

        return wait_until(holds, what)

    def spring(self, step, harm):
        """Returns the worker that came to harm."""
        saboteur.set_trap(self.traps, step, harm)
        return self.wait_for(
            lambda: next((w for w in self.workers if (w.folder / saboteur.SPRUNG).exists()), None),
            f"a worker to reach the step {step!r}",
        )

    def with_replica(self, work):
        """Gives `work` a replica that has not loaded yet."""

        async def opened():
            async with open_replica(self.settings, "spam") as replica:
                return await work(replica)

        return asyncio.run(opened())

    def wait_until_drained(self, *topics):
        with closing(Admin(self.settings.environment)) as admin:
            ends = {f"{t}:{n}": held.stop for (t, n), held in admin.offsets(topics).items()}

        async def is_drained(replica):
            positions = await replica.store.positions()
            return all(positions.get(name, 0) == end for name, end in ends.items())

        self.wait_for(lambda: self.with_replica(is_drained), f"{topics} to be read")

    def settle(self):
        async def has_work(replica):
            return await replica.store.outbox() or await replica.store.waiting()

        self.load.finish()
        self.wait_for(lambda: all(one.is_ready() for one in self.workers), "ready workers")
        self.wait_until_drained(*self.names.events, self.names.labels)
        self.wait_for(lambda: not self.with_replica(has_work), "the outbox and waiting labels")

    def digest(self, worker):
        wanted = worker.folder / saboteur.DIGEST_WANTED
        wanted.touch()
        self.wait_for(lambda: not wanted.exists(), "a worker's digest")
        return json.loads((worker.folder / saboteur.DIGEST).read_text())


@contextmanager
def running_rig(folder, per_second, seed):
    with ExitStack() as stack:
        kafka = stack.enter_context(Kafka(folder / "kafka"))
        redis = stack.enter_context(Redis(folder / "redis", settings=LOSES_NOTHING))
        rig = Rig(folder, kafka, redis, per_second, seed)
        stack.callback(lambda: [one.kill() for one in [*rig.workers, rig.spare] if one.process])
        for worker in rig.workers:
            worker.start(wait=False)
        for worker in rig.workers:
            worker.wait_until_ready()
        rig.load.start()
        stack.callback(rig.load.stop)
        yield rig
