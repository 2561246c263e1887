import pytest

from effectspan.testruns.commands import assess, known_runner
from effectspan.testruns.counts import Counts
from effectspan.testruns.invocation import without_head_or_tail

COMMANDS = {
    "pytest": [
        "python3.12 -W error -m pytest -q",
        "uv run --with pytest-cov pytest",
        "CI=1 timeout -k 5 60 .venv/bin/pytest",
        "coverage run -m pytest",
        "bash -lc 'cd x && pytest | tail'",
        "cat > a.py <<'EOF'\nit's\nEOF\npytest \\\n  a.py",
        "if pytest; then echo yes; fi",
        ["sh", "-c", "pytest"],
        ["/my venv/bin/python", "-m", "pytest"],
    ],
    "unittest": ["python -m unittest discover"],
    "django": ["python manage.py test", "python -m django test"],
    "go": ["cd x && go test ./... | tail", "go -C x test"],
    "cargo": ["cargo +nightly test --all"],
    "jest": ["npx jest", "yarn jest", "node node_modules/.bin/jest"],
    "vitest": ["pnpm exec vitest run"],
    "node": ["node --import tsx --test"],
    "npm test": ["npm test", "npm run test:unit", "npm --prefix web t"],
    "make test": ["make -C x -j4 lint test"],
    "test script": ["bash ./run_tests.sh", "python tests/runtests.py"],
    None: [
        "grep pytest a",
        "cat test_a.py",
        "echo 'a && pytest'",
        "pip install pytest",
        "npm install test",
        "ls # ; pytest",
        "cat <<EOF\npytest\nEOF",
        "python -c pytest",
        "pytest --version",
        "pytest --collect-only",
        "go test -c",
        "cargo test --no-run",
        "make clean-test",
        "test -f a",
        "",
        [],
    ],
}


@pytest.mark.parametrize(("runner", "command"), [(name, each) for name, all_ in COMMANDS.items() for each in all_])
def test_known_runner(runner, command):
    assert known_runner(command) == runner


GREEN = Counts("pytest", 2, passed=2, complete=True)
STARTED = Counts("pytest", 2)
PACKAGE = Counts("go", passed=1, complete=True, by_package=True)


@pytest.mark.parametrize(
    ("command", "counts", "exit_status", "status"),
    [
        ("pytest", GREEN, 0, "passed"),
        ("pytest", GREEN, None, "passed"),
        ("pytest --cov", GREEN, 1, "failed"),
        ("pytest && ruff check", GREEN, 1, "unknown"),
        ("pytest | grep -c FAILED", GREEN, 1, "passed"),
        ("pytest", Counts("pytest", 3, passed=2, complete=True), 0, "failed"),
        ("pytest || true", Counts("pytest", 3, passed=2, failed=1, complete=True), 0, "failed"),
        ("pytest", None, 0, "failed"),
        ("pytest 2>&1 | tee log", STARTED, 0, "failed"),
        ("pytest", None, 127, "unknown"),
        ("pytest | head", STARTED, 141, "unknown"),
        ("(pytest; echo) | grep x", None, 1, "unknown"),
        ("pytest > log", None, 0, "unknown"),
        ("pytest > log", None, 1, "failed"),
        ("{ pytest; } &> log", None, 0, "unknown"),
        ("out=$(pytest)", None, 0, "unknown"),
        ("python -m unittest 2>/dev/null", None, 0, "unknown"),
        ("jest --json", None, 0, "unknown"),
        ("npm test", None, 0, "unknown"),
        ("npm test", None, 1, "failed"),
        ("./ci", GREEN, 0, "passed"),
        ("./ci", None, 0, "unknown"),
        ("go test ./... | tail", PACKAGE, 0, "passed"),
        ("go test ./... | head", PACKAGE, 0, "unknown"),
        ("go test ./... | grep ok", PACKAGE, 0, "unknown"),
        ("go test -v ./...", PACKAGE, 0, "failed"),
        ("cargo test | tail -3", Counts("cargo", 0, complete=True), 0, "unknown"),
    ],
)
def test_assess(command, counts, exit_status, status):
    assert assess(command, counts, exit_status)[0] == status


def test_only_a_final_head_or_tail_is_dropped():
    assert without_head_or_tail("a 2>&1 | tail -n 30 | head -5") == "a 2>&1 "
    for line in ("a | tail -3 > log", "a | head; b", "a '| head'", "a || head", "a | head -1 file", "a |& tail"):
        assert without_head_or_tail(line) == line
