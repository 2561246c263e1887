import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from effectspan.checks.http import Http


@pytest.mark.parametrize(
    ("content_type", "charset"),
    [
        ("text/plain; charset=windows-1252", "cp1252"),
        ("text/plain", "utf-8-sig"),
        ("text/plain; charset=unheard-of", "utf-8"),
        ("application/json; charset=iso-8859-1", "utf-8"),
    ],
)
def test_a_reply_is_read_in_its_declared_charset(content_type, charset):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write("café".encode(charset))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert Http(f"http://127.0.0.1:{server.server_port}/menu").read(None) == "café"
