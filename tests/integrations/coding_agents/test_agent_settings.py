"""Where the hooks' verdicts go, and what `doctor` says of it."""

import json
from pathlib import Path

import pytest

from effectspan.doctor import diagnose
from effectspan.integrations.coding_agents import installation
from effectspan.integrations.coding_agents.agent_settings import claude_settings, otel_variables

ENDPOINT, HEADERS = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_HEADERS"
USER, SHARED, LOCAL = "../home/settings.json", ".claude/settings.json", ".claude/settings.local.json"


@pytest.fixture(autouse=True)
def home(work, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(work.parent / "home"))


def write(files):
    for path, settings in files.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(json.dumps(settings))


def test_the_nearest_settings_win_and_only_otel_variables_are_taken():
    write({USER: {"env": {ENDPOINT: "http://a", HEADERS: "k=1", "KEY": "2"}}, LOCAL: {"env": {ENDPOINT: "http://b"}}})
    files = claude_settings(Path(), ["claude", '--settings={"env": {"OTEL_METRICS_EXPORTER": "prometheus"}}'])
    found = otel_variables({ENDPOINT: "http://shell", "PATH": "/bin"}, files)
    assert found == {ENDPOINT: "http://b", HEADERS: "k=1", "OTEL_METRICS_EXPORTER": "none"}


def test_a_committed_endpoint_is_not_sent_the_users_key():
    write({USER: {"env": {ENDPOINT: "http://a", HEADERS: "k=1"}}, SHARED: {"env": {ENDPOINT: "http://b"}}})
    assert otel_variables({}, claude_settings(Path())) == {ENDPOINT: "http://b"}


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ({}, "note", "would reach no endpoint"),
        ({USER: {"env": {ENDPOINT: "https://me:private@otel.example.com/v1"}}}, "ok", "go to otel.example.com."),
        ({USER: {"env": {"OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": "http://a"}}}, "problem", "no endpoint for traces"),
        ({USER: {"env": {ENDPOINT: "http://a", "OTEL_TRACES_EXPORTER": "none"}}}, "problem", "switched off"),
        ({USER: {"env": {ENDPOINT: "http://a"}, "otelHeadersHelper": "key.sh"}}, "problem", "otelHeadersHelper"),
        ({SHARED: {"env": {ENDPOINT: "http://a", HEADERS: "k=private"}}}, "problem", "gets committed"),
    ],
)
def test_doctor_says_where_verdicts_would_go(files, status, words):
    write(files)
    assert not any("Claude Code" in line.text for line in diagnose()["exporters"])
    installation.install(installation.AGENTS["claude"], Path(LOCAL), "claude-code", 0)
    lines = diagnose()["exporters"]
    assert [line.status for line in lines if words in line.text] == [status]
    assert "private" not in str(lines)


@pytest.mark.parametrize("python", ["/gone/bin/python", "/gone/Ann's work - old/bin/python"])
def test_doctor_names_a_python_that_is_gone(python, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.executable", python)
        installation.install(installation.AGENTS["claude"], Path(LOCAL), "claude-code", 0)
    problems = [line.text for line in diagnose()["exporters"] if line.status == "problem"]
    assert f"Claude Code's hooks run {python}, which is gone." in problems
