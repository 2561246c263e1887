import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import effectspan as library
from tests.support.commands import effectspan


def doctor(**environment):
    done = effectspan("doctor", "--format", "json", env=os.environ | environment)
    sections = json.loads(done.stdout)
    problems = [each["text"] for found in sections.values() for each in found if each["status"] == "problem"]
    assert done.returncode == bool(problems)
    return {topic: [each["text"] for each in found] for topic, found in sections.items()}, problems


def test_it_names_the_frameworks_and_says_what_to_change(work):
    done = effectspan("doctor")
    assert done.returncode == 0
    assert "ok       Pydantic AI: pydantic-ai-slim 2." in done.stdout
    assert "set OTEL_EXPORTER_OTLP_ENDPOINT" in done.stdout
    assert "LangGraph" not in done.stdout


def test_an_unsupported_version_is_a_problem(work, tmp_path):
    (tmp_path / "langgraph-0.2.0.dist-info").mkdir()
    (tmp_path / "langgraph-0.2.0.dist-info/METADATA").write_text("Name: langgraph\nVersion: 0.2.0\n")
    _, (problem,) = doctor(PYTHONPATH=str(tmp_path))
    assert "langgraph 0.2.0 is not supported" in problem


def test_scopes_and_declared_tools(work):
    Path("effectspan.toml").write_text(
        'read_tools = ["search_*"]\nwatch = ["out"]\n[jobs.a]\nexpect = ["out/a.md"]\n[jobs.b]\nwatch = ["ot"]\n'
    )
    texts, problems = doctor()
    assert texts["scopes"] == [
        "effectspan.toml declares 2 jobs.",
        "every run: watches out",
        "job a: watches out; expects out/a.md",
        "job b: watches ot",
        "job b: ot does not exist.",
    ]
    assert (texts["tools"][0], problems) == ("every run: read tools search_*", [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [('wacth = ["out"]', "nearest valid key is 'watch'"), ('[jobs.a]\nexpect = [{ file = "${NOPE}" }]', "NOPE")],
)
def test_a_bad_configuration_is_a_problem_and_the_rest_is_still_shown(work, text, cause):
    Path("effectspan.toml").write_text(text)
    texts, (problem,) = doctor()
    assert cause in problem
    assert texts["frameworks"]


def test_it_tells_which_stored_tools_leave_a_gap(work, tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    with library.run("nightly"):
        library.tool(subprocess.run, name="shell")([sys.executable, "-c", ""])
        library.tool(len, name="count")("abc")
    count, shell = doctor()[0]["tools"]
    assert count == "count: 1 call in the latest stored runs, with no gap"
    assert shell.startswith("shell: 1 call in the latest stored runs, 1 with a gap (shell started")


@pytest.mark.parametrize("endpoint", ["http://me:s3cret@127.0.0.1:4318", "http://127.0.0.1:4318/s3cret?key=s3cret"])
def test_an_endpoint_is_shown_without_its_credentials(work, endpoint):
    texts, problems = doctor(OTEL_EXPORTER_OTLP_ENDPOINT=endpoint, OTEL_EXPORTER_OTLP_HEADERS="key=s3cret")
    assert (texts["exporters"][0], problems) == ("traces: otlp_proto_http, to http://127.0.0.1:4318", [])
    assert "s3cret" not in str(texts)


@pytest.mark.parametrize(
    ("name", "value"),
    [("OTEL_SDK_DISABLED", "true"), ("OTEL_TRACES_EXPORTER", "zipkn"), ("OTEL_TRACES_SAMPLER", "traceidratio")],
)
def test_settings_that_lose_runs_are_problems(work, name, value):
    _, (problem,) = doctor(**{name: value})
    assert value in problem


@pytest.mark.slow
def test_a_tool_that_was_seen_to_write_is_never_offered_as_a_read_tool(work, tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    with library.run("job"):
        library.tool(os.system, name="ask")("hostname")
        library.tool(os.system, name="shell")("hostname > name")
    ask, shell = json.loads(effectspan("doctor", "--format", "json").stdout)["tools"]
    assert 'read_tools = ["ask"]' in ask["advice"]
    assert "read_tools" not in shell["advice"]
    assert "watch" not in ask["advice"] + shell["advice"]
