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


def constant(module, name):
    """The module is only parsed, since this environment has no frameworks."""
    body = ast.parse(Path(__file__).with_name(f"test_{module}.py").read_text()).body
    values = [node.value for node in body if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name]
    return ast.literal_eval(values[0]) if values else None


def setups():
    """Each module's name and set-up."""
    for path in sorted(Path(__file__).parent.glob("test_*.py")):
        module = path.stem.removeprefix("test_")
        yield from ((module, setup) for setup in constant(module, "SETUPS"))


def environments(module):
    """Its folders in .venvs/."""
    return constant(module, "ENVIRONMENTS") or ("crewai" if "crewai" in module else "frameworks",)


def passes(module, setup, venv, options):
    python = ROOT / ".venvs" / venv / "bin" / "python"
    path = Path(__file__).with_name(f"test_{module}.py")
    command = [python, "-m", "pytest", "-q", "-p", "pytest_timeout", "-p", "no:cacheprovider", path, *options]
    environment = os.environ | {SETUP_VARIABLE: setup, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = done.stdout.decode(errors="replace").strip()
    shown = f"\n{output}" if done.returncode or options else output.splitlines()[-1]
    print(f"{module}/{setup} in {venv}:", shown, flush=True)
    return done.returncode == 0


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    wanted, options = set(arguments[:split]), arguments[split + 1 :]
    chosen = [(module, setup) for module, setup in setups() if not wanted or wanted & {module, f"{module}/{setup}"}]
    runs = [(module, setup, venv) for module, setup in chosen for venv in environments(module)]
    if not runs:
        return "No such module or set-up."
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(lambda each: passes(*each, options), runs))) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
