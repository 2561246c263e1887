"""A real Collector with the gen_ai_work processor in it."""

import re

from tests.support.collector import SHIPPED, Collector, value_of
from tests.support.servers import eventually, fetch

GATEWAY = "scale-out/gateway.yaml"


def with_processor(folder, *configs, environment=None, **settings):
    """The shipped configuration. `settings` are the processor's."""
    folder.mkdir(exist_ok=True)
    overrides = {"processors": {"gen_ai_work": {"grace_period": "1s"} | settings}}
    return Collector(folder, [*SHIPPED, "processor.yaml", *configs, overrides], environment=environment)


def gateway(folder, route, environment):
    folder.mkdir(exist_ok=True)
    server = Collector(folder, [GATEWAY, route], traces_port=1, environment=environment)
    server.ports = [server.port[name] for name in ("otlp_http", "otlp_grpc", "telemetry")]
    return server


def runs_of(*collectors):
    return [span for each in collectors for span in each.exported() if value_of(span, "level") == "run"]


def verdicts_of(*collectors, count):
    """By span id, once so many runs have come out."""
    runs = eventually(lambda: runs_of(*collectors), lambda runs: len(runs) >= count)
    assert len(runs) == count
    return {run["spanId"]: value_of(run, "verdict") for run in runs}


def own_metric(collector, name):
    """The sum of the series of one of the Collector's own metrics."""
    text = fetch(collector.port["telemetry"], "/metrics")
    return sum(map(float, re.findall(rf"^otelcol_{name}(?:_total)?(?:{{.*}})? (\S+)$", text, re.MULTILINE)))
