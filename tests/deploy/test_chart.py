import base64
import subprocess
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from pipeline.settings.loading import settings_from
from pipeline.worker.footprint import footprint
from tests.servers.process import program

DEPLOY = Path(__file__).parents[2] / "deploy"
KUBERNETES = "1.33"
LEAST = {"image": {"repository": "example/deciban"}, "kafka": "kafka:9092"}
OWN_REDIS = LEAST | {"redis": {"url": "redis://redis:6379/0"}}
EVERYTHING = LEAST | {
    "image": {"repository": "example/deciban", "pullSecrets": ["pull"]},
    "config": '[detectors.spam]\nbase_rate = 0.2\n# "quoted"\n',
    "env": {"TZ": "UTC"},
    "secret": {"name": "mine", "settings": ["DECIBAN_LABEL_TOKEN"]},
    "redis": {"enabled": True, "storageClass": "fast"},
    "monitoring": {"enabled": True, "labels": {"release": "metrics"}},
    "autoscaling": {"enabled": True, "prometheus": "http://prometheus:9090", "lagPerWorker": 10**6},
}


def render(values):
    command = [program("helm"), "template", "shop", DEPLOY / "helm" / "deciban", "--values", "-"]
    done = subprocess.run(command, input=yaml.dump(values), capture_output=True, text=True)
    if done.returncode:
        raise ValueError(done.stderr)
    return [resource for resource in yaml.safe_load_all(done.stdout) if resource]


def only(kind, resources):
    (resource,) = [resource for resource in resources if resource["kind"] == kind]
    return resource


@pytest.fixture(scope="module")
def everything():
    return render(EVERYTHING)


@pytest.mark.parametrize("values", [OWN_REDIS, EVERYTHING])
def test_the_chart_passes_the_schemas_of_kubernetes(values):
    custom = {"ServiceMonitor", "PrometheusRule", "ScaledObject"}
    built_in = [resource for resource in render(values) if resource["kind"] not in custom]
    assert len(built_in) >= 5
    for resource in built_in:
        kubernetes_validate.validate(resource, KUBERNETES, strict=True)


@pytest.mark.parametrize(
    ("values", "advice"),
    [
        (LEAST, "set redis.enabled or redis.url"),
        (OWN_REDIS | {"kafka": ""}, "set kafka"),
        (OWN_REDIS | {"image": {}}, "set image.repository"),
        (OWN_REDIS | {"secret": {"settings": ["DECIBAN_REDIS"]}}, "needs secret.name"),
        (OWN_REDIS | {"autoscaling": {"enabled": True}}, "set autoscaling.prometheus"),
    ],
)
def test_a_missing_value_is_named(values, advice):
    with pytest.raises(ValueError, match=advice):
        render(values)


def test_secrets_reach_a_worker_as_mounted_files(everything):
    (worker,) = only("Deployment", everything)["spec"]["template"]["spec"]["containers"]
    variables = {variable["name"]: variable["value"] for variable in worker["env"]}
    files = {name: Path(path) for name, path in variables.items() if name.endswith("_FILE")}
    assert {name: path.parent.name for name, path in files.items()} == {
        "DECIBAN_LABEL_TOKEN_FILE": "yours",
        "DECIBAN_SCORE_TOKEN_FILE": "generated",
        "DECIBAN_REDIS_FILE": "generated",
    }
    assert {path.name for path in files.values()} <= only("Secret", everything)["data"].keys()
    mounts = {Path(mount["mountPath"]) for mount in worker["volumeMounts"]}
    assert {path.parent for path in files.values()} <= mounts
    assert "DECIBAN_REDIS" not in variables


def test_the_bundled_redis_persists_never_evicts_and_has_the_workers_password(everything):
    (redis,) = only("StatefulSet", everything)["spec"]["template"]["spec"]["containers"]
    options = dict(zip(redis["args"][::2], redis["args"][1::2], strict=True))
    assert (options["--appendonly"], options["--maxmemory-policy"]) == ("yes", "noeviction")
    secret = {
        k: base64.b64decode(v).decode() for k, v in only("Secret", everything)["data"].items()
    }
    password = secret["redis.conf"].split()[1]
    assert secret["DECIBAN_REDIS"] == f"redis://:{password}@shop-deciban-redis:6379/0"


def test_the_bundled_redis_has_room_for_all_that_the_default_detectors_can_hold():
    values = yaml.safe_load((DEPLOY / "helm" / "deciban" / "values.yaml").read_text())
    workers = values["autoscaling"]["maxReplicas"]
    most = sum(sum(footprint(one, workers)) for one in settings_from().detectors.values())
    assert most < int(values["redis"]["maxmemory"].removesuffix("gb")) << 30


def test_the_configuration_and_the_alert_rules_arrive_unchanged(everything):
    assert only("ConfigMap", everything)["data"]["deciban.toml"] == EVERYTHING["config"]
    rules = yaml.safe_load((DEPLOY / "prometheus" / "rules.yml").read_text())
    assert only("PrometheusRule", everything)["spec"] == rules


def test_only_the_workers_are_scraped(everything):
    wanted = only("ServiceMonitor", everything)["spec"]["selector"]["matchLabels"].items()
    services = [resource["metadata"] for resource in everything if resource["kind"] == "Service"]
    assert [s["name"] for s in services if wanted <= s["labels"].items()] == ["shop-deciban"]


def test_scaling_on_lag_takes_over_the_number_of_workers(everything):
    assert "replicas" not in only("Deployment", everything)["spec"]
    (trigger,) = only("ScaledObject", everything)["spec"]["triggers"]
    assert trigger["metadata"]["threshold"] == "1000000"
