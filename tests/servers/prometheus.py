"""A Prometheus that scrapes the given targets, as the job `deciban`, every second.

A scrape that takes longer fails, and its series vanish until the next: use `assert_becomes`.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

from tests.servers.process import Server, answers, program


class Prometheus(Server):
    def __init__(self, folder: Path, targets: Sequence[str], rules: Sequence[Path] = ()) -> None:
        super().__init__(folder)
        configuration = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(path) for path in rules],
            "scrape_configs": [{"job_name": "deciban", "static_configs": [{"targets": targets}]}],
        }
        (folder / "prometheus.yml").write_text(json.dumps(configuration))  # JSON is YAML

    def command(self) -> list[str]:
        return [
            program("prometheus"),
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={self.address}",
        ]

    def is_ready(self) -> bool:
        return answers(f"http://{self.address}/-/ready")

    def query(self, expression: str) -> list[dict[str, Any]]:
        """The series that the expression has now, each with its `metric` and `value`."""
        url = f"http://{self.address}/api/v1/query?{urlencode({'query': expression})}"
        try:
            with urlopen(url, timeout=30) as response:
                return json.load(response)["data"]["result"]
        except HTTPError as refusal:
            raise ValueError(f"{expression}: {json.load(refusal)['error']}") from None

    def value(self, expression: str) -> float | None:
        """The value of an expression that has one series, or None while it has none."""
        if not (found := self.query(expression)):
            return None
        (series,) = found
        return float(series["value"][1])
