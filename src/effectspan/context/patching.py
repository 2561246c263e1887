"""Reversible patches on other people's code, which others may patch and unpatch too, before or after us.

wrapt, which brings asyncio and ssl with it, is loaded with the first patch. The command line makes none.
"""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any

from effectspan import faked_files
from effectspan.context import forks
from effectspan.context.imports import after_import
from effectspan.faults import Guard
from effectspan.runtime import runtime

if TYPE_CHECKING:
    from effectspan.context.patch import Patch
    from effectspan.context.stand_ins import Wrapper

_ABSENT = object()
# Pickle finds builtins in these by identity, and the import system must never call us.
_NEVER_REBOUND = ("posix", "nt", "_io", "_frozen_importlib", "importlib._bootstrap", "effectspan")


class Patches:
    """A set of patches that are made, and undone, together."""

    def __init__(self) -> None:
        self.wrapped: list[Patch] = []
        self.replaced: list[tuple[Any, str, Any, Any]] = []
        self._undoers: list[Callable[[], object]] = []
        self._live = True

    @property
    def are_live(self) -> bool:
        return self._live

    def wrap(self, owner: Any, name: str, wrapper: "Wrapper") -> None:
        """Wrap a module's function or a class's method."""
        from effectspan.context.patch import Patch

        patch = Patch(owner, name, wrapper)
        patch.apply()
        self.wrapped.append(patch)
        self.on_undo(patch.undo)

    def replace(self, owner: Any, name: str, value: Any) -> None:
        old = vars(owner).get(name, _ABSENT)

        def undo() -> None:
            if vars(owner).get(name) is value:
                delattr(owner, name) if old is _ABSENT else setattr(owner, name, old)

        setattr(owner, name, value)
        self.replaced.append((owner, name, old, value))
        self.on_undo(undo)

    def on_undo(self, undo: Callable[[], object]) -> None:
        self._undoers.append(undo)

    def rebind_imported_names(self) -> None:
        """Reach the modules that ran `from os import remove` before we wrapped it."""
        layers = [patch.layer for patch in self.wrapped if patch.layer and isinstance(patch.owner, ModuleType)]
        stand_ins = {id(layer.original): layer.stand_in for layer in layers}
        for module_name, module in list(sys.modules.items()):
            if type(module) is ModuleType and not module_name.startswith(_NEVER_REBOUND):
                for name, value in list(vars(module).items()):
                    if id(value) in stand_ins:
                        self.replace(module, name, stand_ins[id(value)])

    def when_imported(self, module_name: str, install: Callable[[], object]) -> None:
        """Call `install` now if the module is loaded, and otherwise once it is."""

        def hook() -> None:
            if self._live:
                with forks.put_off(), Guard(f"instrumenting {module_name}"):
                    install()

        after_import(module_name, hook)

    def undo(self) -> None:
        self._live = False
        self.wrapped.clear()
        self.replaced.clear()
        while self._undoers:
            self._undoers.pop()()


in_effect = runtime.add("sets of patches", list[Patches]())
"""The patches of each switch that is on."""


class PatchSwitch:
    """A set of patches that is made once, and again after each `runtime.reset()`."""

    def __init__(self, name: str, apply: Callable[[Patches], None]) -> None:
        self._apply = apply
        self._patches: Patches | None = None
        runtime.add(name, self, reset=PatchSwitch.turn_off)

    def turn_on(self) -> None:
        if self._patches is None:
            with runtime.lock, faked_files.paused():
                if self._patches is None:
                    patches = Patches()
                    try:
                        self._apply(patches)
                    except BaseException:  # Such as a time limit. The next run starts again.
                        patches.undo()
                        raise
                    self._patches = patches
                    in_effect.append(patches)

    def turn_off(self) -> None:
        with runtime.lock:
            if self._patches is not None:
                in_effect.remove(self._patches)
                self._patches.undo()
                self._patches = None
