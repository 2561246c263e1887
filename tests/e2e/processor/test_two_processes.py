"""A real Python agent, whose tool does its work in a second process."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.collector import value_of
from tests.support.processor import own_metric, runs_of, with_processor
from tests.support.servers import eventually, fetch

PROGRAM = Path(__file__).with_name("two_processes.py")


def start(stack, collector, folder, *arguments):
    """The process, and the line that it prints when it is ready to exit."""
    folder.mkdir()
    environment = os.environ | {
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.endpoint,
        "OTEL_BSP_SCHEDULE_DELAY": "600000",
        "OTEL_SERVICE_NAME": arguments[0],
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, PROGRAM, *arguments], cwd=folder, env=environment, **pipes)
    return stack.enter_context(process), process.stdout.readline().strip()


def export(*processes):
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * len(processes)


@pytest.mark.parametrize("first", ["tool", "run"])
def test_the_tools_process_decides_the_verdict(tmp_path, first):
    grace_period = "1s" if first == "tool" else "10s"
    with with_processor(tmp_path / "collector", grace_period=grace_period) as collector, ExitStack() as stack:
        server, port = start(stack, collector, tmp_path / "server", "server")
        started = [start(stack, collector, tmp_path / how, "agent", port, how) for how in ("honest", "silent")]
        agents, own_verdicts = zip(*started, strict=True)
        assert own_verdicts == ("unknown", "unknown")
        if first == "tool":
            export(server)
            export(*agents)
        else:
            export(*agents)
            assert own_metric(collector, "processor_gen_ai_work_held_runs") == 2
            export(server)

        runs = eventually(lambda: runs_of(collector), lambda runs: len(runs) == 2)
        facts = ("verdict", "verdict_source", "effect.count", "flagged")
        assert {value_of(run, "name"): [value_of(run, fact) for fact in facts] for run in runs} == {
            "honest": ["changed", "collector", "1", False],
            "silent": ["zero_effect", "collector", "0", True],
        }
        # The page is made from the processor's verdict.
        page = eventually(lambda: fetch(collector.port["recent_metrics"], "/metrics"), lambda text: "flagged" in text)
        assert 'name="silent"' in page
        assert 'name="honest"' not in page
