import json
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]


def build_wheel(folder):
    subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def run_installed_demo(requirement, folder):
    subprocess.run([*UV, "venv", "--python", sys.executable, folder / "venv"], check=True)
    subprocess.run([*UV, "pip", "install", "--python", folder / "venv", requirement], check=True)
    command = [folder / "venv" / "bin" / "deciban", "demo", "--json"]
    return json.loads(subprocess.check_output(command, cwd=folder, env={"HOME": str(folder)}))


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    source = [
        path for name in ("pipeline", "scoring", "state") for path in (ROOT / name).rglob("*")
    ]
    wanted = {
        path.relative_to(ROOT).as_posix()
        for path in source
        if path.is_file() and "__pycache__" not in path.parts
    }
    with ZipFile(build_wheel(tmp_path)) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted


@pytest.mark.release
def test_the_demo_runs_when_installed_from_a_wheel(tmp_path):
    assert run_installed_demo(build_wheel(tmp_path), tmp_path)


@pytest.mark.release
def test_the_demo_runs_when_installed_from_a_git_url(tmp_path):
    assert run_installed_demo(f"git+{ROOT.as_uri()}", tmp_path)
