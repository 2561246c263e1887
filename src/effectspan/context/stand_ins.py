"""What takes the place of a patched function. It has to pass for the original: with `inspect`, and with `pickle`.

Where it can be, it is a plain function. Other patchers take any of wrapt's wrappers for their own, so they would skip
a function that had one, or remove it.
"""

import copy
import inspect
import pkgutil
from collections.abc import Callable
from functools import update_wrapper
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, ModuleType
from typing import Any

import wrapt

Wrapper = Callable[[Any, Any, tuple[Any, ...], dict[str, Any]], Any]
"""wrapt's signature: `(wrapped, instance, args, kwargs)`."""

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Layer:
    """A stand-in for `original`, which calls `wrapper` for as long as it `is_on`, and then only passes calls on."""

    __slots__ = ("is_on", "original", "patch", "stand_in", "wrapper")

    def __init__(self, patch: object, owner: Any, name: str, original: Any, wrapper: Wrapper) -> None:
        self.patch = patch
        self.original = original
        self.wrapper = wrapper
        self.is_on = True
        self.stand_in: Any = _stand_in(self, owner, name)


def _stand_in(layer: Layer, owner: Any, name: str) -> Any:
    original, wrapper = layer.original, layer.wrapper

    def function(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, None, args, kwargs) if layer.is_on else original(*args, **kwargs)

    def method(*args: Any, **kwargs: Any) -> Any:
        if layer.is_on and args and args[0] is not None:
            return wrapper(original.__get__(args[0]), args[0], args[1:], kwargs)
        return original(*args, **kwargs)

    def proxied(wrapped: Any, instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return wrapper(wrapped, instance, args, kwargs) if layer.is_on else wrapped(*args, **kwargs)

    is_plain = type(original) is FunctionType and not original.__code__.co_flags & _SUSPENDS
    if isinstance(owner, ModuleType):
        if is_plain:
            return _named(update_wrapper(function, original), owner.__name__, name)
        if type(original) is BuiltinFunctionType:
            return _Builtin(layer, f"{owner.__name__}:{name}")
        return _Function(original, proxied, f"{owner.__name__}:{name}")
    if isinstance(owner, type) and (is_plain or type(original) is MethodDescriptorType):
        return _named(update_wrapper(method, original), owner.__module__, f"{owner.__qualname__}.{name}")
    return _Method(original, proxied, owner, name)


def _named(function: Any, module: str, qualified_name: str) -> Any:
    """Pickle looks a function up by these."""
    function.__module__, function.__qualname__ = module, qualified_name
    return function


def is_foreign_proxy(value: object) -> bool:
    """Whether it is somebody else's wrapt wrapper."""
    return issubclass(type(value), wrapt.FunctionWrapper) and type(value) not in (_Function, _Method)


def unbound(value: Any) -> Any:
    """Whoever reads a wrapt wrapper from its class, to wrap it or to put it back, gets a copy. This is the wrapper."""
    return value._self_parent if issubclass(type(value), wrapt.BoundFunctionWrapper) else value


class _Builtin:
    """Like a builtin, it doesn't become a method when it is stored on a class."""

    def __init__(self, layer: Layer, address: str) -> None:
        update_wrapper(self, layer.original)
        self._layer = layer
        self._address = address

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        layer = self._layer
        return layer.wrapper(layer.original, None, args, kwargs) if layer.is_on else layer.original(*args, **kwargs)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return BuiltinFunctionType

    def __getattr__(self, name: str) -> Any:
        return getattr(self._layer.original, name)

    def __eq__(self, other: object) -> bool:
        """For `os.open in os.supports_dir_fd`."""
        return other is self or bool(self._layer.original == other)

    def __hash__(self) -> int:
        return hash(self._layer.original)

    def __repr__(self) -> str:
        return repr(self._layer.original)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._address,)


class _Function(wrapt.FunctionWrapper):  # type: ignore[type-arg]
    """Unlike wrapt's own wrapper, it can be pickled and copied, as the function that it stands for can."""

    def __init__(self, wrapped: Any, wrapper: Wrapper, address: str) -> None:
        super().__init__(wrapped, wrapper)
        self._self_address = address

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._self_address,)

    def __copy__(self) -> "_Function":
        return self

    def __deepcopy__(self, memo: object) -> "_Function":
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
