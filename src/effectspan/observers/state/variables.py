"""The variables that a tool's own code names, found without running any of it."""

import dis
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from queue import Queue
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from effectspan.interruptions import suppress
from effectspan.observers.state import snapshots

_MAX_STEPS = 128
_STORES = ("SUBSCR", "SLICE", "ATTR", "GLOBAL")
_STORING = frozenset(f"{verb}_{target}" for verb in ("STORE", "DELETE") for target in _STORES)
_MUTATOR = re.compile(
    r"_*(?:heap|bulk_|batch_)?(?:add|append|extend|insert|insort|upsert|update|set|put|push|pop|remove|discard|del"
    r"|drop|clear|truncate|sort|reverse|rotate|shuffle|move|merge|rename|write|save|store|create|inplace)"
    r"(?:_|$|[A-Z]|left|item|attr|default|ete)"
)

Variables = dict[tuple[int, str], object]
"""Each value, by the id of what holds it and its name there."""


class _Code(NamedTuple):
    names: tuple[str, ...]
    """The globals and attributes that it names, also in its nested functions."""
    may_mutate: bool


def is_self_contained(tool: object, arguments: Iterable[object]) -> bool:
    """A quick test for a function that mutates nothing, and names no variable through which other code could."""
    if type(tool) is not FunctionType or tool.__closure__:
        return False
    code = _read(tool.__code__)
    if code.may_mutate or not tool.__globals__.keys().isdisjoint(code.names):
        return False
    return not any(map(snapshots.is_the_applications, map(type, arguments)))


def of_tool(tool: object, arguments: Iterable[object]) -> Variables:
    """`tool` is a function, or a framework's object around one. Code that shows no sign of mutating has none."""
    search = _Search()
    search.pending.append(tool)
    for index, argument in enumerate(arguments):
        if snapshots.is_the_applications(type(argument)):  # such as `self`
            search.meet(index, type(argument).__name__, argument)
    search.run()
    return search.found if search.may_mutate else {}


class _Search:
    """Goes through libraries' wrappers to the application's functions, and on to those that they name."""

    def __init__(self) -> None:
        self.found: Variables = {}
        self.may_mutate = False
        self.pending = deque[object]()

    def run(self) -> None:
        visited: dict[int, object] = {}
        while self.pending and len(visited) < _MAX_STEPS:
            value = self.pending.popleft()
            if id(value) not in visited:
                visited[id(value)] = value
                self._visit(value)

    def meet(self, holder: int, name: str, value: object) -> None:
        kind = type(value)
        if kind in (FunctionType, MethodType, partial) or snapshots.is_the_applications(kind):
            self.pending.append(value)
        elif issubclass(kind, Queue):  # What a worker has taken from it is observed where it lands.
            self.found[holder, name] = snapshots.attributes_of(value).get("queue")
        elif not issubclass(kind, type | ModuleType):
            self.found[holder, name] = value

    def _visit(self, value: Any) -> None:
        kind = type(value)
        if kind is FunctionType:
            self._visit_function(value)
        elif kind is MethodType:
            self.pending += value.__func__, value.__self__
        elif kind is partial:
            self.pending.append(value.func)
            for name, given in (*enumerate(value.args), *value.keywords.items()):
                self.meet(id(value), f"argument {name}", given)
        elif snapshots.is_the_applications(kind):
            self.found[id(value), kind.__name__] = value
            self.may_mutate = True  # Its methods, or those of its parts, may.
            own = (base for base in kind.__mro__ if snapshots.is_the_applications(base))
            self.pending += (each for base in own for each in tuple(vars(base).values()) if type(each) is FunctionType)
        elif not issubclass(kind, type | ModuleType):
            self.pending += filter(callable, snapshots.attributes_of(value).values())

    def _visit_function(self, function: FunctionType) -> None:
        if not snapshots.is_an_applications_module(str(function.__globals__.get("__name__"))):
            self.pending += (value for *_, value in _closure(function) if callable(value))
            return
        code = _read(function.__code__)
        self.may_mutate |= code.may_mutate
        defaults = ((id(function), f"default {index}", each) for index, each in enumerate(function.__defaults__ or ()))
        for holder, name, value in (*_closure(function), *_named_in(function.__globals__, code), *defaults):
            if type(value) is ModuleType and snapshots.is_an_applications_module(str(vars(value).get("__name__"))):
                for member in _named_in(vars(value), code):
                    self.meet(*member)
            else:
                self.meet(holder, name, value)


def _closure(function: FunctionType) -> list[tuple[int, str, object]]:
    found = []
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            found.append((id(cell), name, cell.cell_contents))
    return found


def _named_in(namespace: dict[str, object], code: _Code) -> Iterator[tuple[int, str, object]]:
    return ((id(namespace), name, namespace.get(name)) for name in code.names if name in namespace)


@lru_cache(maxsize=1024)
def _read(code: CodeType) -> _Code:
    nested = [_read(each) for each in code.co_consts if isinstance(each, CodeType)]
    keywords = (name for each in code.co_consts if isinstance(each, tuple) for name in each if isinstance(name, str))
    stores = any(
        each.opname in _STORING or (each.opname == "STORE_DEREF" and each.argval in code.co_freevars)
        for each in dis.get_instructions(code)
    )
    calls_a_mutator = any(map(_MUTATOR.match, (*code.co_names, *keywords)))
    names = dict.fromkeys((*code.co_names, *(name for each in nested for name in each.names)))
    return _Code(tuple(names), stores or calls_a_mutator or any(each.may_mutate for each in nested))
