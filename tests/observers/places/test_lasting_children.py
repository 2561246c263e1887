"""Work that a tool call sends down a pipe, to a child that was there before it."""

import multiprocessing
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from effectspan.observers import libraries
from effectspan.observers.commands import lasting

INTERPRETER = [sys.executable, "-Sc", "import sys\nfor line in sys.stdin: exec(line); print(flush=True)"]


@pytest.fixture
def start(work):
    started = []

    def start(command, *, before_our_patches=False, **options):
        libraries.uninstall() if before_our_patches else libraries.install()
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options))
        return started[-1]

    yield start
    for process in started:
        process.communicate()


def sending(process, text):
    def send():
        print(text, file=process.stdin, flush=True)
        process.stdout.readline()

    return send


@pytest.mark.parametrize(
    ("line", "verdict"),
    [("echo x > new", "changed"), ("echo x > missing/new", "zero_effect"), ("hostname >&2", "unknown")],
)
def test_a_shell(judged, start, line, verdict):
    assert judged(sending(start(["sh"]), f"{line}; echo"))["verdict"] == verdict


def test_work_for_a_child_that_is_older_than_our_patches_is_a_gap(judged, start):
    shell = start(["sh"], before_our_patches=True)
    sending(shell, "echo")()
    assert judged(lambda: None)["verdict"] == "zero_effect"
    assert judged(sending(shell, "echo x > new; echo"))["verdict"] == "unknown"


def test_so_is_work_that_it_has_yet_to_read(judged, start):
    os.mkfifo("gate")
    shell = start(["sh", "-c", "echo; read word < gate; exec sh"], before_our_patches=True)
    shell.stdout.readline()
    seen = judged(lambda: print("touch new", file=shell.stdin, flush=True))
    Path("gate").write_text("\n")
    assert seen["verdict"] == "unknown"


def test_a_shell_is_followed_into_another_folder(judged, start, tmp_path):
    shell = start(["sh"])
    seen = judged(sending(shell, "cd ..; echo"), sending(shell, "echo x > new; echo"))
    assert seen["artifact.uris"] == (f"file://{tmp_path}/new",)


def test_a_shell_that_is_still_at_work_is_a_gap(judged, start):
    os.mkfifo("gate")
    seen = judged(sending(start(["sh"]), "echo; cat gate; touch new"))
    Path("gate").write_text("")
    assert seen["verdict"] == "unknown"


def test_without_proc_a_shells_zero_is_a_gap(judged, start, monkeypatch):
    monkeypatch.setattr(lasting, "state_of", lambda pid: "")
    monkeypatch.setattr(lasting.LastingChild, "folder", lambda child: None)
    shell = start(["sh"])
    assert judged(sending(shell, "echo x > missing/new; echo"))["verdict"] == "unknown"
    assert judged(sending(shell, "echo x > new; echo"))["verdict"] == "changed"


def test_an_interpreter(judged, start):
    python = start(INTERPRETER)
    assert judged(sending(python, "open('../new', 'w').close()"))["verdict"] == "changed"
    assert judged(sending(python, "pass"))["verdict"] == "unknown"
    assert judged(lambda: None)["verdict"] == "zero_effect"


def test_a_write_that_we_do_not_hear_is_a_gap(judged, start):
    python = start(INTERPRETER)

    def send():
        python.stdin.buffer.write(b"pass\n")
        python.stdin.flush()
        python.stdout.readline()

    assert judged(send)["verdict"] == "unknown"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_terminal(judged):
    libraries.install()
    pid, terminal = pty.fork()
    if not pid:
        os.execvp("sh", ["sh", "-c", 'read name; touch "$name"'])
    seen = judged(lambda: (os.write(terminal, b"new\n"), os.waitpid(pid, 0)))
    os.close(terminal)
    assert seen["verdict"] == "changed"


def test_a_message_for_a_standing_process_is_a_gap(judged):
    ours, theirs = multiprocessing.Pipe()
    with ours, theirs:
        assert judged(lambda: ours.send("job"))["verdict"] == "unknown"


def test_a_named_pipe_is_a_gap(judged):
    os.mkfifo("jobs")
    reader = os.open("jobs", os.O_RDONLY | os.O_NONBLOCK)
    assert judged(lambda: Path("jobs").write_text("job"))["verdict"] == "unknown"
    os.close(reader)


def test_a_queue_is_a_gap_unless_the_call_made_it_for_itself(judged):
    def pass_through(queue):
        queue.put("job")
        queue.get()
        queue.close()

    standing = multiprocessing.Queue()
    assert judged(lambda: pass_through(standing))["verdict"] == "unknown"
    assert judged(lambda: pass_through(multiprocessing.Queue()))["verdict"] == "zero_effect"
