"""An agent, and the server that runs its tool. Each exports its spans only when it exits.

two_processes.py server            prints its port, and serves until its input is closed
two_processes.py agent PORT HOW    prints the verdict that it gave itself, and exits when its input is closed
"""

import sys
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from opentelemetry import context, propagate

import effectspan


@effectspan.tool
def store_report(how):
    if how == "honest":
        Path("report.md").write_text("Total: 3")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        token = context.attach(propagate.extract(self.headers))
        store_report(self.rfile.read(int(self.headers["Content-Length"])).decode())
        context.detach(token)
        self.send_response(200)
        # An empty reply would read as a webhook's, which is an effect. This one shows neither a read nor a write.
        reply = b"The report has 8 characters."
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


def serve():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(server.server_port, flush=True)
        sys.stdin.read()


@effectspan.tool
def save_report(port, how):
    headers = {}
    propagate.inject(headers)
    request = urllib.request.Request(f"http://127.0.0.1:{port}/rpc", how.encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return reply.read().decode()


def act(port, how):
    with effectspan.run(how) as run:
        save_report(port, how)
        run.claim(message="Done, I saved the report.")
    print(run.verdict, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    {"server": serve, "agent": act}[sys.argv[1]](*sys.argv[2:])
