"""What observing costs, as ratios of interleaved runs: python -m tests.benchmarks.overhead [CASE...]

It needs OpenInference and in-toto, which `make bench` installs.
"""

import copy
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir, closing
from functools import partial
from pathlib import Path
from unittest import mock

from opentelemetry.sdk.trace import TracerProvider

import effectspan
from effectspan.observers import libraries
from effectspan.settings import settings
from tests.benchmarks import file_writes

BIN = Path(sys.executable).parent
GIT = "git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0"


def ratio(ours, theirs, rounds):
    """Each side is a function that gives its own time. The result is the median of the rounds' ratios."""
    pairs = [(ours(), theirs()) for _ in range(rounds + 1)][1:]
    medians = (statistics.median(side) for side in zip(*pairs, strict=True))
    return statistics.median(a / b for a, b in pairs), *medians


def per_call(function, calls):
    def measure():
        start = time.perf_counter()
        for _ in range(calls):
            function()
        return (time.perf_counter() - start) / calls

    return measure


def make_tree(folder, files, size):
    for number in range(files):
        path = Path(folder, f"{number // 100}", f"{number}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((b"%d\n" % number * size)[:size])
    return folder


def tool_call(scratch):
    from openinference.instrumentation import OITracer, TraceConfig

    settings.tracer_provider = TracerProvider(shutdown_on_exit=False)
    tracer = settings.tracer_provider.get_tracer("bench")

    def search(query: str) -> str:
        """Looks something up."""
        return "ok"

    def bare():
        with tracer.start_as_current_span("execute_tool search", attributes={"a": "1", "b": "2", "c": "3", "d": "4"}):
            search("x")

    ours, theirs = effectspan.tool(search), OITracer(tracer, TraceConfig()).tool(search)

    def beside(other):
        with effectspan.run("bench", effects="optional"):
            return ratio(per_call(lambda: ours("x"), 300), per_call(other, 300), 31)

    yield "a tool call with no effect", "a bare SDK span", 1.75, beside(bare)
    yield "a tool call with no effect", "OpenInference's tool", 0.35, beside(lambda: theirs("x"))
    with mock.patch.dict(os.environ, EFFECTSPAN_STORE=os.environ["XDG_STATE_HOME"]):
        yield "the same with the store on", "a bare SDK span", 3.5, beside(bare)
    assert any(Path(os.environ["XDG_STATE_HOME"]).glob("spans-*.jsonl"))


def large_tree(scratch):
    def measure(root):
        counter = iter(range(10**9))

        @effectspan.tool
        def edit():
            for number in range(3):
                Path(root, "0", f"{number}.txt").write_text(str(next(counter)))

        def one_run():
            with effectspan.run("bench", watch=root):
                return per_call(edit, 300)()

        return one_run

    large, small = (make_tree(scratch / str(files), files, 16) for files in (100_000, 1000))
    yield "a call that edits 3 of 100,000 files", "3 of 1,000", 1.2, ratio(measure(large), measure(small), 5)


def subprocesses(scratch):
    make_tree(scratch, 10_000, 16)
    subprocess.run(f"git init -q; git add -A; {GIT} commit -qm start; sleep 2; git status -s", shell=True)
    for line in ("git status", "git status; hostname"):

        def command(line=line):
            subprocess.run(line, shell=True, capture_output=True)

        with effectspan.run("bench", effects="optional"):
            result = ratio(per_call(effectspan.tool(command), 3), per_call(command, 3), 21)
        yield f"a tool that runs `{line}` among 10,000 files", "the command alone", 1.5, result


def sqlite_inserts(scratch):
    def insert():
        with closing(sqlite3.connect(scratch / f"{time.time_ns()}.db")) as connection, connection:
            connection.execute("CREATE TABLE orders (id, state)")
            for number in range(20_000):
                connection.execute("INSERT INTO orders VALUES (?, ?)", (number, "new"))

    observed, plain = partial(file_writes.in_a_run, insert), partial(file_writes.alone, insert)
    yield "a tool that makes 20,000 SQLite inserts", "no effectspan", 3, ratio(observed, plain, 11)


def outside_tools(scratch):
    document = {"rows": [{"id": number, "tags": ["a", "b"]} for number in range(100)]}
    path = scratch / "document.json"

    def application():
        path.write_text(json.dumps(copy.deepcopy(document)))
        json.loads(path.read_text())

    def instrumented():
        effectspan.instrument()
        return per_call(application, 100)()

    def plain():
        effectspan.uninstrument()
        libraries.uninstall()
        return per_call(application, 100)()

    yield "application code outside tools", "no effectspan", 1.03, ratio(instrumented, plain, 41)


def files(scratch):
    for work, beside, most, ours, theirs, rounds in file_writes.cases(scratch):
        yield work, beside, most, ratio(ours, theirs, rounds)


def without_inotify(scratch):
    work, beside, most, *measurements = file_writes.without_inotify(make_tree(scratch, 10_000, 16))
    yield work, beside, most, ratio(*measurements)


def timed_command(command, peaks=None, **options):
    def measure():
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        if peaks is not None:
            peaks.append(usage.ru_maxrss / 1024)
        return time.perf_counter() - start

    return measure


def whole_run(scratch):
    key = scratch / "key.pem"
    subprocess.run(["openssl", "genpkey", "-algorithm", "ed25519", "-out", key], check=True)
    # A child's peak memory can start from its parent's, so this case goes first.
    for files, most, rounds in ((10_000, 0.25, 11), (100_000, 0.2, 3)):
        tree = make_tree(scratch / "repository", files, 4096)
        subprocess.run(f"git init -q; git add -A; {GIT} commit -qm start; sleep 2; git status -s", shell=True, cwd=tree)
        agent, peaks = ["--", "sh", "-c", "echo edited >> 0/0.txt"], []
        in_toto = [BIN / "in-toto-run", "-n", "bench", "--signing-key", key, "-d", scratch, "-m", ".", "-p", "."]
        ours = timed_command([BIN / "effectspan", "run", *agent], peaks, cwd=tree)
        result = ratio(ours, timed_command([*in_toto, "--exclude", ".git", *agent], cwd=tree), rounds)
        yield f"`effectspan run`, {files:,} files ({max(peaks):.0f} MB)", "`in-toto-run`", most, result
        shutil.rmtree(tree)


def hook_call(scratch):
    def send(name):
        event = {"session_id": f"bench{os.getpid()}", "hook_event_name": name, "tool_name": "Read", "tool_use_id": "1"}
        command = [sys.executable, "-P", "-m", "effectspan", "hook", "event", name, "bench", "0"]
        subprocess.run(command, input=json.dumps(event).encode(), check=True)

    send("UserPromptSubmit")
    ours = per_call(lambda: (send("PreToolUse"), send("PostToolUse")), 1)
    theirs = per_call(lambda: [subprocess.run([sys.executable, "-c", "pass"]) for _ in range(2)], 1)
    result, *seconds = ratio(ours, theirs, 21)
    send("SessionEnd")
    yield "a hook call with nothing to judge", "`python -c pass`", 1.8, (result, *(each / 2 for each in seconds))


def shown(seconds):
    return f"{seconds * 1e6:.0f} µs" if seconds < 1e-3 else f"{seconds * 1e3:,.0f} ms"


if __name__ == "__main__":
    chosen = (whole_run, hook_call, tool_call, large_tree, subprocesses, sqlite_inserts, outside_tools)
    chosen += (files, without_inotify)
    cases = {case.__name__: case for case in chosen}
    print("| Work | Beside | Ratio | Target | Times |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or cases:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            stack.enter_context(chdir(scratch))
            os.environ["XDG_STATE_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
            for work, beside, most, (result, ours, theirs) in cases[name](scratch):
                print(
                    f"| {work} | {beside} | {result:.2f}x | {most}x | {shown(ours)} and {shown(theirs)} |", flush=True
                )
