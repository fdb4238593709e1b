"""Where a run gets its ordinary Kafka and Redis: the environment, Docker, or local processes."""

import functools
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import docker

from tests.servers.kafka import Kafka
from tests.servers.redis import Redis

KAFKA_IMAGE = "confluentinc/cp-kafka:7.9.0"
REDIS_IMAGE = "redis:7.4-alpine"


@functools.cache
def docker_answers() -> bool:
    try:
        with closing(docker.from_env(timeout=5)) as engine:
            return engine.ping()
    except (docker.errors.DockerException, OSError):
        return False


@contextmanager
def kafka_address(folder: Path) -> Iterator[str]:
    if running := os.environ.get("DECIBAN_TEST_KAFKA"):
        yield running
    elif docker_answers():
        from testcontainers.community.kafka import KafkaContainer

        container = KafkaContainer(KAFKA_IMAGE).with_kraft()
        container.with_envs(
            KAFKA_AUTO_CREATE_TOPICS_ENABLE="false",
            KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS="1000",
            KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR="1",
            KAFKA_TRANSACTION_STATE_LOG_MIN_ISR="1",
        )
        with container:
            yield container.get_bootstrap_server()
    else:
        with Kafka(folder) as server:
            yield server.address


@contextmanager
def redis_address(folder: Path) -> Iterator[str]:
    if running := os.environ.get("DECIBAN_TEST_REDIS"):
        yield running
    elif docker_answers():
        from testcontainers.community.redis import RedisContainer

        with RedisContainer(REDIS_IMAGE).with_command("redis-server --appendonly yes") as container:
            host, port = container.get_container_host_ip(), container.get_exposed_port(6379)
            yield f"redis://{host}:{port}/0"
    else:
        with Redis(folder) as server:
            yield server.url
