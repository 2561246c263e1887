"""Declarations without code: effectspan.toml, or `[tool.effectspan]` in pyproject.toml."""

import inspect
import io
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from effectspan import checks
from effectspan.checks.base import Check
from effectspan.checks.commands import parse_command
from effectspan.declarations.declaration import Declaration
from effectspan.faults import warn_once
from effectspan.interruptions import pass_on, suppress
from effectspan.model.errors import InputError
from effectspan.parsing import arguments, charsets, durations

MAX_BYTES = 4 << 20
_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")


@dataclass(frozen=True, slots=True)
class Job:
    """One `[jobs.NAME]` table: a declaration, how to run the job, and when to alert.

    Its `repr` names a trial's journal, so a change to its name or fields makes interrupted trials start over.
    """

    name: str
    declaration: Declaration = field(default_factory=Declaration)
    claim_from: str | None = None
    timeout: float | None = None
    command: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    teardown: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    schedule: str | None = None
    timezone: str | None = None
    grace: float | None = None
    page_after: int = 1
    alert: str = "each"
    unusable: str | None = None
    """Why it can't run here, such as a variable that isn't set. Other jobs, and its alerts, are not affected."""


@dataclass(frozen=True, slots=True)
class Config:
    """The contents of a configuration file. `path` is None when there is no file."""

    path: Path | None = None
    defaults: Declaration = field(default_factory=Declaration)
    """The keys outside any job, which hold for every run."""
    jobs: Mapping[str, Job] = field(default_factory=dict)

    def job(self, name: str) -> Job:
        """The job of that name, or an empty one if it isn't declared. Raises InputError if it can't run here."""
        job = self.jobs.get(name) or Job(name)
        if job.unusable:
            raise InputError(job.unusable)
        return job


def load(path: Path | None = None) -> Config:
    """Read `path`, else the file that EFFECTSPAN_CONFIG names, else the working directory's. Raises InputError."""
    named = path or os.environ.get("EFFECTSPAN_CONFIG")
    for candidate in [named] if named else ["effectspan.toml", "pyproject.toml"]:
        try:
            # Not `open`, which the host's tests may have mocked.
            with io.BufferedReader(io.FileIO(candidate)) as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            pass_on()
            if named or (candidate == "effectspan.toml" and os.path.exists(candidate)):
                raise InputError(f"{candidate}: {error.strerror}") from None
            if not isinstance(error, FileNotFoundError):
                what = candidate if os.path.lexists(candidate) else "the working directory"
                warn_once(f"{what} can't be read ({error.strerror}), so no configuration is taken from it")
        else:
            variables = tuple(os.environ.get(name) for _, name in _VARIABLE.findall(charsets.decode(data)))
            return _parse(Path(candidate), data, variables)
    return Config()


def amended(job: Job, settings: Mapping[str, Any]) -> Job:
    """The job with those of the settings that aren't None, which are validated as the file's are."""
    return replace(job, **{key: _JOB_KEYS[key](key, value) for key, value in settings.items() if value is not None})


@lru_cache(maxsize=8)
def _parse(path: Path, data: bytes, _variables: object) -> Config:
    """Parses a file's bytes. `_variables` is only there so that a changed variable misses the cache."""
    is_pyproject = path.name == "pyproject.toml"
    if is_pyproject and not re.search(rb"(?m)^\s*(\[+\s*tool\W+)?effectspan\b\W*[\].=]", data.replace(b"\0", b"")):
        return Config()  # Not ours, so it isn't ours to complain about.
    with _error_prefix(str(path)):
        table = _toml(data)
        if is_pyproject:
            table = _table("tool.effectspan", _table("tool", table.get("tool", {})).get("effectspan", {}))
        _refuse_unknown(table, [*_DECLARATION_KEYS, "jobs"])
        jobs = {name: _job(path, name, job) for name, job in _table("jobs", table.get("jobs", {})).items()}
        return Config(path, _declaration(table), jobs)


def _toml(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES >> 20} MiB")
    try:
        return tomllib.loads(re.sub(r"\r\n?", "\n", charsets.decode(data, errors="strict")))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8; save the file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"it is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError("it is nested too deeply") from None


