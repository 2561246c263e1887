"""Patches on classes that are written in C.

They refuse `setattr`. The usual way round, a subclass or a proxy, would change the host's types, and miss the objects
that already exist. So the method is replaced in the class's own dictionary, and CPython is told to drop its caches.
"""

import ctypes
import gc
from collections.abc import Callable
from functools import wraps
from typing import Any

from effectspan.context.patching import Patches

_type_modified = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))


class _Unsealed:
    """Stands in for the class, for `Patches` to set and restore its attributes."""

    __slots__ = ("_kind",)
    _kind: type

    def __init__(self, kind: type) -> None:
        object.__setattr__(self, "_kind", kind)

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        (attributes,) = gc.get_referents(vars(self._kind))
        return attributes  # type: ignore[no-any-return]

    def __setattr__(self, name: str, value: object) -> None:
        vars(self)[name] = value
        _type_modified(self._kind)


def wrap_method(patches: Patches, kind: type, name: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` takes the original method, and then its arguments, the instance first."""
    original = vars(kind)[name]

    @wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    patches.replace(_Unsealed(kind), name, method)
