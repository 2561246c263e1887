"""In each host, every request is answered, and every verdict reaches the collector."""

import socket
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.hosts import output_of, running, wait_until

pytestmark = pytest.mark.slow

SERVERS = {
    "gunicorn": "gunicorn --no-control-socket --workers 2 --bind fd://{} agents:wsgi",
    "gunicorn-gevent": "gunicorn --no-control-socket --worker-class gevent --preload --bind fd://{} agents:wsgi",
    "uvicorn": "uvicorn --lifespan off --fd {} agents:asgi",
}


def each(count):
    return {("honest", "changed"): count, ("silent", "zero_effect"): count}


@pytest.mark.parametrize("server", SERVERS)
def test_a_web_server(server, services):
    with socket.create_server(("127.0.0.1", 0)) as listener, open("server.log", "w") as log:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()

        def ask(name):
            with urllib.request.build_opener().open(f"{url}/{name}", timeout=60) as reply:
                return reply.read()

        command = SERVERS[server].format(descriptor).split()
        with running(*command, pass_fds=[descriptor], stdout=log, stderr=log), ThreadPoolExecutor(10) as clients:
            assert list(clients.map(ask, ["honest", "silent"] * 10)) == [b"saved"] * 20
            assert services.verdicts(20) == each(10)
    assert "Traceback" not in Path("server.log").read_text()


def test_celery_prefork_with_its_time_limits(services):
    Path("../broker").mkdir()
    answers = Path("answers.log")
    answers.touch()
    output_of("tasks", *["honest", "silent"] * 2, *["overdue"] * 6)
    worker = "celery --app tasks worker --pool prefork --concurrency 1 --without-mingle --without-gossip"
    with running(*worker.split(), stdout=subprocess.DEVNULL):
        wait_until(lambda: len(answers.read_text().splitlines()) == 10)
        assert sorted(answers.read_text().splitlines()) == ["saved"] * 4 + ["stopped"] * 6
        verdicts = services.verdicts(10)
    assert {key: count for key, count in verdicts.items() if key[0] != "overdue"} == each(2)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_process_pool(start, services):
    assert output_of("pool", start) == ["saved"] * 4
    assert services.verdicts(4) == each(2)


@pytest.mark.parametrize("order", ["before", "after"])
@pytest.mark.parametrize("library", ["gevent", "eventlet"])
def test_green_threads(library, order, services):
    assert output_of("green", library, order) == ["saved"] * 8
    others = {("spawned", "changed"): 1, ("socket", "unknown"): 1, ("watched", "changed"): 1}
    assert services.verdicts(13) == each(4) | {("honest", "changed"): 6} | others


def test_trio(services):
    assert output_of("on_trio") == ["saved"] * 2
    assert services.verdicts(4) == each(1) | {("patient", "verified"): 1, ("cancelled", "failed"): 1}
