"""Reversible patches on other people's code."""

import copy
import pkgutil
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, ModuleType
from typing import Any

import wrapt

from effectspan.faults import Guard
from effectspan.runtime import runtime

Wrapper = Callable[[Any, Any, tuple[Any, ...], dict[str, Any]], Any]
"""wrapt's signature: `(wrapped, instance, args, kwargs)`."""

_ABSENT = object()
# Pickle finds builtins in these by identity, and the import system must never call us.
_NEVER_REBOUND = ("posix", "nt", "_io", "_frozen_importlib", "importlib._bootstrap", "effectspan")


class _ModuleFunction(wrapt.FunctionWrapper):  # type: ignore[type-arg]
    """Unlike wrapt's own wrapper, it can be pickled and copied, as the function that it stands for can."""

    def __init__(self, wrapped: Any, wrapper: Wrapper, address: str) -> None:
        super().__init__(wrapped, wrapper)
        self._self_address = address

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._self_address,)

    def __copy__(self) -> "_ModuleFunction":
        return self

    def __deepcopy__(self, memo: object) -> "_ModuleFunction":
        return self


class _Builtin(_ModuleFunction):
    def __get__(self, instance: object, owner: object = None) -> "_Builtin":  # type: ignore[override]
        """A builtin that is stored on a class does not become a method."""
        return self


class _BoundMethod(wrapt.BoundFunctionWrapper):  # type: ignore[type-arg]
    """It too can be pickled and copied, as in `pool.submit(crew.kickoff)` and a copy of `Tool(func=search.run)`."""

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        owner, name = self._self_parent._self_place
        return getattr, (getattr(self.__wrapped__, "__self__", owner), name)

    def __copy__(self) -> "_BoundMethod":
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        holder, name = self.__reduce_ex__(None)[1]
        return getattr(copy.deepcopy(holder, memo), name)


class _Method(wrapt.FunctionWrapper):  # type: ignore[type-arg]
    __bound_function_wrapper__ = _BoundMethod

    def __init__(self, wrapped: Any, wrapper: Wrapper, owner: Any, name: str) -> None:
        super().__init__(wrapped, wrapper)
        self._self_place = owner, name


class Patches:
    """A set of patches that are made, and undone, together."""

    def __init__(self) -> None:
        self._applied: list[tuple[Any, str, Any, Any]] = []
        self._live = True

    @property
    def are_live(self) -> bool:
        return self._live

    def wrap(self, owner: Any, name: str, wrapper: Wrapper) -> None:
        """Wrap a module's function or a class's method."""
        if isinstance(owner, ModuleType):
            original = getattr(owner, name)
            kind = _Builtin if isinstance(original, BuiltinFunctionType) else _ModuleFunction
            self.replace(owner, name, kind(original, self._while_live(wrapper), f"{owner.__name__}:{name}"))
        else:
            original = wrapt.resolve_path(owner, name)[2]
            self.replace(owner, name, _Method(original, self._while_live(wrapper), owner, name))

    def replace(self, owner: Any, name: str, value: Any) -> None:
        self._applied.append((owner, name, vars(owner).get(name, _ABSENT), value))
        setattr(owner, name, value)

    def rebind_imported_names(self) -> None:
        """Reach the modules that ran `from os import remove` before we wrapped it."""
        wrappers = {id(old): new for _, _, old, new in self._applied if isinstance(new, _ModuleFunction)}
        for module_name, module in list(sys.modules.items()):
            if type(module) is ModuleType and not module_name.startswith(_NEVER_REBOUND):
                for name, value in list(vars(module).items()):
                    if id(value) in wrappers:
                        self.replace(module, name, wrappers[id(value)])

    def when_imported(self, module_name: str, install: Callable[[], object]) -> None:
        """Call `install` now if the module is loaded, and otherwise once it is."""

        def hook(_: ModuleType) -> None:
            if self._live:
                with Guard(f"instrumenting {module_name}"):
                    install()

        wrapt.register_post_import_hook(hook, module_name)

    def undo(self) -> None:
        self._live = False
        while self._applied:
            owner, name, old, new = self._applied.pop()
            if vars(owner).get(name) is not new:
                continue  # Someone has wrapped our wrapper. It stays, and only passes calls on.
            if old is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, old)

    def _while_live(self, wrapper: Wrapper) -> Wrapper:
        def call(wrapped: Any, instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            return wrapper(wrapped, instance, args, kwargs) if self._live else wrapped(*args, **kwargs)

        return call


class PatchSwitch:
    """A set of patches that is made once, and again after each `runtime.reset()`."""

    def __init__(self, name: str, apply: Callable[[Patches], None]) -> None:
        self._apply = apply
        self._patches: Patches | None = None
        runtime.add(name, self, reset=PatchSwitch.turn_off)

    def turn_on(self) -> None:
        if self._patches is None:
            with runtime.lock:
                if self._patches is None:
                    patches = Patches()
                    try:
                        self._apply(patches)
                    finally:  # Whatever was patched must be there to undo.
                        self._patches = patches

    def turn_off(self) -> None:
        with runtime.lock:
            if self._patches is not None:
                self._patches.undo()
                self._patches = None
