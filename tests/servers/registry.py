"""Apicurio's schema registry, run from Maven Central. It speaks Confluent's REST interface."""

import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

from confluent_kafka.schema_registry import SchemaRegistryClient

from tests.servers.kafka import LIGHT_JVM
from tests.servers.ports import LOOPBACK
from tests.servers.process import Server, answers, program
from tests.servers.waiting import PATIENCE_SECONDS

RELEASE = "2.3.1.Final"


class Registry(Server):
    """Keeps its schemas in memory only."""

    @property
    def url(self) -> str:
        return f"http://{self.address}/apis/ccompat/v6"

    def client(self) -> SchemaRegistryClient:
        return SchemaRegistryClient({"url": self.url, "timeout": PATIENCE_SECONDS})

    def command(self) -> list[str]:
        listen = [f"-Dquarkus.http.host={LOOPBACK}", f"-Dquarkus.http.port={self.port}"]
        return [program("java"), *LIGHT_JVM, *listen, "-jar", str(runner())]

    def is_ready(self) -> bool:
        return answers(f"{self.url}/subjects")


def runner() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "deciban"
    folder = cache / f"apicurio-{RELEASE}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as partial:
            artifact = f"-Dartifact=io.apicurio:apicurio-registry-app:{RELEASE}:tar.gz:all"
            fetch = ["--batch-mode", "--quiet", "dependency:copy", artifact, "-DoutputDirectory=."]
            subprocess.run([program("mvn"), *fetch], cwd=partial, check=True)
            with tarfile.open(next(Path(partial).glob("*.tar.gz"))) as archive:
                archive.extractall(Path(partial, "app"), filter="data")
            Path(partial, "app").rename(folder)
    return next(folder.glob("*-runner.jar"))
