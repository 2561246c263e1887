"""Starts the programs in tests/hosts/programs, and waits for what they report."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.otlp import text_attributes


class Services:
    def __init__(self, collector):
        self._collector = collector

    def verdicts(self, count):
        """How often each job got each verdict, once the collector has heard of `count` runs."""
        wait_until(lambda: len(self._runs()) >= count)
        print(*(run.get("gen_ai.work.explanation") for run in self._runs()), sep="\n")  # Shown if the test fails.
        return Counter((run["gen_ai.work.name"], run["gen_ai.work.verdict"]) for run in self._runs())

    def _runs(self):
        return [
            each for each in map(text_attributes, self._collector.spans()) if each.get("gen_ai.work.level") == "run"
        ]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)


def output_of(program, *arguments):
    """The JSON that it printed. It must end well, and effectspan must have met no fault."""
    command = [sys.executable, "-W", "ignore", "-m", program, *arguments]
    # A log that goes to a pipe, while another run writes a file, looks like a native write and leaves a gap.
    with tempfile.TemporaryFile("w+") as log:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=log, text=True, timeout=120)
        log.seek(0)
        done.stderr = log.read()
    complaints = [line for line in done.stderr.splitlines() if "effectspan" in line and "is flagged as" not in line]
    assert (done.returncode, complaints) == (0, []), done.stderr
    return json.loads(done.stdout)


@contextmanager
def running(*arguments, **options):
    """A Python module that runs until it is told to stop."""
    process = subprocess.Popen([sys.executable, "-m", *arguments], **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()


@contextmanager
def sink():
    """The address of a server that accepts every write."""

    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"] or 0))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
