"""Finds a patch of ours below the wrappers that others have put on it, without running any of their code."""

from collections import deque
from collections.abc import Iterable
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import wrapt

from effectspan.context.stand_ins import Layer, is_foreign_proxy, unbound
from effectspan.interruptions import pass_on, suppress

_MAX_VISITS = 256


def lowest_proxy(top: object) -> Any:
    """The last of the foreign wrapt wrappers that are stacked at `top`, or None.

    Their owners remove them by taking off whatever is on top, so a patch of ours goes below them all.
    """
    lowest = None
    while is_foreign_proxy(top := unbound(top)):
        lowest, top = top, top.__wrapped__
    return lowest


def layer_below(top: object, patch: object) -> Layer | None:
    """The patch's outermost layer that `top` holds on to, as a wrapper does to the function that it calls."""
    waiting, seen = deque([top]), dict[int, object]()
    while waiting and len(seen) < _MAX_VISITS:
        value = waiting.popleft()
        if type(value) is Layer:
            if value.patch is patch:
                return value
            waiting.append(value.original)
        elif id(value) not in seen:
            seen[id(value)] = value
            waiting.extend(each for each in _held_by(unbound(value)) if _may_lead_on(each))
    return None


def _may_lead_on(value: object) -> bool:
    kind = type(value)
    return kind in (Layer, classmethod) or (callable(value) and not issubclass(kind, type))


def _held_by(value: Any) -> Iterable[object]:
    kind = type(value)
    if issubclass(kind, wrapt.FunctionWrapper):
        return value._self_wrapper, value.__wrapped__
    if kind is FunctionType:
        cells = []
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # It is still empty.
                cells.append(cell.cell_contents)
        named = map(value.__globals__.get, value.__code__.co_names)
        return *cells, *_attributes(value), *named, *(value.__defaults__ or ())
    if kind is MethodType:
        return value.__func__, *_attributes(value.__self__)
    if kind in (classmethod, staticmethod):
        return (value.__func__,)
    return (value.func, *value.args) if issubclass(kind, partial) else _attributes(value)


def _attributes(value: object) -> Iterable[object]:
    try:
        return tuple(object.__getattribute__(value, "__dict__").values())
    except (AttributeError, TypeError):
        pass_on()
        return ()
