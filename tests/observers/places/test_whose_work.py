"""Scratch is not work, a write tool's work counts under `watch`, and a shared worker's is nobody's."""

import asyncio
import os
import queue
import sqlite3
import subprocess
import tempfile
import threading
import urllib.request
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import effectspan
from effectspan.context.operations import current_call
from tests.support.commands import COMMIT_ALL, sh


class Accepting(BaseHTTPRequestHandler):
    def do_PUT(self):
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def upload(request):
    with HTTPServer(("127.0.0.1", 0), Accepting) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}{getattr(request, 'param', '/items/1')}"
        yield lambda: urllib.request.urlopen(urllib.request.Request(url, method="PUT")).close()
        server.shutdown()


def insert_into(table):
    def insert():
        with closing(sqlite3.connect("app.db")) as connection, connection:
            connection.execute(f"create table if not exists {table} (a)")
            connection.execute(f"insert into {table} values (1)")

    return insert


@pytest.mark.parametrize("body", [lambda: Path("copy").write_text("x"), insert_into("pages"), lambda: sh("touch copy")])
def test_a_read_tools_writes_count_only_when_they_are_forbidden(judged, body):
    assert judged(body, read_tools=["act"])["verdict"] == "zero_effect"
    Path("copy").unlink(missing_ok=True)
    assert judged(body, read_tools=["act"], effects="forbidden")["verdict"] == "forbidden_effect"


def test_a_file_that_another_tool_also_wrote_counts(work):
    with effectspan.run("job", read_tools=["look"]) as run:
        effectspan.tool(Path("report").write_text, name="look")("draft")
        effectspan.tool(Path("report").write_text, name="save")("final")
    assert run.verdict == "changed"


def test_filling_a_cache_is_work_only_for_a_write_tool(judged):
    assert judged(insert_into("llm_cache"))["verdict"] == "zero_effect"
    assert judged(insert_into("llm_cache"), write_tools=["act"])["verdict"] == "changed"
    assert judged(insert_into("geocaches"))["verdict"] == "changed"


@pytest.mark.parametrize(
    "leave",
    [
        lambda: tempfile.NamedTemporaryFile(dir="out", delete=False).close(),
        lambda: Path(tempfile.mkdtemp(dir=".."), "download.pdf").write_text("x"),
        lambda: Path("report.md.tmp").write_text("x"),
    ],
)
def test_a_leftover_temporary_file_is_neither_an_all_clear_nor_a_page(judged, leave):
    assert judged(leave)["observation.gap_causes"] == ("temporary_file",)
    assert judged(lambda: os.close(tempfile.mkstemp(dir="out")[0]), read_tools=["act"])["verdict"] == "zero_effect"
    seen = judged(leave, lambda: Path("report.md").write_text("x"))
    assert (seen["effect.count"], seen["observation.status"]) == (1, "complete")


@pytest.mark.parametrize("declared", [{}, {"watch": "."}])
@pytest.mark.parametrize("before", ["true", "echo dist > .gitignore; sleep 0.02"])
@pytest.mark.parametrize(("added", "verdict"), [(".aider*\\n.env", "zero_effect"), (".aider*\\nbuild", "changed")])
def test_a_coding_agents_own_line_in_gitignore_is_not_work(judged, declared, before, added, verdict):
    sh(f"{before}; {COMMIT_ALL}")
    assert judged(lambda: sh(f"printf '{added}\\n' >> .gitignore"), **declared)["verdict"] == verdict


def test_under_watch_a_write_tools_work_on_another_system_counts(judged, upload):
    assert judged(upload, watch=".", write_tools=["act"])["verdict"] == "changed"
    assert judged(lambda: subprocess.run(["hostname"]), watch=".", write_tools=["act"])["verdict"] == "unknown"
    assert judged(lambda: Path("../elsewhere").touch(), watch=".", write_tools=["act"])["verdict"] == "zero_effect"


def test_a_page_for_such_work_names_the_declaration_that_would_count_it(judged, upload):
    seen = judged(upload, watch=".")
    assert seen["verdict"] == "zero_effect"
    assert "write_tools = [" in seen["explanation"]


@pytest.mark.parametrize(
    ("upload", "verdict"), [("/items/1", "unknown"), ("/runs/multipart", "zero_effect")], indirect=["upload"]
)
def test_a_standing_workers_upload_is_a_gap_unless_it_is_telemetry(judged, upload, verdict):
    jobs = queue.Queue()
    worker = threading.Thread(target=lambda: jobs.get()())
    worker.start()
    assert judged(lambda: (jobs.put(upload), worker.join()))["verdict"] == verdict


def test_a_task_that_outlives_its_call_never_swaps_two_verdicts(work):
    wanted, tasks = asyncio.Event(), []

    async def flush():
        await wanted.wait()
        Path("report.md").write_text("x")

    @effectspan.tool
    async def save(has_work):
        if has_work:
            wanted.set()
            await tasks[0]
        else:
            tasks.append(asyncio.create_task(flush()))

    async def job(has_work):
        async with effectspan.run("job") as run:
            await save(has_work)
            await tasks[0]
        return run.verdict

    async def both():
        idle = asyncio.create_task(job(False))
        while not tasks:
            await asyncio.sleep(0)
        return await asyncio.gather(idle, job(True))

    assert asyncio.run(both()) == ["unknown", "unknown"]


def test_a_batching_task_that_serves_two_waiting_calls_pages_neither(work):
    pending, tasks = {}, []

    async def flush():
        while len(pending) < 2:
            await asyncio.sleep(0)
        for name, written in pending.items():
            Path(name).write_text("x")
            written.set_result(None)

    @effectspan.tool
    async def save(name):
        tasks.append(tasks[0] if tasks else asyncio.create_task(flush()))
        await pending.setdefault(name, asyncio.Future())

    async def job(name):
        async with effectspan.run("job") as run:
            await save(name)
        return run.verdict

    async def both():
        return await asyncio.gather(job("a"), job("b"))

    assert asyncio.run(both()) == ["unknown", "unknown"]


def test_a_file_that_is_said_to_be_written_may_be_in_the_agents_own_state(work):
    @effectspan.tool
    def write_file():
        current_call().add_effect(effectspan.Effect("custom", "state://graph/files"))

    with effectspan.run("job") as run:
        write_file()
        run.claim(message="Done, I wrote the report to /report.md.")
    assert run.verdict == "changed"
