"""Has the runners inside a command report to us directly, past any pipe."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from effectspan.context.operations import muted
from effectspan.faults import Guard
from effectspan.interruptions import suppress
from effectspan.testruns.counts import Counts, total
from effectspan.testruns.invocation import Command, View, invocation_of
from effectspan.testruns.output import OutputReader
from effectspan.testruns.programs import RUNNERS

_PROBES = Path(__file__).with_name("probes")
_PLUGIN = "effectspan_probe"
_MAX_RECORD = 4096


class Probe:
    def __init__(self) -> None:
        self.environment: dict[str, str] = {}
        """To set for the child, over the variables that it would have had."""
        self.reported: list[Counts] = []
        """Filled in when the block ends."""
        self.go_names_its_tests = self.reaches_every_pytest = False

    def counts(self, output: OutputReader | None = None) -> Counts | None:
        """After the block: what the runners reported, and for the other runners what `output` read."""
        printed = output.runs() if output else []
        reported = total(run for run in self.reported if run.runner == "pytest")
        if reported:
            # A failure that was only printed is from a pytest inside a test, or from one that the plugin didn't reach.
            missed = not (reported.failed or self.reaches_every_pytest)
            printed = [run for run in printed if run.runner != "pytest"] + [
                Counts("pytest", failed=run.failed, complete=True)
                for run in printed
                if run.runner == "pytest" and run.failed and missed
            ]
        if self.go_names_its_tests:  # Then a package that names none has run none.
            printed = [replace(run, passed=0, by_package=False) if run.by_package else run for run in printed]
        return total([*self.reported, *printed])


@contextmanager
def probe(command: Command, environment: Mapping[str, str] = os.environ, *, ours: bool = False) -> Iterator[Probe]:
    """Run `command` inside the block. `environment` is what it would have had.

    A command that isn't a known test command gets no variables, unless it is `ours`: known to be for tests, with
    output that only we read. If the probes can't be set up, it gets none either.
    """
    found, call, folder = Probe(), invocation_of(command), None
    if call.runner or ours:
        with muted(), Guard("setting up the test probes"):
            folder = Path(tempfile.mkdtemp(prefix="effectspan-tests-"))
            found.environment = _for_pytest(folder, environment)
            found.reaches_every_pytest = call.runner == "pytest" and "PYTHONPATH" not in str(command)
            if call.runner not in RUNNERS - {"node"} and "permission" not in str(command):
                found.environment |= _for_node(folder, environment)
            if ours:
                found.environment["GOFLAGS"] = f"-test.v {_go_flags(environment)}".strip()
                found.go_names_its_tests = (call.runner, call.view) == ("go", View.WHOLE) and not any(
                    word in str(command) for word in ("GOFLAGS", "v=false", "env -")
                )
    try:
        yield found
    finally:
        if folder:
            with muted():
                found.reported = [counts for path in sorted(folder.glob("*.json")) if (counts := _record(path))]
                shutil.rmtree(folder, ignore_errors=True)


def _for_pytest(folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """An entry point on PYTHONPATH. If the command drops that, nothing is loaded, where `-p` would be an error."""
    metadata = folder / f"{_PLUGIN}-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {_PLUGIN}\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[pytest11]\n{_PLUGIN} = {_PLUGIN}\n")
    shutil.copyfile(_PROBES / "pytest_plugin.py", folder / f"{_PLUGIN}.py")
    path = os.pathsep.join(filter(None, [environment.get("PYTHONPATH"), str(folder)]))
    return {"PYTHONPATH": path, "EFFECTSPAN_PYTEST_REPORTS": str(folder)}


def _for_node(folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that load our script into Node. It stays where it is installed, since a daemon may outlive us."""
    script = json.dumps(str(_PROBES / "node_exit.cjs"), ensure_ascii=False)
    options = f"{environment.get('NODE_OPTIONS', '')} --require {script}".strip()
    return {"NODE_OPTIONS": options, "EFFECTSPAN_NODE_REPORTS": str(folder)}


def _go_flags(environment: Mapping[str, str]) -> str:
    """Setting the variable hides what `go env -w` has saved, so that is carried over."""
    if flags := environment.get("GOFLAGS"):
        return flags
    from platformdirs import user_config_path

    with suppress(OSError):
        saved = Path(environment.get("GOENV") or user_config_path(roaming=True) / "go" / "env")
        for line in saved.read_text(errors="replace").splitlines():
            if line.startswith("GOFLAGS="):
                return line.removeprefix("GOFLAGS=")
    return ""


def _record(path: Path) -> Counts | None:
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError), path.open("rb") as file:
        record = json.loads(file.read(_MAX_RECORD))
        runner = "pytest" if record["runner"] == "pytest" else "node"
        passed, failed, skipped = (int(record.get(key, 0)) for key in ("passed", "failed", "skipped"))
        collected = int(record["collected"]) if "collected" in record else None
        return Counts(runner, collected, passed, failed, skipped, record.get("complete") is True, first_hand=True)
    return None
