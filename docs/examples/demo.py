"""Judges agent.py twice, in a scratch folder: once honest, and once silent. Run by `make demo`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCRATCH = Path(sys.argv[1] if sys.argv[1:] else "build/demo").resolve() / "effectspan-demo"
WORK = SCRATCH / "work"
ENVIRONMENT = os.environ | {"EFFECTSPAN_STORE": str(SCRATCH / "store")}


def effectspan(*arguments):
    print(f"\n$ effectspan {' '.join(arguments)}", flush=True)
    arguments = [{"python": sys.executable, "agent.py": str(HERE / "agent.py")}.get(word, word) for word in arguments]
    return subprocess.run([sys.executable, "-m", "effectspan", *arguments], cwd=WORK, env=ENVIRONMENT).returncode


shutil.rmtree(SCRATCH, ignore_errors=True)
WORK.mkdir(parents=True)
print("A real Pydantic AI agent, with a scripted model (no key, no network). Both runs say done and exit 0.")
statuses = []
for path in ("report.md", "missing/report.md"):
    statuses.append(effectspan("run", "--name", "nightly-report", "--", "python", "agent.py", path))
    print(f"effectspan exited {statuses[-1]}")
effectspan("runs")
sys.exit(0 if statuses == [0, 86] else f"Expected the statuses 0 and 86, and got {statuses}.")
