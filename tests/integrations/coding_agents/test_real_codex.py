"""The real Codex program, with our hooks installed and a scripted model."""

import json
import os
import subprocess
import threading

import pytest

from tests.support.commands import effectspan
from tests.support.model_server import ModelServer, Turn, call, say
from tests.support.servers import eventually
from tests.support.shared import ROOT
from tests.support.stored_runs import latest_runs
from tests.support.telemetry import facts
from tests.support.testruns import require

CODEX = ROOT / "build/codex/node_modules/.bin/codex"
DONE = "Done, I wrote the report."
CONFIG = """
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false }}
model_providers.scripted = {{ name = "scripted", base_url = "{url}", wire_api = "responses" }}
"""


@pytest.mark.slow
def test_a_sub_agent_is_part_of_its_parents_turn(work, tmp_path, monkeypatch):
    require(CODEX.exists(), "Codex")
    home = tmp_path / "codex"
    monkeypatch.setenv("CODEX_HOME", str(home))
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    effectspan("hook", "install", "codex", "--user")
    spawn = {"type": "function_call", "id": "fc_1", "call_id": "call_spawn", "status": "completed"}
    spawn |= {"namespace": "multi_agent_v1", "name": "spawn_agent", "arguments": json.dumps({"message": "Proofread."})}
    both_have_asked = threading.Event()
    with ModelServer() as model:
        (home / "config.toml").write_text(CONFIG.format(url=model.url))
        last_words = [say(DONE, wait_for=both_have_asked)] * 3
        model.script(call("exec_command", cmd="echo Total > report.md"), Turn(items=[spawn]), *last_words)
        command = [CODEX, "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
        command += ["--sandbox", "danger-full-access", "Write the report."]
        environment = {name: os.environ[name] for name in ("PATH", "CODEX_HOME", "EFFECTSPAN_STORE")}
        with subprocess.Popen(command, env=environment | {"HOME": str(home)}, stdin=subprocess.DEVNULL) as codex:
            try:
                eventually(lambda: len(model.requests) >= 4 or codex.poll() is not None)
            finally:
                both_have_asked.set()
        assert any("Proofread." in json.dumps(each["input"][-1]) for each in model.requests[2:])
    (run,) = eventually(latest_runs)
    assert (facts(run.attributes)["verdict"], facts(run.attributes)["claim.status"]) == ("changed", "done")
