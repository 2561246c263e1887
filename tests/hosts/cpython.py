"""CPython's own tests, inside a tool call: python -m tests.hosts.cpython [MODULE...]

A test counts against us if it fails there, and passes when it is run again without effectspan.
"""

import importlib.util
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MODULES = ("os", "io", "shutil", "queue", "threading", "subprocess", "sqlite3", "httplib")


def run_here(report, mode, *names):
    def run_tests():
        from test import support

        support.use_resources, support.verbose = [], 0  # Among the resources is the network.
        return unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromNames(names))

    if mode == "observed":
        import effectspan

        run_tests = effectspan.run("cpython")(effectspan.tool(run_tests))
    result = run_tests()
    failed = {getattr(test, "test_case", test).id(): text for test, text in result.failures + result.errors}
    Path(report).write_text(json.dumps([result.testsRun, failed]))


def run_in_a_process(mode, names):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [sys.executable, "-P", __file__, "--here", report, mode, *names]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        if not report.exists():
            sys.exit(done.stderr.decode(errors="replace"))
        return json.loads(report.read_text())


def main(modules):
    if not importlib.util.find_spec("test.test_os"):
        sys.exit("This Python came without its tests. On Debian, they are in libpython3-testsuite.")
    broken = 0
    for module in modules:
        count, failed = run_in_a_process("observed", [f"test.test_{module}"])
        anyway = run_in_a_process("alone", failed)[1] if failed else {}
        ours = {name: text for name, text in failed.items() if name not in anyway}
        print(*(f"{name}\n{text}\n" for name, text in ours.items()), sep="", end="")
        print(f"{module}: {count} ran, {len(ours)} broken by effectspan, {len(anyway)} fail without it", flush=True)
        broken += len(ours)
    return bool(broken)


if __name__ == "__main__":
    sys.exit(run_here(*sys.argv[2:]) if sys.argv[1:2] == ["--here"] else main(sys.argv[1:] or MODULES))
