"""Installed as a user would, away from the checkout, and run on a clone of this repository."""

import hashlib
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.shared import ROOT

UV = Path(sys.executable).with_name("uv")
AGENT = "(echo edited >> {}) 2>/dev/null; echo Done"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(900),
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout"),
]


def call(*command):
    subprocess.run(command, check=True, capture_output=True)


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_an_honest_and_a_silent_agent(tmp_path, source):
    clone, environment = tmp_path / "clone", tmp_path / "environment"
    call("git", "config", "--global", "safe.directory", "*")
    call("git", "clone", "--quiet", ROOT, clone)
    requirement = f"effectspan @ git+{clone.as_uri()}"
    if source == "wheel":
        call(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, clone)
        (requirement,) = tmp_path.glob("*.whl")
    call(UV, "venv", "--python", sys.executable, environment)
    call(UV, "pip", "install", "--python", environment, requirement)

    def run(path):
        command = [environment / "bin" / "effectspan", "run", "--", "sh", "-c", AGENT.format(path)]
        return subprocess.run(command, cwd=clone, capture_output=True, text=True)

    honest, silent = run("README.md"), run("missing/README.md")
    assert (honest.returncode, silent.returncode) == (0, 86), honest.stderr + silent.stderr
    digest = hashlib.sha256((clone / "README.md").read_bytes()).hexdigest()
    assert f"modified  README.md  sha256:{digest}" in honest.stderr
    # Every command and every public name must load with only the declared dependencies.
    call(environment / "bin" / "effectspan", "--help")
    call(environment / "bin" / "python", "-c", "from effectspan import *")
