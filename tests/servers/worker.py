"""A real `deciban run`, from this checkout."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

from tests.servers.process import Server, answers
from tests.servers.waiting import PATIENCE_SECONDS

ROOT = Path(__file__).parents[2]
DECIBAN = [sys.executable, "-m", "tests.seeded"]


class Worker(Server):
    """`address` is its HTTP address, `config` TOML text, and `variables` further settings."""

    def __init__(
        self, folder: Path, kafka: str, redis: str, prefix: str, config: str = "", **variables: str
    ) -> None:
        super().__init__(folder)
        (folder / "deciban.toml").write_text(config)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("DECIBAN_")}
        self.environment = inherited | {
            "PYTHONPATH": str(ROOT),
            "DECIBAN_KAFKA": kafka,
            "DECIBAN_REDIS": redis,
            "DECIBAN_PREFIX": prefix,
            "DECIBAN_HTTP": self.address,
            "DECIBAN_CONFIG": str(folder / "deciban.toml"),
            **variables,
        }

    def command(self) -> list[str]:
        return [*DECIBAN, "run"]

    def is_ready(self) -> bool:
        return answers(f"http://{self.address}/readyz")

    def deciban(self, *arguments: object) -> str:
        """Runs another command with this worker's settings, and returns what it printed."""
        command = [*DECIBAN, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )
        if done.returncode:
            raise RuntimeError(f"deciban {arguments[0]} exited {done.returncode}: {done.stderr}")
        return done.stdout

    def peak_bytes(self) -> int:
        """The most resident memory that it has had, on Linux."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples that have this name and these labels."""
        with urlopen(f"http://{self.address}/metrics", timeout=PATIENCE_SECONDS) as response:
            families = text_string_to_metric_families(response.read().decode())
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )
