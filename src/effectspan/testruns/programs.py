"""Which programs run tests, and which only start another program."""

import re
from collections.abc import Sequence

from effectspan.parsing.shell import ASSIGNMENT, name_of

RUNNERS = frozenset({"pytest", "unittest", "django", "go", "cargo", "jest", "vitest", "node", "bun"})
"""The runners whose finish record we know. Any other name is a wrapper, which may start anything."""

_PYTHON = re.compile(r"(?:python|pypy)[\d.]*t?|py|coverage")
_TEST_TASK = re.compile(r"(?:.*[-_:.])?(?:tests?|pytest|unittests?)(?:[-_:.].*)?")
_NOT_A_RUN = re.compile(r"(?:^|[-_:.])(?:build|clean|compile|deps|gen|generate|install|lint|setup|watch)(?:$|[-_:.])")
_TEST_SCRIPT = re.compile(r"run[-_]?tests?(?:\.\w+)?|tests?\.(?:sh|bash)")

_KEYWORDS = {"!", "{", "if", "then", "elif", "else", "while", "until", "do"}
# For each program that starts another, its options that take a value.
_LAUNCHERS = {
    "env": "-u -C --unset --chdir",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "sudo": "-u -g",
    "xvfb-run": "-s -n",
    "uvx": "--with --from --python -p",
    "npx": "-p --package",
    "uv run": "--with --with-requirements --python -p --group --extra --project --directory --package --env-file",
    "conda run": "-n --name -p --prefix",
    "micromamba run": "-n --name -p --prefix",
    **dict.fromkeys(("exec", "nohup", "stdbuf", "cross-env", "bunx", "c8", "nyc", "npm exec", "pnpm exec"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pipx run", "rye run", "bundle exec"), ""),
}
_TASK_RUNNERS = {"make", "gmake", "just", "task", "mise", "rake", "npm", "pnpm", "yarn", "bun", "deno", "hatch"}
_TASK_RUNNERS |= {"pixi", "turbo", "nx", "mvn", "mvnw", "gradle", "gradlew", "dotnet", "bazel", "mix", "swift"}
_TASK_OPTIONS = "-C -f --directory --file --prefix --cwd --dir --filter -F -w --workspace -pl"
_OTHER_RUNNERS = {"tox", "nox", "gotestsum", "mocha", "ava", "tap", "prove", "bats", "ctest", "rspec", "phpunit"}
_DIRECT = {"pytest": "pytest", "py.test": "pytest", "unittest": "unittest", "jest": "jest", "vitest": "vitest"}
_ONLY_ASKS = {
    "pytest": "--collect-only --co --fixtures --markers --setup-plan -V",
    "go": "-c -list -n",
    "cargo": "--no-run --list",
    "jest": "--listTests --showConfig --clearCache --init",
    "vitest": "list init bench",
    "make test": "-n --dry-run",
}


def launched(words: Sequence[str]) -> list[str]:
    """The command without what only starts it: `CI=1 timeout 60 uv run pytest -q` gives `pytest -q`."""
    rest = list(words[:1000])
    while rest:
        name = name_of(rest[0])
        launcher = next((each for each in (" ".join([name, *rest[1:2]]), name) if each in _LAUNCHERS), None)
        if launcher:
            rest = _after_options(rest[len(launcher.split()) :], _LAUNCHERS[launcher])
            rest = rest[1:] if launcher == "timeout" else rest
        elif rest[0] in _KEYWORDS or ASSIGNMENT.match(rest[0]):
            rest = rest[1:]
        elif _PYTHON.fullmatch(name):
            rest = _after_options(rest[2:] if rest[1:2] == ["run"] else rest[1:], "-W -X --source --rcfile", stop="-c")
        elif name in ("yarn", "pnpm") and rest[1:2] in (["jest"], ["vitest"]):
            rest = rest[1:]
        else:
            break
    return rest


def _after_options(words: list[str], with_values: str, stop: str = "") -> list[str]:
    index = 0
    while index < len(words) and words[index].startswith(("-", "+")) and words[index] != stop:
        index += 2 if words[index] in with_values.split() else 1
    return words[index:]


def runner_of(words: Sequence[str]) -> str | None:
    """The runner or wrapper that a simple command starts, or None. `words` has had its launchers removed."""
    runner = _runner(name_of(words[0]), list(words[1:])) if words else None
    asks = {"--help", "-h", "--version", *_ONLY_ASKS.get(runner or "", "").split()}
    return None if any(word.partition("=")[0] in asks for word in words[1:]) else runner


def _runner(name: str, arguments: list[str]) -> str | None:
    if name in _DIRECT:
        return _DIRECT[name]
    subcommand = next(iter(_after_options(arguments, "-C")), "")
    if name in ("go", "cargo") and subcommand in ("test", "t"):
        return name
    if name == "bun" and next(iter(_after_options(arguments, "--cwd")), "") == "test":  # `bun run test` is a script
        return name
    if name in ("manage.py", "django-admin", "django") and subcommand == "test":
        return "django"
    if name in ("node", "tsx") and "--test" in arguments:
        return "node"
    if name == "node" and name_of(subcommand) in ("jest", "jest.js", "vitest", "vitest.mjs"):
        return name_of(subcommand).partition(".")[0]
    if name in _TASK_RUNNERS and _has_test_task(name, arguments):
        return f"{name} test"
    if name in _OTHER_RUNNERS or (name, subcommand) == ("cargo", "nextest"):
        return name if name != "cargo" else subcommand
    return "test script" if _TEST_SCRIPT.fullmatch(name) else None


def _has_test_task(name: str, arguments: list[str]) -> bool:
    tasks = []
    while arguments := _after_options(arguments, _TASK_OPTIONS):
        tasks.append(arguments.pop(0))
    if name not in ("make", "gmake", "mvn", "mvnw", "gradle", "gradlew"):  # These take several.
        tasks = tasks[1:2] if tasks[:1] in (["run"], ["run-script"]) else tasks[:1]
    if (name, tasks) == ("npm", ["t"]):
        return True
    return any(len(task) < 100 and _TEST_TASK.fullmatch(task) and not _NOT_A_RUN.search(task) for task in tasks)
