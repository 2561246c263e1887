"""Whether a long-lived process stays flat: python -m tests.benchmarks.many_runs [RUNS]"""

import gc
import sys
import tempfile
import threading
from contextlib import chdir
from pathlib import Path

import psutil
from opentelemetry.sdk.trace import TracerProvider

import effectspan


def inotify_watches():
    return sum(path.read_text().count("inotify wd") for path in Path("/proc/self/fdinfo").iterdir() if path.exists())


@effectspan.tool
def write(number):
    Path("report.md").write_text(str(number))


if __name__ == "__main__":
    runs, process = int(sys.argv[1]) if sys.argv[1:] else 100_000, psutil.Process()
    effectspan.instrument(tracer_provider=TracerProvider())
    print("| Runs | Memory | Threads | Descriptors | Watches |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for number in range(1, runs + 1):
            with effectspan.run("job", watch="." if number % 2 else ()) as run:
                write(number)
            assert run.verdict == "changed"
            if number in (runs // 100, runs // 10, runs):
                gc.collect()
                counts = f"{threading.active_count()} | {process.num_fds()} | {inotify_watches()}"
                print(f"| {number:,} | {process.memory_info().rss / 2**20:.1f} MiB | {counts} |", flush=True)
