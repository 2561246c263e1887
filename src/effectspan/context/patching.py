"""Reversible patches on other people's code, which others may patch and unpatch too, before or after us."""

import inspect
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import wrapt

from effectspan import faked_files
from effectspan.context.chains import layer_below, lowest_proxy
from effectspan.context.stand_ins import Layer, unbound
from effectspan.context.stand_ins import Wrapper as Wrapper
from effectspan.faults import Guard
from effectspan.interruptions import suppress
from effectspan.runtime import runtime

_ABSENT = object()
# Pickle finds builtins in these by identity, and the import system must never call us.
_NEVER_REBOUND = ("posix", "nt", "_io", "_frozen_importlib", "importlib._bootstrap", "effectspan")


class Patch:
    """One wrapped function or method."""

    def __init__(self, owner: Any, name: str, wrapper: Wrapper) -> None:
        self.owner, self.name, self._wrapper = owner, name, wrapper
        self.layer: Layer | None = None
        self._namespace = vars(owner)
        self._was_inherited = name not in self._namespace
        self._top: object = None
        """What held the name when the patch was last known to be in effect."""
        self._successor: Patch | None = None
        home = sys.modules.get(owner.__module__) if isinstance(owner, type) else None
        self._home = vars(home) if home and vars(home).get(owner.__name__) is owner else None
        self._class = owner
        """What its module last had under the owner's name."""

    def __str__(self) -> str:
        prefix = f"{self.owner.__module__}." if isinstance(self.owner, type) else ""
        return f"{prefix}{getattr(self.owner, '__name__', type(self.owner).__name__)}.{self.name}"

    def apply(self) -> None:
        """Wrap what is there, unless it is a mock: a test goes on to configure and question that."""
        if proxy := lowest_proxy(self._namespace.get(self.name)):
            original = proxy.__wrapped__
        elif isinstance(self.owner, type):
            original = inspect.getattr_static(self.owner, self.name)
        else:
            original = getattr(self.owner, self.name)
        if is_mock(original):
            return
        self._use(layer := Layer(self, self.owner, self.name, original, self._wrapper))
        setattr(*((proxy, "__wrapped__") if proxy else (self.owner, self.name)), layer.stand_in)
        self._top = self._namespace.get(self.name)

    def is_in_effect(self) -> bool:
        top = self._namespace.get(self.name, _ABSENT)
        if top is not self._top:
            if (layer := layer_below(top, self)) is None:
                return False
            self._use(layer)
            self._top = top
        if self._home is not None and self._home.get(self.owner.__name__) is not self._class:
            return self._follow(self._home.get(self.owner.__name__))
        return self._successor is None or self._successor.is_in_effect()

    def restore(self) -> bool:
        """Put it back in effect. False if that can't be done yet."""
        for patch in filter(None, (self, self._successor)):
            if layer_below(patch._namespace.get(patch.name), patch) is None:
                with suppress(AttributeError):  # Its target has been deleted.
                    patch.apply()
        return self.is_in_effect()

    def undo(self) -> None:
        if self._successor:
            self._successor.undo()
        top = self._namespace.get(self.name)
        layer = layer_below(top, self)
        for each in filter(None, (layer, self.layer)):
            each.is_on = False
        proxy = lowest_proxy(top)
        if layer is None or unbound(proxy.__wrapped__ if proxy else top) is not layer.stand_in:
            return  # Someone has a hold on our stand-in. It stays, and only passes calls on.
        if proxy:
            proxy.__wrapped__ = layer.original
        elif self._was_inherited:
            delattr(self.owner, self.name)
        else:
            setattr(self.owner, self.name, layer.original)

    def _use(self, layer: Layer) -> None:
        """One layer of a method is on, so no call is seen twice. A function's earlier ones may have been imported."""
        if self.layer and not isinstance(self.owner, ModuleType):
            self.layer.is_on = False
        self.layer, layer.is_on = layer, True

    def _follow(self, successor: object) -> bool:
        """Patch the class that has taken the owner's place, as gevent's `socket` does. False if it needed that."""
        self._class = successor
        if self._successor:
            self._successor.undo()
            self._successor = None
        if not isinstance(successor, type) or issubclass(successor, self.owner) or not hasattr(successor, self.name):
            return True
        with suppress(TypeError):  # It is written in C.
            patch = Patch(successor, self.name, self._wrapper)
            patch.apply()
            self._successor = patch
        return False


def is_mock(value: object) -> bool:
    mock = sys.modules.get("unittest.mock")
    autospecced = vars(value).get("mock") if type(value) is FunctionType else None
    return mock is not None and issubclass(type(autospecced or value), mock.NonCallableMock)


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

    def wrap(self, owner: Any, name: str, wrapper: Wrapper) -> None:
        """Wrap a module's function or a class's method."""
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

        def hook(_: ModuleType) -> None:
            if self._live:
                with Guard(f"instrumenting {module_name}"):
                    install()

        wrapt.register_post_import_hook(hook, module_name)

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
