"""Each rule is given, through `promtool test rules`, a day that fires it and one that must not."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.servers.process import program

ROOT = Path(__file__).parents[2]
RULES = ROOT / "deploy" / "prometheus" / "rules.yml"
ALERTS = [r["alert"] for g in yaml.safe_load(RULES.read_text())["groups"] for r in g["rules"]]

# Values are in promtool's notation, one a minute: `5+2x3` is 5, 7, 9, 11.
MINUTES = 1800
UP = 'up{job="deciban"}'
UNMATCHED = 'deciban_dead_letters_total{reason="unmatched_label"}'
UNREADABLE = 'deciban_dead_letters_total{reason="not_json"}'


def steady(value):
    return f"{value}+0x{MINUTES}"


def rising(per_minute):
    return f"0+{per_minute}x{MINUTES}"


# Two workers each report these. They sit near the thresholds, so counting one twice would fire.
HEALTHY = {
    UP: steady(1),
    "deciban_ready": steady(1),
    "deciban_learner": steady(1),
    "deciban_events_total": rising(1000),
    "deciban_consumer_lag_records": steady(900),
    "deciban_labels_total": rising(100),
    UNMATCHED: rising(9),
    UNREADABLE: rising(9),
    "deciban_redis_used_bytes": steady(80),
    "deciban_redis_limit_bytes": steady(100),
    "deciban_expected_precision_ratio": steady(0.95),
    "deciban_precision_high_ratio": steady(0.87),
    "deciban_calibration_low_ratio": steady(0.9),
    "deciban_calibration_high_ratio": steady(1.1),
    "deciban_base_rate_ratio": steady(0.1),
    "deciban_drift_ratio": steady(0.2),
}
LATELY = MINUTES - 100
GONE = f"1+0x{LATELY} stale"
IDLE = {"deciban_consumer_lag_records": steady(0), UNREADABLE: steady(0), UNMATCHED: steady(0)}

SITUATIONS = {
    "all is well": ({}, []),
    "a detector that nobody uses": (
        IDLE | {"deciban_events_total": steady(0), "deciban_labels_total": steady(0)},
        [],
    ),
    "a wide interval": (
        {"deciban_calibration_low_ratio": steady(0.2), "deciban_calibration_high_ratio": steady(5)},
        [],
    ),
    "Redis is away": ({"deciban_ready": steady(0), "deciban_learner": steady(0)}, ["NotScoring"]),
    "the workers died": ({UP: steady(0), "deciban_ready": GONE}, ["WorkerDown", "NotScoring"]),
    "nothing is scraped": ({UP: GONE}, ["WorkerDown"]),
    "a backlog": ({"deciban_consumer_lag_records": steady(1100)}, ["FallingBehind"]),
    "the producer stopped": (
        IDLE | {"deciban_events_total": f"0+1000x{LATELY} {LATELY * 1000}+0x100"},
        ["NoEvents"],
    ),
    "nobody holds the lease": ({"deciban_learner": steady(0)}, ["NoLearner"]),
    "a new format": ({UNREADABLE: rising(11)}, ["DeadLetters"]),
    "other ids in labels": ({UNMATCHED: rising(50)}, ["LabelsUnmatched"]),
    "Redis fills": ({"deciban_redis_used_bytes": steady(90)}, ["RedisNearlyFull"]),
    "nobody labels": (IDLE | {"deciban_labels_total": steady(0)}, ["NoLabels"]),
    "false alarms": ({"deciban_precision_high_ratio": steady(0.8)}, ["PrecisionBelowPromise"]),
    "too sure": ({"deciban_calibration_low_ratio": steady(1.6)}, ["Miscalibrated"]),
    "too trusting": ({"deciban_calibration_high_ratio": steady(0.6)}, ["Miscalibrated"]),
    "a wave": ({"deciban_base_rate_ratio": f"0.1+0x{LATELY} 0.4+0x100"}, ["BaseRateJumped"]),
    "other traffic": ({"deciban_drift_ratio": steady(0.3)}, ["Drift"]),
}


def on_worker(series, worker):
    name, _, labels = series.rstrip("}").partition("{")
    return f'{name}{{instance="{worker}", detector="spam", {labels}}}'


@pytest.mark.parametrize("situation", SITUATIONS)
def test_just_the_right_alerts_fire(situation, tmp_path):
    changes, expected = SITUATIONS[situation]
    inputs = [
        {"series": on_worker(series, worker), "values": values}
        for series, values in (HEALTHY | changes).items()
        for worker in "ab"
    ]
    firing = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{MINUTES}m",
        "exp_samples": [{"labels": f'{{alertname="Deciban{n}"}}', "value": 1} for n in expected],
    }
    case = {"interval": "1m", "input_series": inputs, "promql_expr_test": [firing]}
    suite = {"rule_files": [str(RULES)], "evaluation_interval": "20m", "tests": [case]}
    (tmp_path / "suite.json").write_text(json.dumps(suite))
    subprocess.run([program("promtool"), "test", "rules", tmp_path / "suite.json"], check=True)


def test_every_alert_fires_in_some_situation():
    assert {f"Deciban{name}" for _, names in SITUATIONS.values() for name in names} == set(ALERTS)


def test_every_alert_has_its_section_of_the_runbook():
    assert re.findall(r"^## (\w+)$", (ROOT / "docs" / "runbook.md").read_text(), re.M) == ALERTS


def test_prometheus_accepts_the_configuration_of_the_compose_stack():
    command = [program("promtool"), "check", "config", RULES.with_name("prometheus.yml")]
    assert f"{len(ALERTS)} rules found" in subprocess.check_output(command, text=True)
