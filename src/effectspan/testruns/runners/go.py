"""The output of `go test`: plain, with `-v`, or with `-json`."""

from collections import Counter

import orjson

from effectspan.testruns.counts import Counts
from effectspan.testruns.runners.base import Line, Parser, on

MAX_RUNNING = 100_000
_MAX_NAME = 300
_OUTCOMES = ("pass", "fail", "skip")


class _Package:
    def __init__(self) -> None:
        self.running: dict[str, bool] = {}
        """For each test, whether it has subtests."""
        self.has_failure = False
        self.said_pass = False


class Go(Parser):
    """Subtests count, and so do their parents, as in gotestsum."""

    def __init__(self) -> None:
        super().__init__()
        self._packages: dict[str, _Package] = {}
        """The packages that haven't ended. Text names a package only at its end, so there it is ""."""
        self._tests: Counter[str] = Counter()
        self._running = self._unrun = self._ended_packages = self._passed_packages = 0
        self._names_tests = self._a_leaf_passed = self._cached = self._said_fail = False

    @on(r"=== RUN +(?P<test>\S+)")
    def _run_line(self, line: Line) -> None:
        self._start_test("", line["test"])

    @on(r" *+--- (?P<outcome>PASS|FAIL|SKIP): (?P<test>\S++) \(-?[\d.]+s\)")
    def _test_line(self, line: Line) -> None:
        self._end_test("", line["test"], line["outcome"].lower())

    @on(r"(?P<word>PASS|FAIL)$")
    def _bare_line(self, line: Line) -> None:
        if line["word"] == "FAIL":
            self._said_fail = True
        elif "" in self._packages:
            self._packages[""].said_pass = True

    @on(r"ok[ \t]{2,}+\S++[ \t]++(?P<time>\d+\.\d+s|\(cached\))(?P<notes>.*)")
    def _ok_line(self, line: Line) -> None:
        self._cached |= line["time"] == "(cached)"
        self._passed_packages += "[no tests to run]" not in line["notes"]
        self._end_package("", "pass")

    @on(r"FAIL[ \t]++\S++[ \t]++(?:\d+\.\d+s|\[\w+ failed\])")
    def _fail_line(self, line: Line) -> None:
        self._end_package("", "fail")

    @on(r"\?[ \t]++\S++[ \t]++\[no test files\]")
    def _empty_line(self, line: Line) -> None:
        self._ended_packages += 1

    @on(r'\{ ?"(?:Time|Action|Package|Test|Elapsed|Output|OutputType|FailedBuild|ImportPath)":.*')
    def _event(self, line: Line) -> None:
        try:
            event = orjson.loads(line[0])
        except orjson.JSONDecodeError:
            return  # Cut off. If it mattered, its test or its package never ends.
        action, output = event.get("Action"), event.get("Output")
        package, test = str(event.get("Package", ""))[:_MAX_NAME], str(event.get("Test") or "")
        if action == "run" and test:
            self._start_test(package, test)
        elif action in _OUTCOMES and test:
            self._end_test(package, test, action)
        elif action in _OUTCOMES:
            self._end_package(package, action)
        elif action == "start" and package:
            self._package(package)
        elif action == "build-fail":
            self._said_fail = True
        elif action == "output" and isinstance(output, str):
            self._cached |= output.startswith("ok") and "\t(cached)" in output
            if output == "PASS\n":
                self._package(package).said_pass = True

    def _package(self, name: str) -> _Package:
        if name not in self._packages:
            if len(self._packages) >= MAX_RUNNING:
                return _Package()
            self._packages[name] = _Package()
        return self._packages[name]

    def _start_test(self, package: str, test: str) -> None:
        self._names_tests = True
        running, test = self._package(package).running, test[:_MAX_NAME]
        for parent in (test.partition("/")[0], test.rpartition("/")[0]):
            if parent in running:
                running[parent] = True
        # A benchmark that goes well has a start and no end.
        if self._running < MAX_RUNNING and test not in running and not test.startswith("Benchmark"):
            running[test] = False
            self._running += 1

    def _end_test(self, package: str, test: str, outcome: str) -> None:
        state = self._package(package)
        is_parent = state.running.pop(test[:_MAX_NAME], None)
        self._running -= is_parent is not None
        self._tests[outcome] += 1
        self._names_tests |= outcome != "fail"
        self._a_leaf_passed |= outcome == "pass" and not is_parent
        state.has_failure |= outcome == "fail"

    def _end_package(self, package: str, outcome: str) -> None:
        state = self._packages.pop(package, None) or _Package()
        unended = len(state.running)
        self._running -= unended
        self._ended_packages += 1
        if outcome == "fail":  # A panic, a time-out or a build error names no test.
            self._tests["fail"] += max(unended, int(not state.has_failure))
        elif state.said_pass:  # A test that prints no final newline hides its own result line.
            self._tests["pass"] += unended
            self._a_leaf_passed |= unended > 0
        else:
            self._unrun += unended

    def result(self) -> Counts | None:
        if not (self._ended_packages or self._packages):
            return None
        passed, skipped = self._tests["pass"], self._tests["skip"]
        failed = max(self._tests["fail"], int(self._said_fail))
        if skipped and not self._a_leaf_passed:  # Go passes a test whose subtests were all skipped.
            passed, skipped = 0, skipped + passed
        by_package = not self._names_tests and self._passed_packages > 0
        return Counts(
            "go",
            passed + failed + skipped + self._unrun + self._running if self._names_tests else None,
            self._passed_packages if by_package else passed,
            failed,
            skipped,
            complete=not self._packages,
            cached=self._cached,
            by_package=by_package,
        )

    def hint(self) -> Counts | None:
        return Counts("go", failed=1) if self._said_fail else None
