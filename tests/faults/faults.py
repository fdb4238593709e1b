"""Every fault that the suite injects. Each takes the rig and a source of chance."""

import signal
import time
from contextlib import contextmanager
from functools import partial

from pipeline.learning.learner import LEASE_SECONDS
from state.connection import TIMEOUT_SECONDS
from tests.faults import saboteur
from tests.faults.rig import SESSION_SECONDS
from tests.servers import wait_until


@contextmanager
def harmed(rig, step, harm):
    victim = rig.spring(step, harm)
    yield victim
    (victim.folder / saboteur.SPRUNG).unlink()


def kill_at(step, rig, _):
    with harmed(rig, step, "kill") as victim:
        assert victim.process.wait(60) == -signal.SIGKILL
    victim.start(wait=False)


def pause_at(step, seconds, rig, _):
    with harmed(rig, step, "pause") as victim:
        time.sleep(seconds + 1.5)
    victim.resume()


def disturb_at(step, harm, rig, _):
    with harmed(rig, step, harm):
        time.sleep(0.5)


def stop(worker):
    wait_until(lambda: worker.page("/healthz"), "a worker that has started")
    assert worker.stop() == 0, worker.log.read_text()[-3000:]


def restart_each_worker(rig, _):
    for worker in rig.workers:
        stop(worker)
        worker.start()


def add_and_remove_a_worker(rig, random):
    rig.spare.start()
    leaving = rig.workers.pop(random.randrange(len(rig.workers)))
    rig.workers.append(rig.spare)
    rig.spare = leaving
    stop(leaving)


def add_a_partition(rig, _):
    rig.topics.add_partition(rig.names.events[0])


def delete(topic, rig, _):
    """The workers make it again, without the partitions added. What it held unread is gone."""
    with rig.load.paused():
        rig.wait_until_drained(topic)
        rig.topics.delete(topic)
        rig.wait_for(lambda: rig.topics.partitions(topic), "the topic to be made again")


def kill_redis(rig, random):
    rig.redis.kill()
    time.sleep(random.uniform(0, 2))
    rig.redis.start()


def fill_redis(rig, _):
    with rig.redis.client() as client:
        client.config_set("maxmemory", client.info("memory")["used_memory"] // 2)
        rig.wait_for(
            lambda: any("it is full" in one.page("/readyz") for one in rig.workers),
            "a worker to find Redis full",
        )
        time.sleep(1)
        client.config_set("maxmemory", 0)


def freeze(server, seconds, rig, _):
    """Requests time out, and are carried out later all the same."""
    getattr(rig, server).pause()
    time.sleep(seconds)
    getattr(rig, server).resume()


def kill_every_worker(rig, _):
    for worker in rig.workers:
        worker.kill()
    for worker in rig.workers:
        worker.start(wait=False)


def kill_kafka(rig, _):
    rig.kafka.kill()
    rig.kafka.start()


def lose_a_second_of_redis(rig, _):
    """As a power cut does under `appendfsync everysec`. It is measured apart from the others."""
    rig.wait_for(lambda: all(one.is_ready() for one in rig.workers), "ready workers")
    time.sleep(3)
    with rig.redis.client() as client:
        client.config_set("auto-aof-rewrite-percentage", 0)
        wait_until(lambda: not client.info()["aof_rewrite_in_progress"], "the file's rewrite")
    [appended] = rig.redis.folder.glob("appendonlydir/*.incr.aof")
    kept = appended.stat().st_size
    time.sleep(1)
    rig.redis.kill()
    with appended.open("r+b") as opened:
        opened.truncate(kept)
    rig.redis.start()


STEPS = (*saboteur.BATCH_STEPS, *saboteur.LEARNING_STEPS, *saboteur.SNAPSHOT_STEPS)
QUICK_FAULTS = {
    **{f"SIGKILL when {step}": partial(kill_at, step) for step in STEPS},
    "pause before a commit": partial(pause_at, "scored", SESSION_SECONDS),
    "pause of the learner": partial(pause_at, "taught", LEASE_SECONDS),
    "connections cut before a commit": partial(disturb_at, "scored", "cut"),
    "connections cut while sending": partial(disturb_at, "half sent", "cut"),
    "reply to a commit lost": partial(disturb_at, "committed", "lose reply"),
    "reply to the learner lost": partial(disturb_at, "learnt", "lose reply"),
    "rolling restart": restart_each_worker,
    "worker added and one removed": add_and_remove_a_worker,
    "partition added": add_a_partition,
    "topic deleted and made again": partial(delete, "deciban.messages"),
    "Redis killed": kill_redis,
    "Redis full": fill_redis,
    "Kafka killed": kill_kafka,
}
FAULTS = QUICK_FAULTS | {
    "every worker killed": kill_every_worker,
    "labels topic deleted and made again": partial(delete, "deciban.labels.spam"),
    "Redis frozen": partial(freeze, "redis", TIMEOUT_SECONDS + 1),
    "Kafka frozen": partial(freeze, "kafka", 8),
}
