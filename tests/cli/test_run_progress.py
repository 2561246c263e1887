import os
import pty
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.usefixtures("work"), pytest.mark.slow]

# The command line, with a disk that doesn't answer until it has been sent a line.
SLOW_DISK = """
import sys
from effectspan.cli import main
from effectspan.observers.files import reader
from effectspan.runs import command_progress

command_progress.PATIENCE = 0
digests, gate = reader.digests, iter(sys.stdin)
reader.digests = lambda requests: (sys.stdin.closed or (next(gate), sys.stdin.close()), digests(requests))[1]
main()
"""
COMMAND = [sys.executable, "-c", SLOW_DISK, "run", "--", "sh", "-c", "echo started; echo x > new"]


def read_until(terminal, wanted):
    screen = b""
    while wanted not in screen:
        assert select.select([terminal], [], [], 120)[0], screen
        screen += os.read(terminal, 4096)
    return screen


@pytest.fixture
def scanning(tmp_path_factory):
    """The command on a terminal, once it has shown that it is reading, and its temporary folder."""
    Path("data").write_text("x")
    temporary = tmp_path_factory.mktemp("temporary")
    terminal, theirs = pty.openpty()
    with subprocess.Popen(
        COMMAND,
        stdin=subprocess.PIPE,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert b"\reffectspan: scanning before the command starts: " in read_until(terminal, b" files, 0% read")
            yield process, terminal, temporary
        finally:
            process.kill()
    os.close(terminal)
    os.close(theirs)


def test_a_slow_scan_shows_a_line_that_is_erased_before_the_command_starts(scanning):
    process, terminal, _ = scanning
    process.communicate(b"\n", timeout=120)
    before, _, after = read_until(terminal, b"look at").partition(b"started")
    assert before.endswith(b"   \r")
    assert b"\n" not in before
    assert (process.returncode, b"scanning" in after) == (0, False)


def test_an_interrupted_scan_starts_nothing_and_leaves_no_temporary_folder(scanning):
    process, _, temporary = scanning
    process.send_signal(signal.SIGINT)
    process.communicate(b"\n", timeout=120)
    assert process.returncode == 130
    assert (os.path.exists("new"), os.listdir(temporary)) == (False, [])


def test_a_log_gets_no_progress():
    done = subprocess.run(COMMAND, input=b"\n", capture_output=True, check=True, timeout=120)
    assert done.stderr.startswith(b"effectspan: sh")
    assert b"\r" not in done.stderr
