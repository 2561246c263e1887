"""In-process observers. Each module is named after the library that it patches, and is loaded only after it.

A module defines `install(patches)`, and reports through `observers.activity`. A dot in the library's name is spelled
with two underscores.
"""

import pkgutil
import threading
from functools import partial
from importlib import import_module

from effectspan.faults import Guard
from effectspan.observers.activity import muted
from effectspan.observers.patching import Patches

faults: list[str] = []
"""The observers that could not be installed. While there is one, no zero can be trusted."""

_patches: Patches | None = None
_lock = threading.RLock()


def install() -> None:
    global _patches
    if _patches is not None:
        return
    with _lock:
        if _patches is None:
            patches = Patches()
            for module in pkgutil.iter_modules(__path__):
                patches.when_imported(module.name.replace("__", "."), partial(_install_one, module.name, patches))
            patches.rebind_imported_names()
            _patches = patches


def uninstall() -> None:
    global _patches
    with _lock:
        if _patches is not None:
            _patches.undo()
            _patches = None
            faults.clear()


def _install_one(name: str, patches: Patches) -> None:
    with muted(), Guard(f"observing {name}") as guard:
        import_module(f"{__name__}.{name}").install(patches)
    if guard.fault:
        faults.append(guard.fault)
