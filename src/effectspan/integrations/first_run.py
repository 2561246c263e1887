"""Says so when `instrument()` has found nothing to hook."""

import atexit
import sys
from importlib.util import find_spec

from effectspan.faults import Guard, warn_once
from effectspan.integrations import loops
from effectspan.integrations.supported import FRAMEWORKS
from effectspan.settings import settings

_HOOKED_MODULES = (*loops.MODULES, *(each.import_name for each in FRAMEWORKS.values()))
_NOTHING_TO_HOOK = (
    "instrument() found no supported agent framework or model SDK to hook, so it gives no verdicts; "
    'put your agent in `with effectspan.run("job"):`, and mark its tools with @effectspan.tool'
)


def expect_runs() -> None:
    """Warn now if nothing that we hook is installed, and at the exit if none of it was used."""
    settings.owes_a_first_word = True
    atexit.unregister(_warn_if_nothing_was_imported)
    atexit.register(_warn_if_nothing_was_imported)
    with Guard("looking for agent frameworks"):
        if _has_no_runs_of_its_own() and not any(name in sys.modules or find_spec(name) for name in _packages()):
            warn_once(_NOTHING_TO_HOOK)


def _warn_if_nothing_was_imported() -> None:
    if _has_no_runs_of_its_own() and not any(name in sys.modules for name in _HOOKED_MODULES):
        warn_once(_NOTHING_TO_HOOK)


def _has_no_runs_of_its_own() -> bool:
    return settings.owes_a_first_word and not settings.wraps_tools


def _packages() -> list[str]:
    """Top-level names, since looking for a submodule imports its parents. `google` is shared by many."""
    names = {name.partition(".")[0] for name in _HOOKED_MODULES}
    return [*names - {"google"}, *(["google.adk"] if find_spec("google") else [])]