class _UnsetVariableError(InputError):
    """A `${NAME}` that the environment lacks. Inside a job, it makes only that job unusable."""


@contextmanager
def _error_prefix(where: str) -> Iterator[None]:
    """Puts `where` before the message of an InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from None


def _table(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a table, not {type(value).__name__}")
    return value


def _refuse_unknown(table: Mapping[str, Any], valid: Collection[str]) -> None:
    for key in table:
        if key not in valid:
            raise InputError(f"unknown key '{key}'; the nearest valid key is '{arguments.nearest(key, valid)}'")


def _job(path: Path, name: str, value: object) -> Job:
    table = _table(f"jobs.{name}", value)
    with _error_prefix(f"jobs.{name}"):
        _refuse_unknown(table, [*_DECLARATION_KEYS, *_JOB_KEYS])
        settings = {key: read(key, table[key]) for key, read in _JOB_KEYS.items() if key in table}
        try:
            return Job(name, _declaration(table), **settings)
        except _UnsetVariableError as error:
            return Job(name, unusable=f"{path}: jobs.{name}: {error}", **settings)


def _declaration(table: Mapping[str, Any]) -> Declaration:
    given = {key: table[key] for key in _DECLARATION_KEYS if key in table}
    with _error_prefix("expect"):
        expect = [_check(item) if isinstance(item, dict) else item for item in arguments.listed(table.get("expect"))]
    return Declaration.parse(**given | {"expect": expect})


def _check(table: dict[str, Any]) -> Check:
    """The check that a table describes: `{ file = "out/*.md", count = 2 }` is `File("out/*.md", count=2)`."""
    kind = next((key for key in table if key in checks.KINDS), None)
    if kind is None:
        hint = f"; the nearest to '{min(table)}' is '{arguments.nearest(min(table), checks.KINDS)}'" if table else ""
        raise InputError(f"a check needs one of the keys {', '.join(checks.KINDS)}{hint}")
    build: Callable[..., Check] = getattr(import_module(f"{checks.__name__}.{kind}"), checks.KINDS[kind])
    _, *options = inspect.signature(build).parameters.values()
    _refuse_unknown(table, [kind, *(option.name for option in options)])
    for option in options:
        if option.default is option.empty and option.name not in table:
            raise InputError(f"a {kind} check needs the key '{option.name}'")
    values = _expanded(table)
    return build(values.pop(kind), **values)


def _expanded(value: Any) -> Any:
    """The value with each `${NAME}` taken from the environment, which keeps secrets out of the file.

    `$${NAME}` is left as text.
    """
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    return _VARIABLE.sub(_variable, value) if isinstance(value, str) else value


def _variable(match: re.Match[str]) -> str:
    escaped, name = match.groups()
    if escaped:
        return match.group()[1:]
    if name not in os.environ:
        raise _UnsetVariableError(f"the environment variable {name} is not set")
    return os.environ[name]


def _duration(key: str, value: object) -> float:
    if not isinstance(value, str):
        return arguments.seconds(key, value)
    with suppress(ValueError):
        if (seconds := durations.seconds_in(value)) is not None:
            return arguments.seconds(key, seconds)
    raise InputError(f'{key} must be seconds, or a duration such as "90m" or "2h", not {value!r}')


def _one_of(*valid: str) -> Callable[[str, object], str]:
    def read(key: str, value: object) -> str:
        if value not in valid:
            raise InputError(f"{key} must be {' or '.join(map(repr, valid))}, not {value!r}")
        return str(value)

    return read


_DECLARATION_KEYS = (
    "watch",
    "expect",
    "forbid",
    "ignore",
    "effects",
    "read_tools",
    "write_tools",
    "read_routes",
    "write_routes",
    "notify",
    "heartbeat",
    "flag_on",
)
_JOB_KEYS: dict[str, Callable[[str, Any], Any]] = {
    "claim_from": _one_of("stdout"),
    "timeout": _duration,
    "command": parse_command,
    "setup": parse_command,
    "teardown": parse_command,
    "env": arguments.text_table,
    "schedule": arguments.text,
    "timezone": arguments.text,
    "grace": _duration,
    "page_after": partial(arguments.whole_number, least=1),
    "alert": _one_of("each", "ratio"),
}
