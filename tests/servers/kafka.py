"""One Apache Kafka broker, run from its Maven Central jars."""

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from tests.servers.ports import LOOPBACK, free_port
from tests.servers.process import Server, program
from tests.servers.tls import Certificates

POM = Path(__file__).with_name("pom.xml")
CLUSTER_ID = "ZGVjaWJhbi10ZXN0LTAwMQ"
STARTED = b"Kafka Server started"
SCRAM_MECHANISMS = ("SCRAM-SHA-256", "SCRAM-SHA-512")
# The first compiler tier alone and no collector threads: a quick start that leaves the CPU free.
LIGHT_JVM = ("-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")

ONE_SMALL_BROKER = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "log.dirs": "data",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "OPEN",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "log.cleaner.backoff.ms": 500,
    "log.index.size.max.bytes": 1 << 20,
    "log.segment.delete.delay.ms": 1000,
    "num.io.threads": 2,
    "num.network.threads": 1,
    "background.threads": 2,
    # A killed broker may register again only once its old session has run out.
    "broker.heartbeat.interval.ms": 1000,
    "broker.session.timeout.ms": 6000,
}


class Kafka(Server):
    """`address` is always open. `tls` or `users` (name to password) adds `secure_address`.

    That listener speaks `security_protocol`; with users it takes PLAIN and both SCRAMs.
    """

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        *,
        tls: Certificates | None = None,
        users: Mapping[str, str] | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(folder, port)
        self.users = users or {}
        self.security_protocol = ("SASL_" if users else "") + ("SSL" if tls else "PLAINTEXT")
        self.secure_address = f"{LOOPBACK}:{free_port()}" if tls or users else None
        properties = ONE_SMALL_BROKER | self._listeners() | _security(tls, self.users)
        properties |= settings or {}
        lines = [f"{key}={value}\n" for key, value in properties.items()]
        (folder / "server.properties").write_text("".join(lines))

    def _listeners(self) -> dict[str, object]:
        controller = f"{LOOPBACK}:{free_port()}"
        secure = f",SECURE://{self.secure_address}" if self.secure_address else ""
        return {
            "listeners": f"OPEN://{self.address},CONTROLLER://{controller}{secure}",
            "controller.quorum.voters": f"1@{controller}",
            "listener.security.protocol.map": (
                f"OPEN:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:{self.security_protocol}"
            ),
        }

    def start(self, wait: bool = True) -> Self:
        if not (self.folder / "data" / "meta.properties").exists():
            self._format_storage()
        self.log.touch()
        self._earlier_starts = self._starts()
        return super().start(wait)

    def _format_storage(self) -> None:
        arguments = ["format", "--cluster-id", CLUSTER_ID, "--config", "server.properties"]
        for name, password in self.users.items():
            for mechanism in SCRAM_MECHANISMS:
                arguments += ["--add-scram", f"{mechanism}=[name={name},password={password}]"]
        _run(_java("kafka.tools.StorageTool", *arguments), self.folder)

    def command(self) -> list[str]:
        return _java("kafka.Kafka", "server.properties")

    def is_ready(self) -> bool:
        return self._starts() > self._earlier_starts

    def _starts(self) -> int:
        return self.log.read_bytes().count(STARTED)


def _security(tls: Certificates | None, users: Mapping[str, str]) -> dict[str, object]:
    properties: dict[str, object] = {}
    if tls:
        properties |= {"ssl.keystore.type": "PEM", "ssl.keystore.location": tls.identity}
    if users:
        accounts = " ".join(f'user_{name}="{password}"' for name, password in users.items())
        modules = "org.apache.kafka.common.security"
        logins = {"PLAIN": f"{modules}.plain.PlainLoginModule required {accounts};"}
        logins |= dict.fromkeys(SCRAM_MECHANISMS, f"{modules}.scram.ScramLoginModule required;")
        properties["listener.name.secure.sasl.enabled.mechanisms"] = ",".join(logins)
        for mechanism, login in logins.items():
            properties[f"listener.name.secure.{mechanism.lower()}.sasl.jaas.config"] = login
    return properties


def _java(main_class: str, *arguments: str) -> list[str]:
    log_level = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
    announce_start = "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info"
    options = [*LIGHT_JVM, log_level, announce_start, "-cp", f"{jars()}/*"]
    return [program("java"), *options, main_class, *arguments]


def jars() -> Path:
    """The folder of the broker's jars, fetched on first use into the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "deciban"
    folder = cache / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=cache))
        fetch = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        _run([program("mvn"), "--batch-mode", "--quiet", "--file", str(POM), *fetch], cache)
        partial.rename(folder)
    return folder


def _run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
