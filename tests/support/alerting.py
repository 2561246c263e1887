"""Prometheus, Alertmanager and Jaeger on the shipped files. Only addresses and waiting times are changed."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

from tests.support.servers import CONFIG, Server, fetch, free_port


def edited(text, changes):
    for old, new in changes.items():
        assert old in text, old
        text = text.replace(old, new)
    return text


@contextmanager
def webhook():
    """Yields its port, and a list that gains the path and the body of each notification."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port, received
        finally:
            server.shutdown()


class Alertmanager(Server):
    def __init__(self, folder, webhook_port):
        self.port = free_port()
        changes = {
            "webhook.invalid": f"127.0.0.1:{webhook_port}",
            # With the default group_interval, a second notification for a group would come after the test has ended.
            "group_wait: 5s": "group_wait: 1s\n      group_interval: 1s",
        }
        shipped = (CONFIG / "alertmanager" / "alertmanager.yaml").read_text()
        (folder / "alertmanager.yaml").write_text(edited(shipped, changes))
        arguments = [
            "--config.file=alertmanager.yaml",
            "--storage.path=alertmanager",
            f"--web.listen-address=127.0.0.1:{self.port}",
            "--cluster.listen-address=",
        ]
        super().__init__("alertmanager", arguments, folder, [self.port])


class Prometheus(Server):
    def __init__(self, folder, collector, alertmanager, job_rules):
        self.port = free_port()
        changes = {
            "collector:8889": f"127.0.0.1:{collector.port['metrics']}",
            "collector:8890": f"127.0.0.1:{collector.port['recent_metrics']}",
            "alertmanager:9093": f"127.0.0.1:{alertmanager.port}",
            "evaluation_interval: 15s": "evaluation_interval: 1s",
            "scrape_interval: 5s": "scrape_interval: 1s",
        }
        shipped = CONFIG / "prometheus"
        (folder / "prometheus.yaml").write_text(edited((shipped / "prometheus.yaml").read_text(), changes))
        (folder / "rules").mkdir()
        rules = edited((shipped / "rules" / "effectspan.yaml").read_text(), {"interval: 15s": "interval: 1s"})
        (folder / "rules" / "effectspan.yaml").write_text(rules)
        hurried = edited(job_rules, {"interval: 15s": "interval: 1s", "for: 1m": "for: 2s"})
        (folder / "rules" / "jobs.yaml").write_text(hurried, encoding="utf-8")
        arguments = [
            "--config.file=prometheus.yaml",
            "--storage.tsdb.path=prometheus",
            f"--web.listen-address=127.0.0.1:{self.port}",
            "--rules.alert.resend-delay=1s",
        ]
        super().__init__("prometheus", arguments, folder, [self.port])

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
