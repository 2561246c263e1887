"""Record what an agent claimed, observe what changed, and flag a success with no effect."""

# Names load on first use, so that short-lived commands don't pay for OpenTelemetry, or even for `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from effectspan.checks.acknowledged import Acknowledged as Acknowledged
    from effectspan.checks.base import Check as Check
    from effectspan.checks.call import Call as Call
    from effectspan.checks.command import Command as Command
    from effectspan.checks.file import File as File
    from effectspan.checks.git import Git as Git
    from effectspan.checks.http import Http as Http
    from effectspan.checks.judge import Judge as Judge
    from effectspan.checks.query import Query as Query
    from effectspan.checks.redis import Redis as Redis
    from effectspan.checks.s3 import S3 as S3
    from effectspan.checks.sqs import Sqs as Sqs
    from effectspan.checks.tests import Tests as Tests
    from effectspan.claims.reader import read_claim as read_claim
    from effectspan.integrations.instrumentor import instrument as instrument
    from effectspan.integrations.instrumentor import uninstrument as uninstrument
    from effectspan.model.effects import CheckResult as CheckResult
    from effectspan.model.effects import Effect as Effect
    from effectspan.model.values import Verdict as Verdict
    from effectspan.model.verdict import judge as judge
    from effectspan.observers.base import Observer as Observer
    from effectspan.reliability.series import trials as trials
    from effectspan.runs.run import Run as Run
    from effectspan.runs.run import WorkNotDone as WorkNotDone
    from effectspan.runs.run import current_run as current_run
    from effectspan.runs.run import run as run
    from effectspan.runs.tool import tool as tool
    from effectspan.telemetry.processor import WorkSpanProcessor as WorkSpanProcessor
    from effectspan.telemetry.sampler import KeepRunsSampler as KeepRunsSampler
    from effectspan.version import __version__ as __version__

_HOMES = {
    "Acknowledged": "checks.acknowledged",
    "Call": "checks.call",
    "Check": "checks.base",
    "CheckResult": "model.effects",
    "Command": "checks.command",
    "Effect": "model.effects",
    "File": "checks.file",
    "Git": "checks.git",
    "Http": "checks.http",
    "Judge": "checks.judge",
    "KeepRunsSampler": "telemetry.sampler",
    "Observer": "observers.base",
    "Query": "checks.query",
    "Redis": "checks.redis",
    "Run": "runs.run",
    "S3": "checks.s3",
    "Sqs": "checks.sqs",
    "Tests": "checks.tests",
    "Verdict": "model.values",
    "WorkNotDone": "runs.run",
    "WorkSpanProcessor": "telemetry.processor",
    "__version__": "version",
    "current_run": "runs.run",
    "instrument": "integrations.instrumentor",
    "judge": "model.verdict",
    "read_claim": "claims.reader",
    "run": "runs.run",
    "tool": "runs.tool",
    "trials": "reliability.series",
    "uninstrument": "integrations.instrumentor",
}
__all__ = [name for name in _HOMES if not name.startswith("_")]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'effectspan' has no attribute {name!r}")
    from importlib import import_module

    with import_module("effectspan.faked_files").paused(), import_module("effectspan.context.forks").put_off():
        value = globals()[name] = getattr(import_module(f"effectspan.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(_HOMES)
