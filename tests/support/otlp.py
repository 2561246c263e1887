"""Real OTLP receivers on loopback, over HTTP and gRPC."""

import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

SIGNALS = {
    "traces": ("trace.v1.TraceService", ExportTraceServiceRequest),
    "metrics": ("metrics.v1.MetricsService", ExportMetricsServiceRequest),
    "logs": ("logs.v1.LogsService", ExportLogsServiceRequest),
}


class Received:
    def __init__(self):
        self.endpoint = None
        self.headers = {}
        self.refusal = None
        """While set, spans are not kept, and this is the reply: a status, headers and a body."""
        self.requests = {signal: [] for signal in SIGNALS}

    def add(self, signal, body, headers):
        if self.refusal and signal == "traces":
            return self.refusal[2]
        self.headers |= {name.lower(): value for name, value in headers}
        self.requests[signal].append(SIGNALS[signal][1].FromString(body))
        return b""

    def spans(self):
        return [
            s for r in self.requests["traces"] for rs in r.resource_spans for ss in rs.scope_spans for s in ss.spans
        ]

    def metrics(self):
        scopes = [sm for r in self.requests["metrics"] for rm in r.resource_metrics for sm in rm.scope_metrics]
        return {metric.name: metric for scope in scopes for metric in scope.metrics}

    def events(self):
        scopes = [sl for r in self.requests["logs"] for rl in r.resource_logs for sl in rl.scope_logs]
        return [record for scope in scopes for record in scope.log_records]


def text_attributes(message):
    return {pair.key: pair.value.string_value for pair in message.attributes}


@contextmanager
def http_receiver():
    received = Received()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            body = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
            received.add(self.path.removeprefix("/v1/"), body, self.headers.items())
            self.reply(*received.refusal or (200, {}, b""))

        def do_GET(self):
            self.reply(200, {}, b"Sign in")

        def reply(self, status, headers, body):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        received.endpoint = f"http://127.0.0.1:{server.server_port}"
        try:
            yield received
        finally:
            server.shutdown()


@contextmanager
def grpc_receiver():
    received, server = Received(), grpc.server(ThreadPoolExecutor(3))
    for signal, (service, _) in SIGNALS.items():
        export = grpc.unary_unary_rpc_method_handler(
            lambda body, context, signal=signal: received.add(signal, body, context.invocation_metadata())
        )
        name = f"opentelemetry.proto.collector.{service}"
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, {"Export": export})])
    received.endpoint = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield received
    finally:
        server.stop(None).wait()
