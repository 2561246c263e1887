"""Record what an agent claimed, observe what changed, and flag a success with no effect."""

# Names load on first use, so that short-lived commands don't pay for OpenTelemetry, or even for `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from effectspan.model.values import Verdict as Verdict
    from effectspan.model.verdict import judge as judge
    from effectspan.version import __version__ as __version__

_HOMES = {
    "Verdict": "model.values",
    "judge": "model.verdict",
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
