"""What the image relies on, tried without Docker."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import Worker, wait_until
from tests.servers.worker import DECIBAN

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "deploy" / "Dockerfile").read_text()


def compiled(cache):
    return {path.name for path in cache.rglob("*.nbc")}


@pytest.mark.release
def test_workers_under_demo_traffic_need_only_the_kernels_of_the_build(
    kafka, redis_url, prefix, tmp_path
):
    for_amd64, for_arm64 = re.findall(r"^ARG PROCESSOR=(.+)", DOCKERFILE, re.M)
    processor = for_amd64 if platform.machine() == "x86_64" else for_arm64
    image = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": ""}
    (compile_kernels,) = re.findall(r'^RUN python -c "(.+)"', DOCKERFILE, re.M)
    built, copied = tmp_path / "built", tmp_path / "copied"
    environment = os.environ | image | {"NUMBA_CACHE_DIR": str(built)}
    subprocess.run([sys.executable, "-c", compile_kernels], cwd=ROOT, env=environment, check=True)
    shutil.copytree(built, copied, copy_function=shutil.copy)

    first, second = workers = [
        Worker(tmp_path / name, kafka, redis_url, prefix, NUMBA_CACHE_DIR=str(copied), **image)
        for name in "ab"
    ]

    def are_busy():
        return all(
            all(worker.metric("deciban_events_total", detector=name) for worker in workers)
            and all(worker.metric("deciban_model_labels", detector=name) for worker in workers)
            for name in ("spam", "fraud")
        )

    with (
        first,
        second,
        subprocess.Popen([*DECIBAN, "demo", "--kafka"], env=first.environment) as demo,
    ):
        try:
            wait_until(are_busy, "both workers to score and learn for both detectors")
        finally:
            demo.kill()
    assert compiled(built)
    assert compiled(copied) == compiled(built)
