"""Real servers for the tests and the benchmarks. Each listens on loopback only.

with Kafka(folder / "kafka") as kafka, Redis(folder / "redis") as redis:
    kafka.kill()
    kafka.start()  # the same port and data
"""

from tests.servers.kafka import Kafka
from tests.servers.ports import free_port
from tests.servers.process import Server
from tests.servers.prometheus import Prometheus
from tests.servers.redis import Redis, Sentinel
from tests.servers.tls import Certificates, issue_certificates
from tests.servers.waiting import assert_becomes, wait_until
from tests.servers.worker import Worker

__all__ = [
    "Certificates",
    "Kafka",
    "Prometheus",
    "Redis",
    "Sentinel",
    "Server",
    "Worker",
    "assert_becomes",
    "free_port",
    "issue_certificates",
    "wait_until",
]
