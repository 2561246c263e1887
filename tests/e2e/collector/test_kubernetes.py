"""What can be checked of the Kubernetes files and the Dockerfile without a cluster, the chart or Docker."""

import json
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.alerting import printed
from tests.support.collector import Collector
from tests.support.servers import BUILD, CONFIG, eventually, fetch, free_port
from tests.support.shared import ROOT

FOLDER = CONFIG / "kubernetes"
VALUES = yaml.safe_load((FOLDER / "values.yaml").read_text())


def schema_errors(*manifests):
    command = [ROOT / ".venvs" / "schemas" / "bin" / "python", Path(__file__).with_name("validate_manifests.py")]
    done = subprocess.run(command, input=json.dumps(manifests), capture_output=True, text=True)
    return done.stderr if done.returncode else ""


def manifest(name):
    return yaml.safe_load((FOLDER / name).read_text())


def mounted():
    """The files that the manual's command puts in the ConfigMap, by name."""
    sources = [ROOT / path for path in re.findall(r"--from-file (\S+)", printed("kubernetes.md", "create configmap"))]
    return {path.name: path for source in sources for path in (source.iterdir() if source.is_dir() else [source])}


def configs():
    return [mounted()[flag.removeprefix("--config=/etc/effectspan/")] for flag in VALUES["command"]["extraArgs"]]


def test_the_prometheus_rule_has_not_drifted_from_the_rule_file():
    source = runpy.run_path(str(FOLDER / "prometheus_rule.py"))
    assert source["OUTPUT"].read_text(encoding="utf-8") == source["text"](), "run `make generate`"


def test_the_manifests_fit_their_schemas():
    assert schema_errors(*map(manifest, ("prometheus-rule.yaml", "pod-monitor.yaml", "cron-job.yaml"))) == ""


@pytest.mark.parametrize(("name", "cause"), [("pod-monitor.yaml", "unknown field"), ("cron-job.yaml", "misspelt")])
def test_a_misspelt_field_would_not(name, cause):
    wrong = manifest(name)
    wrong["spec"]["misspelt"] = 1
    assert cause in schema_errors(wrong)


def test_so_do_the_jobs_rules_as_the_manual_writes_them(tmp_path):
    (tmp_path / "effectspan.toml").write_text(printed("alerts.md", "[jobs.nightly-report]"))
    command = shlex.split(printed("kubernetes.md", "--prometheus-rule").partition("|")[0])
    done = subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, capture_output=True, check=True)
    assert schema_errors(yaml.safe_load(done.stdout)) == ""


def test_the_values_that_the_chart_copies_into_its_objects_fit_their_schemas():
    container = {
        "name": "collector",
        "args": VALUES["command"]["extraArgs"],
        "env": VALUES["extraEnvs"],
        "lifecycle": VALUES["lifecycleHooks"],
        "resources": VALUES["resources"],
        "volumeMounts": VALUES["extraVolumeMounts"],
    }
    pod = {
        "containers": [container],
        "volumes": VALUES["extraVolumes"],
        "securityContext": VALUES["podSecurityContext"],
    }
    spec = {"selector": {}, "serviceName": "a", "template": {"spec": pod}, **VALUES["statefulset"]}
    objects = [
        {"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": spec},
        {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "rules": VALUES["clusterRole"]["rules"]},
    ]
    assert schema_errors(*(each | {"metadata": {"name": "a"}} for each in objects)) == ""


def test_the_monitor_finds_the_pods_and_each_of_their_metrics_ports():
    monitor = manifest("pod-monitor.yaml")["spec"]
    assert monitor["selector"]["matchLabels"] == VALUES["podLabels"]
    assert VALUES["podLabels"][monitor["jobLabel"]] == "effectspan"
    ports = [VALUES["ports"][each["port"]]["containerPort"] for each in monitor["podMetricsEndpoints"]]
    assert ports == [8888, 8889, 8890]


def test_the_charts_configuration_is_valid():
    environment = {each["name"]: each["value"] for each in VALUES["extraEnvs"]}
    subprocess.run(
        [BUILD / "otelcol", "validate", *(f"--config={path}" for path in configs())], env=environment, check=True
    )


def test_the_health_check_answers(tmp_path):
    port = free_port()
    no_api_server = {"processors": {"k8s_attributes": {"passthrough": True, "wait_for_metadata": False}}}
    with Collector(tmp_path, [*configs(), no_api_server], environment={"EFFECTSPAN_HEALTH_PORT": port}):
        assert "available" in eventually(lambda: fetch(port, "/"))


def test_the_images_are_of_the_build_that_is_tested():
    dockerfile = (CONFIG / "Dockerfile").read_text()
    (builder,) = re.findall(r"(?m)^BUILDER := (\S+)", (ROOT / "make" / "collector.mk").read_text())
    assert f"go run {builder} " in dockerfile
    assert builder.endswith(f"@v{VALUES['image']['tag']}")
    assert all(list(ROOT.glob(source)) for source in re.findall(r"(?m)^COPY (?!--from)(\S+)", dockerfile))
    assert all((CONFIG / name).is_file() for name in re.findall(r"--config=/etc/effectspan/([\w.]+)", dockerfile))
