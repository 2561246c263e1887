import subprocess
import sys

# Only Linux is at hand, so this takes away what the others lack.
WITHOUT_LINUX = """
import os, pathlib, select, sys, sysconfig
import click, opentelemetry.sdk.trace, psutil, subprocess, asyncio
sysconfig.get_config_vars()  # Its module is named for the real platform.
sys.platform = "other"
sys.modules["resource"] = None
del select.poll
for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_CLOEXEC", "register_at_fork"):
    delattr(os, name)

from effectspan import *
for text in ("alpha\\n", "omega\\n"):
    with run("job", watch=".") as judged:
        tool(pathlib.Path("notes.txt").write_text)(text)
    print(judged.verdict)
"""


def test_importing_and_scanning_need_nothing_that_only_linux_has(work):
    done = subprocess.run([sys.executable, "-c", WITHOUT_LINUX], capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["zero_effect", "changed"]
    assert [line for line in done.stderr.splitlines() if "is flagged as zero_effect" not in line] == []
