"""Runs the commands that the quick start and the operations page show, as they stand there."""

import json
import re
import shlex
import subprocess
from contextlib import ExitStack

from pipeline import metrics
from pipeline.commands.main import deciban
from pipeline.demo import traffic
from pipeline.settings.detector import DetectorSettings
from pipeline.settings.loading import settings_from
from pipeline.settings.service import Environment, KafkaSettings
from tests.servers import Worker
from tests.servers.waiting import PATIENCE_SECONDS
from tests.servers.worker import DECIBAN, ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.S)


def test_the_quick_start_leads_from_an_export_to_alerts(tmp_path, kafka, redis_url, prefix):
    generated = [json.dumps(event) + "\n" for event in traffic.messages(1500)]
    (tmp_path / "history.jsonl").write_text(
        "".join(generated[:1000] + blocks("quickstart", "json"))
    )
    (tmp_path / "today.jsonl").write_text("".join(generated[1000:]))
    worker, shown = Worker(tmp_path / "worker", kafka, redis_url, prefix), {}
    with ExitStack() as running:
        for line in "".join(blocks("quickstart", "sh") + blocks("operations", "sh")).splitlines():
            if line == "deciban run &":
                running.enter_context(worker)
                continue
            command = [*DECIBAN, *shlex.split(line)[1:]]
            done = subprocess.run(
                command,
                cwd=tmp_path,
                env=worker.environment,
                capture_output=True,
                text=True,
                timeout=PATIENCE_SECONDS,
            )
            assert done.returncode == 0, f"{line}: {done.stderr}"
            shown[line] = done.stdout
    assert shown["deciban tail --count 3"].count("BLOCK") == 3
    assert "Win a prize" in shown["deciban explain m1"]
    assert "base rate" in shown["deciban user u7"]
    assert "evidence for" in shown["deciban model words"]
    assert (tmp_path / "report.html").stat().st_size > 10_000


def test_the_manual_names_every_setting_command_and_metric():
    keys = [*DetectorSettings.__struct_fields__, *KafkaSettings.__struct_fields__]
    keys += [f"DECIBAN_{field.upper()}" for field in Environment.__struct_fields__]
    assert [key for key in keys if f"`{key}`" not in page("settings")] == []
    assert [name for name in deciban.commands if f"`deciban {name}" not in page("commands")] == []
    names = [*metrics.COUNTERS, *metrics.SHARED_GAUGES, *metrics.WORKER_GAUGES]
    bounds = ("_low_ratio", "_high_ratio")
    assert [
        n for n in names if not n.endswith(bounds) and f"`deciban_{n}" not in page("operations")
    ] == []


def test_the_settings_page_shows_valid_settings():
    (example,) = blocks("settings", "toml")
    assert settings_from(example).detector("spam").base_rate == 0.02


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
            linked = path.parent / target if target else path
            headings = (
                re.findall(r"^#+ (.*)", linked.read_text(), re.M)
                if anchor and linked.exists()
                else []
            )
            anchors = [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
            if not linked.exists() or (anchor and anchor not in anchors):
                broken.append(f"{path.name}: {target}#{anchor}")
    assert broken == []
