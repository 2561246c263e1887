"""What can be checked of the Compose file and of Grafana's files without Docker or Grafana."""

import re
import runpy

import pytest
import yaml

from tests.support.servers import CONFIG

SERVICES = yaml.safe_load((CONFIG / "compose.yaml").read_text())["services"]


# The newer schema that the SDK prefers would leave out every Grafana before 12.
@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_dashboard_has_not_drifted_from_its_source():
    source = runpy.run_path(str(CONFIG / "grafana" / "dashboard.py"))
    assert source["OUTPUT"].read_text(encoding="utf-8") == source["as_json"](), "run `make dashboard`"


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
