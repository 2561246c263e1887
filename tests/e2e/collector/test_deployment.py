"""What can be checked of the Compose file and of Grafana's files without Docker or Grafana."""

import json
import re
import runpy

import pytest
import yaml

from effectspan.alerts.rules import RUNBOOKS, rule_file
from effectspan.declarations.config import Job
from effectspan.model.values import Verdict
from tests.support.servers import CONFIG
from tests.support.shared import ROOT

SERVICES = yaml.safe_load((CONFIG / "compose.yaml").read_text())["services"]


# The newer schema that the SDK prefers would leave out every Grafana before 12.
@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_dashboard_has_not_drifted_from_its_source():
    source = runpy.run_path(str(CONFIG / "grafana" / "dashboard.py"))
    assert source["OUTPUT"].read_text(encoding="utf-8") == source["as_json"](), "run `make dashboard`"


def test_the_tiles_of_the_dashboard_cover_each_verdict_once():
    panels = json.loads((CONFIG / "grafana" / "dashboards" / "effectspan.json").read_text())["panels"]
    queries = {panel["title"]: panel["targets"][0]["expr"] for panel in panels}
    tiles = [
        re.search(r'verdict=~"(.*?)"', queries[title])[1] for title in ("Good", "Flagged", "Unknown", "Unfinished")
    ]
    assert sorted("|".join(tiles).split("|")) == sorted(Verdict)


def test_each_alert_has_a_runbook_and_a_route():
    files = [(CONFIG / "prometheus" / "rules" / "effectspan.yaml").read_text(), rule_file([Job("a", schedule="1h")])]
    rules = [rule for text in files for group in yaml.safe_load(text)["groups"] for rule in group["rules"]]
    runbooks = {rule["alert"]: rule["annotations"]["runbook_url"] for rule in rules if "alert" in rule}
    assert runbooks == {page.stem: RUNBOOKS + page.name for page in (ROOT / "docs" / "runbooks").iterdir()}
    (route,) = yaml.safe_load((CONFIG / "alertmanager" / "alertmanager.yaml").read_text())["route"]["routes"]
    assert all(re.fullmatch(route["matchers"][0].split('"')[1], alert) for alert in runbooks)


def test_images_are_pinned_and_ports_are_on_loopback():
    for service in SERVICES.values():
        assert re.search(r":v?\d+\.\d+\.\d+$", service["image"])
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))


def test_the_collectors_image_is_the_version_that_is_tested():
    version = yaml.safe_load((CONFIG / "builder.yaml").read_text())["dist"]["version"]
    assert SERVICES["collector"]["image"].endswith(f":{version}")


def test_every_file_that_a_service_names_is_mounted():
    for name in SERVICES.keys() - {"queue-owner"}:
        service = SERVICES[name]
        mounts = [volume.split(":")[:2] for volume in service["volumes"] if volume.startswith("./")]
        assert all((CONFIG / source).is_dir() for source, _ in mounts)
        mounted = {f"{target}/{path.name}" for source, target in mounts for path in (CONFIG / source).iterdir()}
        named = re.findall(r"/etc/[\w./]+", str([service.get("command"), service.get("environment")]))
        assert named
        assert set(named) <= mounted
