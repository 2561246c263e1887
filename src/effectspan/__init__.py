"""Record what an agent claimed, observe what changed, and flag a success with no effect."""

# Names load on first use, so that short-lived commands don't pay for OpenTelemetry, or even for `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from effectspan.checks.file import File as File
    from effectspan.claims.reader import read_claim as read_claim
    from effectspan.model.values import Verdict as Verdict
    from effectspan.model.verdict import judge as judge
    from effectspan.tracing.processor import WorkSpanProcessor as WorkSpanProcessor
    from effectspan.tracing.run import Run as Run
    from effectspan.tracing.run import WorkNotDone as WorkNotDone
    from effectspan.tracing.run import current_run as current_run
    from effectspan.tracing.run import run as run
    from effectspan.tracing.sampler import KeepRunsSampler as KeepRunsSampler
    from effectspan.tracing.tool import tool as tool
    from effectspan.version import __version__ as __version__

_HOMES = {
    "Check": "checks.base",
    "CheckResult": "model.effects",
    "Command": "checks.command",
    "Effect": "model.effects",
    "File": "checks.file",
    "Git": "checks.git",
    "Http": "checks.http",
    "Observer": "observers.base",
    "Query": "checks.query",
    "Redis": "checks.redis",
    "S3": "checks.s3",
    "Sqs": "checks.sqs",
    "Tests": "checks.tests",
    "instrument": "integrations.instrumentor",
    "uninstrument": "integrations.instrumentor",
    "KeepRunsSampler": "tracing.sampler",
    "Run": "tracing.run",
    "Verdict": "model.values",
    "WorkNotDone": "tracing.run",
    "WorkSpanProcessor": "tracing.processor",
    "current_run": "tracing.run",
    "judge": "model.verdict",
    "read_claim": "claims.reader",
    "run": "tracing.run",
    "tool": "tracing.tool",
    "__version__": "version",
}
__all__ = [name for name in _HOMES if not name.startswith("_")]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'effectspan' has no attribute {name!r}")
    from importlib import import_module

    value = globals()[name] = getattr(import_module(f"effectspan.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(_HOMES)
