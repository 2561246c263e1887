import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from effectspan.notifications import lines


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if "hang" in self.path:
            self.server.released.wait()
            return
        self.server.seen.append((self.path, body))
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.answer)))
        self.end_headers()
        self.wfile.write(self.server.answer)

    def log_message(self, *_):
        pass


class Hooks(ThreadingHTTPServer):
    """Takes Apprise's webhooks and heartbeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.seen, self.status, self.answer, self.released = [], 200, b"OK", threading.Event()
        self.address = f"127.0.0.1:{self.server_port}"

    def messages(self):
        return [json.loads(body) for path, body in self.seen if path.startswith("/chat")]

    def pings(self):
        return [path for path, _ in self.seen if path.startswith("/check")]


@pytest.fixture
def hooks(monkeypatch, work):
    """CHAT and CHECK hold its addresses."""
    with Hooks() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("CHAT", f"json://{server.address}/chat/sesame")
        monkeypatch.setenv("CHECK", f"http://{server.address}/check/sesame?create=1")
        yield server
        server.released.set()
        lines.close_all()
        server.shutdown()
