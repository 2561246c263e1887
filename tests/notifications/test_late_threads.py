"""Python closes its thread pools when the main thread ends, though other threads go on."""

import subprocess
import sys

import pytest

from tests.support.otlp import http_receiver

LATE_JOB = """
import asyncio, threading

def late():
    threading.main_thread().join()
    import effectspan
    from effectspan.context.background import Patience
    Patience.wait = lambda self, done: done.wait(60)  # A busy machine can outlast the usual patience.

    @effectspan.run("report", watch=".", notify="CHAT", heartbeat="CHECK")
    async def job():
        effectspan.tool(lambda: None, name="save")()
        return effectspan.current_run()

    print(asyncio.run(job()).verdict)
    try:
        asyncio.run(asyncio.to_thread(int))
    except RuntimeError:
        print("closed")

threading.Thread(target=late).start()
"""


@pytest.mark.slow
@pytest.mark.parametrize("earlier", ["", "import concurrent.futures.thread"])
def test_a_run_that_outlives_the_main_thread_is_judged_and_heard_of(hooks, monkeypatch, earlier):
    with http_receiver() as received:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", received.endpoint)
        monkeypatch.setenv("OTEL_LOGS_EXPORTER", "none")  # The SDK's module of logs can't be imported so late.
        done = subprocess.run([sys.executable, "-c", earlier + LATE_JOB], capture_output=True, text=True, timeout=90)
    assert done.stdout.split() == ["zero_effect", "closed"], done.stderr
    assert "failed" not in done.stderr
    assert [span.name for span in received.spans()].count("invoke_agent report") == 1
    assert (len(hooks.messages()), len(hooks.pings())) == (1, 1)
