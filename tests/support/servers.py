"""Real programs from build/, started on loopback. `make e2e-tools` puts them there."""

import json
import os
import signal
import socket
import subprocess
import time
import urllib.request

from tests.support.shared import ROOT

BUILD = ROOT / "build"
CONFIG = ROOT / "collector-config"

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_given_out = set()


def free_port():
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        if port not in _given_out:
            _given_out.add(port)
            return port


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def fetch(port, path, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", data, {"Content-Type": "application/json"})
    with _direct.open(request, timeout=60) as response:
        return response.read().decode()


def eventually(read, accept=bool, seconds=90):
    """Poll `read` until its result is accepted, and return that."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            result = read()
            if accept(result):
                return result
        except OSError as error:
            result = error
        assert time.monotonic() < deadline, f"after {seconds} s, still: {str(result)[:4000]}"
        time.sleep(0.1)


class Server:
    """A program that is ready once it listens on `ports`. It can be stopped and started again."""

    def __init__(self, program, arguments, folder, ports, environment=None):
        self.command = [str(BUILD / program), *map(str, arguments)]
        self.folder, self.ports = folder, ports
        self.environment = {name: str(value) for name, value in (environment or {}).items()}
        self.log = folder / f"{program}.log"
        self.process = None

    def start(self):
        with self.log.open("ab") as log:
            environment = {"PATH": os.environ["PATH"]} | self.environment
            self.process = subprocess.Popen(self.command, cwd=self.folder, env=environment, stdout=log, stderr=log)
        try:
            eventually(lambda: self.process.poll() is not None or all(map(listening, self.ports)))
            assert self.process.poll() is None, self.log.read_text()
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)
