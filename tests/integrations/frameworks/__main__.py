"""Runs each test module once for each of its SETUPS, since frameworks and instrumentations patch a whole process.

python -m tests.integrations.frameworks [MODULE[/SETUP]...] [-- PYTEST_OPTION...]
"""

import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.frameworks import SETUP_VARIABLE
from tests.support.shared import ROOT


def setups():
    """Each module's name and set-up. The modules are only parsed, since this environment has no frameworks."""
    for path in sorted(Path(__file__).parent.glob("test_*.py")):
        assignments = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.Assign)]
        (value,) = [node.value for node in assignments if ast.unparse(node.targets[0]) == "SETUPS"]
        yield from ((path.stem.removeprefix("test_"), setup) for setup in ast.literal_eval(value))


def passes(module, setup, options):
    python = ROOT / ".venvs" / ("crewai" if "crewai" in module else "frameworks") / "bin" / "python"
    path = Path(__file__).with_name(f"test_{module}.py")
    command = [python, "-m", "pytest", "-q", "-p", "pytest_timeout", "-p", "no:cacheprovider", path, *options]
    environment = os.environ | {SETUP_VARIABLE: setup, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = done.stdout.decode(errors="replace").strip()
    print(f"{module}/{setup}:", f"\n{output}" if done.returncode or options else output.splitlines()[-1], flush=True)
    return done.returncode == 0


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    wanted, options = set(arguments[:split]), arguments[split + 1 :]
    chosen = [(module, setup) for module, setup in setups() if not wanted or wanted & {module, f"{module}/{setup}"}]
    if not chosen:
        return "No such module or set-up."
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(lambda each: passes(*each, options), chosen))) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
