import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def services():
    """As `docker compose config` understands them, which needs no engine."""
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    printed = subprocess.check_output([*compose, "config", "--format", "json"], cwd=ROOT)
    return json.loads(printed)["services"]


def test_every_published_port_is_on_loopback(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_redis_persists_and_never_evicts(services):
    command = " ".join(services["redis"]["command"])
    assert "--appendonly yes" in command
    assert "--maxmemory-policy noeviction" in command
    assert [(v["type"], v["target"]) for v in services["redis"]["volumes"]] == [("volume", "/data")]


def test_every_mounted_folder_exists(services):
    volumes = [volume for service in services.values() for volume in service.get("volumes", [])]
    folders = [Path(volume["source"]) for volume in volumes if volume["type"] == "bind"]
    assert [folder.is_dir() for folder in folders] == [True] * 3


def test_prometheus_scrapes_every_worker(services):
    (job,) = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())[
        "scrape_configs"
    ]
    workers = {f"{name}:8642" for name in services if name.endswith("worker")}
    assert set(job["static_configs"][0]["targets"]) == workers
