"""A real Collector on the shipped configuration, and spans in OTLP/JSON to send to it."""

import json
import re
import secrets
import time

from tests.support.servers import CONFIG, Server, fetch, free_port

SHIPPED = ("verdict.yaml", "metrics.yaml", "collector.yaml")
SILENT = {
    "level": "run",
    "name": "job",
    "finish_reason": "success",
    "observation.status": "complete",
    "effect.count": 0,
}
HONEST = SILENT | {"effect.count": 2}
_PORTS = ("OTLP_HTTP", "OTLP_GRPC", "METRICS", "RECENT_METRICS", "TELEMETRY")


class Collector(Server):
    """`configs` are names in collector-config/, or dicts. Traces go to `traces_port`, or else to `exported()`."""

    def __init__(self, folder, configs=SHIPPED, traces_port=None, environment=None):
        self.port = {name.lower(): free_port() for name in _PORTS}
        self.output = folder / "spans.jsonl"
        if traces_port is None:
            pipeline = {"traces/export": {"exporters": ["file"]}}
            to_file = {"exporters": {"file": {"path": str(self.output)}}, "service": {"pipelines": pipeline}}
            configs = [*configs, to_file]
        arguments = [
            f"--config=yaml:{json.dumps(config)}" if isinstance(config, dict) else f"--config={CONFIG / config}"
            for config in configs
        ]
        settings = {f"EFFECTSPAN_{name}_PORT": self.port[name.lower()] for name in _PORTS} | {
            "EFFECTSPAN_QUEUE_DIR": folder / "queue",
            "EFFECTSPAN_TRACES_ENDPOINT": f"127.0.0.1:{traces_port or free_port()}",
        }
        super().__init__("otelcol", arguments, folder, self.port.values(), settings | (environment or {}))

    @property
    def endpoint(self):
        return f"http://127.0.0.1:{self.port['otlp_http']}"

    def send(self, spans, resource=None):
        batch = {"resource": {"attributes": key_values(resource or {})}, "scopeSpans": [{"spans": spans}]}
        reply = json.loads(fetch(self.port["otlp_http"], "/v1/traces", {"resourceSpans": [batch]}))
        assert not reply.get("partialSuccess"), reply

    def series(self, metric):
        """The labels, without their prefix, and the value of each series that either metrics port serves."""
        text = "".join(fetch(self.port[port], "/metrics") for port in ("metrics", "recent_metrics"))
        label = r'(?:gen_ai_work_)?(\w+)=("(?:[^"\\]|\\.)*")'
        return [
            ({name: json.loads(value) for name, value in re.findall(label, labels)}, float(number))
            for labels, number in re.findall(rf"^{metric}(\{{.*\}})? (\S+)$", text, re.MULTILINE)
        ]

    def exported(self):
        lines = self.output.read_text().split("\n")[:-1]
        resources = (resource for line in lines for resource in json.loads(line)["resourceSpans"])
        return [span for resource in resources for scope in resource["scopeSpans"] for span in scope["spans"]]


def any_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": key_values(value)}}
    if value is None:
        return {}
    kind = {bool: "boolValue", int: "intValue", float: "doubleValue", str: "stringValue"}[type(value)]
    return {kind: str(value) if kind == "intValue" else value}


def key_values(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def span(facts=None, attributes=None, **fields):
    """A span that has just ended. The keys of `facts` leave out the `gen_ai.work.` prefix."""
    named = {f"gen_ai.work.{name}": value for name, value in (facts or {}).items()}
    return {
        "traceId": secrets.token_hex(16),
        "spanId": secrets.token_hex(8),
        "name": "work",
        "startTimeUnixNano": str(time.time_ns() - 1_000_000),
        "endTimeUnixNano": str(time.time_ns()),
        "attributes": key_values(named | (attributes or {})),
    } | fields


def value_of(exported, fact):
    """A string or boolean fact of an exported span, or None."""
    values = [pair["value"] for pair in exported.get("attributes", ()) if pair["key"] == f"gen_ai.work.{fact}"]
    return next(iter(values[0].values())) if values else None
