"""An agent under `effectspan run` gets the input, terminal and signals that it would get without it."""

import json
import os
import pty
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.commands import EFFECTSPAN, effectspan, run_agent

pytestmark = pytest.mark.usefixtures("work")

COUNTS_SIGNALS = """
import signal, sys, time
got = []
signal.signal(int(sys.argv[1]), lambda *_: got.append(1))
print("ready", flush=True)
while not got:
    time.sleep(0.01)
time.sleep(0.5)
sys.stdout.write(f"signals: {len(got)}\\n")
"""


def start(*agent, **options):
    command = [*EFFECTSPAN, "run", "--json", "../result.json", "--", *agent]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True, **options)
    assert process.stdout.readline() == "ready\n"
    return process


def finish_reason():
    return json.loads(Path("../result.json").read_text())["attributes"]["gen_ai.work.finish_reason"]


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("flags", [[], ["--claim-from", "stdout"]])
def test_bytes_pass_through_unchanged(flags):
    data = bytes(range(256)) * 4096
    assert effectspan("run", *flags, "--", "cat", input=data, text=False).stdout == data


def test_inherited_descriptors_stay_open():
    with open("notes.txt") as file:
        assert run_agent(f"cat /dev/fd/{file.fileno()}", pass_fds=[file.fileno()]).stdout == "alpha\n"


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to us", "to the group"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_arrives_exactly_once_and_the_run_is_cancelled(send, number):
    process = start(sys.executable, "-c", COUNTS_SIGNALS, str(int(number)))
    send(process.pid, number)
    assert process.communicate(timeout=60)[0] == "signals: 1\n"
    assert (process.returncode, finish_reason()) == (87, "cancelled")


def test_death_by_a_signal_is_reported_as_a_shell_would():
    process = start("sh", "-c", "echo ready; exec sleep 60")
    process.terminate()
    process.communicate(timeout=60)
    assert (process.returncode, finish_reason()) == (143, "cancelled")


@pytest.mark.parametrize("flags", [[], ["--claim-from", "stdout"]])
def test_an_interactive_agent_has_the_terminal(flags):
    agent = "import os; os.write(1, b'tty %r %r %r\\n' % tuple(map(os.isatty, (0, 1, 2))))\n"
    agent += "open('answer', 'w').write(input('name? '))"
    command = [*EFFECTSPAN, "run", *flags, "--", sys.executable, "-c", agent + COUNTS_SIGNALS, "2"]
    pid, terminal = pty.fork()
    if pid == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execv(command[0], command)
    screen = b""
    for wanted, keys in ((b"name? ", b"Ada\n"), (b"ready", b"\x03"), (b"look at", b"")):
        while wanted not in screen:
            assert select.select([terminal], [], [], 60)[0], screen
            screen += os.read(terminal, 4096)
        os.write(terminal, keys)
    os.waitpid(pid, 0)
    os.close(terminal)
    assert b"tty True True True\r\n" in screen
    assert b"signals: 1\r\n" in screen
    assert Path("answer").read_text() == "Ada"


def test_a_timeout_ends_the_whole_family():
    script = "(setsid sleep 60 & echo $! > ../orphan); sleep 60 & echo $! > ../child; echo x > draft; wait"
    done = run_agent(script, "--timeout", "1")
    assert (done.returncode, done.facts["finish_reason"], done.facts["verdict"]) == (124, "cancelled", "incomplete")
    assert not any(is_running(int(Path("..", name).read_text())) for name in ("orphan", "child"))


@pytest.mark.slow
def test_a_timeout_is_not_stopped_by_a_trap():
    assert run_agent("trap '' TERM; sleep 100", "--timeout", "0.5").returncode == 124


@pytest.mark.parametrize("flags", [[], ["--claim-from", "stdout"]])
def test_a_background_child_neither_delays_us_nor_is_harmed(flags):
    script = "(until test -e ../go; do sleep 0.05; done; echo late; touch ../survived) & echo x > a; echo Done."
    with open("../output", "w") as output:
        assert run_agent(script, *flags, stdout=output, stderr=subprocess.DEVNULL).returncode == 0
    Path("../go").touch()
    deadline = time.monotonic() + 30
    while not (Path("../survived").exists() and "late" in Path("../output").read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_run_whose_effectspan_was_killed_shows_as_interrupted_and_the_agent_lives_on():
    process = start("sh", "-c", "echo ready; read line; echo $line", stdin=subprocess.PIPE)
    assert "No runs" in effectspan("runs").stdout
    process.kill()
    assert process.communicate("alive\n", timeout=60)[0] == "alive\n"
    assert "interrupted" in effectspan("show").stdout


def test_the_status_is_kept_when_child_signals_were_being_ignored():
    assert run_agent("exit 3", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)).returncode == 3
