"""Follows the pages that show a session: saves each file, runs each command, and compares its output."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.servers import free_port
from tests.support.shared import ROOT


def pattern(shown):
    """A line of `...` stands for any lines, and `...` within a line for any text."""
    lines = (re.escape(line).replace(re.escape("..."), ".*") for line in shown.splitlines())
    return "".join(r"(?:.*\n)*" if line == ".*" else line + r"\n" for line in lines)


def run(command, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(["sh", "-c", command], cwd=folder, env=environment, **output)


def follow(session, folder):
    """Runs the commands of a console block. What one with `&` prints after its first line is shown by `wait`."""
    background = None
    try:
        for command, shown in re.findall(r"(?m)^\$ (.+)\n((?:(?!\$ ).*\n)*)", session):
            if command.endswith(" &"):
                background = run(f"exec {command.removesuffix(' &')}", folder)
                output = background.stdout.readline()
            else:
                output = run(command, folder).communicate()[0]
                if command.endswith("; wait"):
                    output += background.communicate(timeout=30)[0]
            assert re.fullmatch(pattern(shown), output), f"$ {command}\n{output}"
    finally:
        if background:
            background.kill()


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("page", "folder", "sessions"),
    [("README.md", ".", 2), ("docs/tutorial.md", "new", 5), ("docs/trials.md", "new", 1)],
)
def test_the_commands_print_what_is_shown(tmp_path, page, folder, sessions):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    (tmp_path / folder).mkdir(exist_ok=True)
    text = (ROOT / page).read_text().replace("8099", str(free_port()))
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text)
    assert [language for language, _ in blocks].count("console") == sessions
    for language, block in blocks:
        if language == "console":
            follow(block, tmp_path / folder)
        elif name := re.match(r"# (\w+\.\w+)\n", block):
            (tmp_path / folder / name[1]).write_text(block)
