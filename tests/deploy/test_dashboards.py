import json
import math
import re
import subprocess
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jsonschema
import pytest
from confluent_kafka import Producer

from deploy.grafana.files import files
from pipeline.demo.traffic import messages
from pipeline.metrics import SHARED_GAUGES, WORKER_GAUGES
from tests.servers import Prometheus, Redis, Worker, assert_becomes, wait_until
from tests.servers.process import program

RULES = Path(__file__).parents[2] / "deploy" / "prometheus" / "rules.yml"
DASHBOARDS = [json.loads(text) for text in files().values()]
QUERIES = {
    (panel["title"], target.get("legendFormat")): target["expr"]
    .replace("$detector", "spam")
    .replace("$__rate_interval", "5m")
    for dashboard in DASHBOARDS
    for panel in dashboard["panels"]
    for target in panel["targets"]
}
EVENTS = 8000
DAY = 86_400


class Stack(NamedTuple):
    prometheus: Prometheus
    workers: list[Worker]
    labels: Counter


@pytest.fixture(scope="module")
def stack(kafka, tmp_path_factory):
    """Two workers that have scored four days of labelled traffic under Prometheus's eyes."""
    folder = tmp_path_factory.mktemp("stack")
    prefix = f"dashboards-{time.time_ns()}"
    with ExitStack() as running:
        redis = running.enter_context(Redis(folder / "redis", settings={"maxmemory": "2gb"}))
        config = "detectors.fraud.enabled = false"
        workers = [Worker(folder / name, kafka, redis.url, prefix, config) for name in "ab"]
        prometheus = Prometheus(folder / "prometheus", [worker.address for worker in workers])
        for server in (prometheus, *workers):
            running.enter_context(server)
        wait_until(lambda: prometheus.value("sum(deciban_ready)") == 2, "a scrape of both workers")
        producer, labels = Producer({"bootstrap.servers": kafka}), Counter()
        traffic = messages(EVENTS, start=time.time() - 5 * DAY, per_second=EVENTS / (4 * DAY))
        for number, event in enumerate(traffic, start=1):
            label = {"id": event["id"], "label": event.pop("label")}
            producer.produce(f"{prefix}.messages", json.dumps(event), event["user"])
            producer.produce(f"{prefix}.labels.spam", json.dumps(label))
            labels[label["label"]] += 1
            if number % 1000 == 0:  # so that later events meet a model that has learnt
                producer.flush()
                assert_becomes(
                    lambda: sum(one.metric("deciban_labels_total") for one in workers), number
                )
        yield Stack(prometheus, workers, labels)


def test_the_files_are_what_the_code_generates():
    assert {path: path.read_text() for path in files()} == files(), "run `make dashboards`"
    assert [board["uid"] for board in DASHBOARDS] == ["deciban-quality", "deciban-operations"]


def test_every_query_returns_numbers(stack):
    def is_answered(query):
        values = [float(series["value"][1]) for series in stack.prometheus.query(query)]
        return values and all(map(math.isfinite, values))

    def unanswered():
        return [panel for panel, query in QUERIES.items() if not is_answered(query)]

    assert_becomes(unanswered, [])


def test_a_figure_that_both_workers_report_is_shown_once(stack):
    def workers_agree_with(panel, metric):
        shown = stack.prometheus.value(QUERIES[panel])
        return [worker.metric(metric) for worker in stack.workers] == [shown, shown]

    for panel, metric in {
        ("Labels learnt", None): "deciban_model_labels",
        ("Precision", None): "deciban_precision_ratio",
        ("Recall", "high"): "deciban_recall_high_ratio",
        ("Redis memory", "limit"): "deciban_redis_limit_bytes",
    }.items():
        wait_until(partial(workers_agree_with, panel, metric), f"{panel} to match")
    for panel, value in {"Labels learnt": EVENTS, "Workers ready": 2, "Learners": 1}.items():
        assert_becomes(partial(stack.prometheus.value, QUERIES[panel, None]), value)


def test_each_event_and_label_is_counted_once(stack):
    def totals(*panel):
        """The panel's query, on the counters themselves in place of their rates."""
        query = re.sub(r"rate\((.*)\[5m\]\)", r"\1", QUERIES[panel])
        return sorted(float(series["value"][1]) for series in stack.prometheus.query(query))

    def shares():
        counts = totals("Events by worker", "{{instance}}")
        return [count > 0 for count in counts], sum(counts)

    assert_becomes(lambda: sum(totals("Events", "{{decision}}")), EVENTS)
    assert_becomes(shares, ([True, True], EVENTS))
    assert_becomes(lambda: totals("Labels", "{{label}}"), sorted(stack.labels.values()))


def test_shared_gauges_are_never_added_up_and_a_workers_own_always_are():
    for query in QUERIES.values():
        for operator, gauge in re.findall(r"(\w+)\(deciban_(\w+)", query):
            expected = (
                "max" if gauge in SHARED_GAUGES else "sum" if gauge in WORKER_GAUGES else "rate"
            )
            assert operator == expected, query


def test_the_alert_rules_read_only_metrics_that_the_dashboards_get():
    named = set(re.findall(r"deciban_\w+", RULES.read_text()))
    assert named <= set(re.findall(r"deciban_\w+", " ".join(QUERIES.values())))


@pytest.mark.release
def test_the_dashboards_pass_grafanas_own_schema(tmp_path):
    packages = ["@grafana/schema@11.6.0", "ts-json-schema-generator@2.4.0"]
    subprocess.run(
        [program("npm"), "install", "--silent", "--prefix", tmp_path, *packages], check=True
    )
    source = "import type {Dashboard} from '@grafana/schema'; export type Root = Dashboard;"
    (tmp_path / "root.ts").write_text(source)
    generator = tmp_path / "node_modules" / ".bin" / "ts-json-schema-generator"
    command = [generator, "--path", "root.ts", "--type", "Root", "--no-type-check"]
    schema = json.loads(subprocess.check_output(command, cwd=tmp_path))

    def faults(dashboard):
        errors = jsonschema.Draft7Validator(schema).iter_errors(dashboard)
        return [jsonschema.exceptions.best_match([error]).message[-200:] for error in errors]

    assert [faults(dashboard) for dashboard in DASHBOARDS] == [[], []]
    assert faults(DASHBOARDS[0] | {"panels": [{"type": "stat", "titel": ""}]})
