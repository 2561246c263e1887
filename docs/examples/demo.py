"""Judges agent.py in a scratch folder, honest and then silent, reviews it, and writes a report. Run by `make demo`."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCRATCH = Path(sys.argv[1] if sys.argv[1:] else "build/demo").resolve() / "effectspan-demo"
WORK = SCRATCH / "work"
ENVIRONMENT = os.environ | {"EFFECTSPAN_STORE": str(SCRATCH / "store")}


def effectspan(*arguments):
    print(f"\n$ effectspan {shlex.join(arguments)}", flush=True)
    arguments = [{"python": sys.executable, "agent.py": str(HERE / "agent.py")}.get(word, word) for word in arguments]
    return subprocess.run([sys.executable, "-m", "effectspan", *arguments], cwd=WORK, env=ENVIRONMENT).returncode


shutil.rmtree(SCRATCH, ignore_errors=True)
WORK.mkdir(parents=True)
print("A real Pydantic AI agent, with a scripted model (no key, no network). Both runs say done and exit 0.")
statuses = []
for path in ("report.md", "missing/report.md"):
    statuses.append(effectspan("run", "--name", "nightly-report", "--", "python", "agent.py", path))
    print(f"effectspan exited {statuses[-1]}")

print("\nA decision is kept beside the verdict, and a retry is a new attempt.")
statuses.append(
    effectspan("review", "nightly-report", "--decision", "rejected", "--reason", "No report", "--by", "demo")
)
statuses.append(effectspan("run", "--retry-of", "nightly-report", "--", "python", "agent.py", "retry.md"))
statuses.append(effectspan("runs"))

print("\nA job that declares nothing, and does something every day. On the last, it is not the job.", flush=True)
subprocess.run([sys.executable, HERE / "habit.py"], cwd=WORK, env=ENVIRONMENT, check=True)
statuses.append(effectspan("suggest", "sales-digest"))

print("\nMore scripted agents, so that the report has a history to show.", flush=True)
subprocess.run([sys.executable, HERE / "fleet.py", "48", "0.05"], cwd=WORK, env=ENVIRONMENT, check=True)
statuses.append(effectspan("report", "--output", "../report.html"))
print(f"\nOpen {(SCRATCH / 'report.html').as_uri()}")
expected = [0, 86, 0, 0, 0, 0, 0]
sys.exit(0 if statuses == expected else f"Expected the statuses {expected}, and got {statuses}.")
