"""Small projects for real test runners, and ways to run them."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from effectspan.checks.base import CheckContext
from effectspan.testruns.commands import assess
from effectspan.testruns.output import OutputReader
from effectspan.testruns.probe import probe
from tests.support.shared import ROOT

JS_RUNNERS = ROOT / "build" / "js-runners" / "node_modules"
XDIST = ROOT / "build" / "xdist"


def read(output):
    reader = OutputReader()
    reader.feed(output.encode() if isinstance(output, str) else output)
    return reader.result()


def numbers(counts):
    return counts.passed, counts.failed, counts.skipped


def write(files, folder="."):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def require(is_there, what):
    if not is_there:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed; try `make runners`")


def put_runners_on_path(monkeypatch):
    folders = [os.path.dirname(sys.executable), str(JS_RUNNERS / ".bin"), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.setenv("GOTOOLCHAIN", "local")


def run_check(check):
    return check.after(None, CheckContext(os.getcwd(), None, None))


def watch(command):
    """Run a command as it is, pipes and all. Gives the status, the counts, and the finished process."""
    with probe(command) as probes:
        environment = os.environ | probes.environment
        done = subprocess.run(command, shell=True, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    reader = OutputReader()
    reader.feed(done.stdout)
    counts = probes.counts(reader)
    return assess(command, counts, done.returncode)[0], counts, done


@dataclass
class Runner:
    command: str
    file: str
    header: str
    test: str
    """A template of `name` and `body`."""
    fail: str
    exit: str
    skipped: str
    """A template of `name`."""
    deselect: str
    support: dict
    nothing: str = ""

    def project(self, *kinds):
        require(shutil.which(self.command.split()[0]), self.command)
        bodies = {"pass": self.nothing, "fail": self.fail, "exit": self.exit}
        tests = [
            (self.skipped if kind == "skip" else self.test) % {"name": f"n{index}", "body": bodies.get(kind)}
            for index, kind in enumerate(kinds)
        ]
        write(self.support | {self.file: "\n".join([self.header, *tests, ""])})


def _python(command, base, deselect="-k absent", **support):
    return Runner(
        command,
        "test_a.py",
        f"import os, unittest, {base.rpartition('.')[0]}\nclass Case({base}):\n    pass",
        "    def test_%(name)s(self): %(body)s",
        "assert 1 == 2",
        "os._exit(0)",
        "    @unittest.skip('later')\n    def test_%(name)s(self): pass",
        deselect,
        {f"{name}.py": text for name, text in support.items()},
        nothing="pass",
    )


def _javascript(command, file, header, deselect, exit="process.exit(0)"):
    test = "test('%(name)s', async () => { await new Promise((go) => setTimeout(go, 20)); %(body)s });"
    skipped = "test.skip('%(name)s', () => {});"
    return Runner(command, file, header, test, "throw new Error('no')", exit, skipped, deselect, {"package.json": "{}"})


_MANAGE = """import sys, django.conf, django.core.management
django.conf.settings.configure()
django.core.management.execute_from_command_line(sys.argv)
"""

RUNNERS = {
    "pytest": _python("python -m pytest", "unittest.TestCase"),
    "unittest": _python("python -m unittest", "unittest.TestCase"),
    "django": _python("python manage.py test", "django.test.SimpleTestCase", manage=_MANAGE),
    "go": Runner(
        "go test -vet=off ./...",
        "a_test.go",
        'package a\nimport ("syscall"; "testing")\nvar _, _ = syscall.Exit, testing.Short',
        "func Test_%(name)s(t *testing.T) { %(body)s }",
        "t.Fail()",
        "syscall.Exit(0)",
        "func Test_%(name)s(t *testing.T) { t.Skip() }",
        "-run absent",
        {"go.mod": "module a\n"},
    ),
    "cargo": Runner(
        "cargo test --offline",
        "src/lib.rs",
        "",
        "#[test] fn %(name)s() { %(body)s }",
        "panic!()",
        "std::process::exit(0)",
        "#[test] #[ignore] fn %(name)s() {}",
        "absent",
        {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[profile.dev]\ndebug = false\n'},
    ),
    "node": _javascript("node --test", "a.test.js", "const test = require('node:test');", "--test-name-pattern=absent"),
    "jest": _javascript("jest --passWithNoTests --no-watchman", "a.test.js", "", "-t absent"),
    "vitest": _javascript("vitest run --passWithNoTests", "a.test.mjs", "import { test } from 'vitest';", "-t absent"),
}
