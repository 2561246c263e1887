"""Prometheus, Alertmanager and Jaeger on the shipped files. Only addresses and waiting times are changed."""

import json
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

from tests.support.servers import BUILD, CONFIG, Server, eventually, fetch, free_port
from tests.support.shared import ROOT


def edited(text, changes):
    for old, new in changes.items():
        assert old in text, old
        text = text.replace(old, new)
    return text


def printed(page, marker):
    """The one block of code in a page of the manual that holds `marker`."""
    blocks = re.findall(r"(?ms)^```\w*\n(.*?)^```", (ROOT / "docs" / page).read_text())
    (block,) = (block for block in blocks if marker in block)
    return block


def alerts_in(notifications, name):
    """Each alert of that name that reached the webhook, once."""
    alerts = (alert for _, body in list(notifications) for alert in body.get("alerts", ()))
    return list({alert["fingerprint"]: alert for alert in alerts if alert["labels"]["alertname"] == name}.values())


@contextmanager
def webhook():
    """Yields its port, and a list that gains the path and the body of each notification."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"ok")  # Slack's answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port, received
        finally:
            server.shutdown()


class Alertmanager(Server):
    """`receivers` is YAML that replaces the shipped ones. Any address at webhook.invalid becomes the webhook's."""

    def __init__(self, folder, webhook_port, group_interval="1s", receivers=None):
        self.port = free_port()
        changes = {
            "webhook.invalid": f"127.0.0.1:{webhook_port}",
            "group_wait: 5s": "group_wait: 1s",
            "group_interval: 5m": f"group_interval: {group_interval}",
        }
        shipped = (CONFIG / "alertmanager" / "alertmanager.yaml").read_text()
        if receivers:
            shipped = shipped.partition("\nreceivers:")[0] + "\n" + receivers
        (folder / "alertmanager.yaml").write_text(edited(shipped, changes))
        shutil.copy(CONFIG / "alertmanager" / "effectspan.tmpl", folder)
        arguments = [
            "--config.file=alertmanager.yaml",
            "--storage.path=alertmanager",
            f"--web.listen-address=127.0.0.1:{self.port}",
            "--cluster.listen-address=",
        ]
        super().__init__("alertmanager", arguments, folder, [self.port])


@cache
def is_prometheus_3():
    usage = subprocess.run([BUILD / "prometheus", "--help"], capture_output=True, text=True, check=True)
    return "enable-otlp-receiver" in usage.stdout + usage.stderr


class Prometheus(Server):
    """It scrapes `collectors`, which is one or a list, and takes pushes. Each of `job_rules` is a rule file's text."""

    def __init__(self, folder, collectors, alertmanager, *job_rules, job_name="effectspan"):
        self.port = free_port()
        collectors = collectors if isinstance(collectors, list) else [collectors]
        ports = [each.port[name] for each in collectors for name in ("telemetry", "metrics", "recent_metrics")]
        changes = {
            '["collector:8888", "collector:8889", "collector:8890"]': json.dumps([f"127.0.0.1:{n}" for n in ports]),
            "job_name: effectspan": f"job_name: {job_name}",
            "alertmanager:9093": f"127.0.0.1:{alertmanager.port}",
            "evaluation_interval: 15s": "evaluation_interval: 1s",
            "scrape_interval: 5s": "scrape_interval: 1s",
        }
        shipped = CONFIG / "prometheus"
        (folder / "prometheus.yaml").write_text(edited((shipped / "prometheus.yaml").read_text(), changes))
        (folder / "rules").mkdir()
        rules = edited((shipped / "rules" / "effectspan.yaml").read_text(), {"interval: 15s": "interval: 1s"})
        (folder / "rules" / "effectspan.yaml").write_text(rules)
        for number, text in enumerate(job_rules):
            hurried = edited(text, {"interval: 15s": "interval: 1s"}).replace("for: 1m", "for: 2s")
            (folder / "rules" / f"jobs-{number}.yaml").write_text(hurried, encoding="utf-8")
        arguments = [
            "--config.file=prometheus.yaml",
            "--storage.tsdb.path=prometheus",
            f"--web.listen-address=127.0.0.1:{self.port}",
            f"--web.user-assets={ROOT / 'docs' / 'runbooks'}",
            "--web.enable-remote-write-receiver",
            *(["--web.enable-otlp-receiver"] if is_prometheus_3() else []),
            "--rules.alert.resend-delay=15s",  # an alert lapses after four of these, so a busy machine needs that long
        ]
        super().__init__("prometheus", arguments, folder, [self.port])

    def start(self):
        super().start()
        eventually(lambda: self.query("effectspan:rules:loaded"))
        return self

    def unhealthy_rules(self):
        rules = (rule for group in self.api("rules")["groups"] for rule in group["rules"])
        return [(rule["name"], rule.get("lastError")) for rule in rules if rule["health"] != "ok"]

    def api(self, path, **parameters):
        return json.loads(fetch(self.port, f"/api/v1/{path}?{urlencode(parameters)}"))["data"]

    def query(self, expression):
        """Each series' labels, without their prefix, and its value."""
        return [
            ({name.removeprefix("gen_ai_work_"): text for name, text in row["metric"].items()}, float(row["value"][1]))
            for row in self.api("query", query=expression)["result"]
        ]


class Jaeger(Server):
    def __init__(self, folder):
        self.port, self.otlp_port = free_port(), free_port()
        environment = {
            "JAEGER_UI_PORT": self.port,
            "JAEGER_OTLP_PORT": self.otlp_port,
            "JAEGER_QUERY_GRPC_PORT": free_port(),
            "JAEGER_UI_CONFIG": CONFIG / "jaeger" / "ui.json",
        }
        arguments = [f"--config={CONFIG / 'jaeger' / 'jaeger.yaml'}"]
        super().__init__("jaeger", arguments, folder, [self.port, self.otlp_port], environment)

    def search(self, query):
        return {trace["traceID"].zfill(32) for trace in json.loads(fetch(self.port, f"/api/traces?{query}"))["data"]}
