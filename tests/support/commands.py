"""Runs the installed command line, and shell snippets for set-up."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.telemetry import assert_registered, facts

EFFECTSPAN = [sys.executable, "-m", "effectspan"]
COMMIT_ALL = "git init -q -b main; git add -A; git commit -qm start"


def sh(script, cwd=None):
    return subprocess.run(["sh", "-ec", script], cwd=cwd, check=True, capture_output=True, text=True).stdout


def effectspan(*arguments, **options):
    options = {"capture_output": "stdout" not in options, "text": True, "timeout": 60} | options
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run([*EFFECTSPAN, *map(str, arguments)], check=False, **options)


def run_agent(script, *flags, **options):
    """`effectspan run` around a shell script. The result also has `.result` and `.facts`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result.json")
        done = effectspan("run", "--json", path, *flags, "--", "sh", "-c", script, **options)
        assert path.exists(), done.stderr
        done.result = json.loads(path.read_text())
    assert_registered(done.result["attributes"])
    done.facts = facts(done.result["attributes"])
    return done
