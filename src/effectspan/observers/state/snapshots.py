"""A bounded copy of the data in an object, taken without running any of the application's code.

Clients, connections, loggers and other objects of libraries are left out: what they do is observed where it lands.
"""

import re
import sys
import sysconfig
import zlib
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Container
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache
from itertools import chain, islice
from pathlib import PurePath
from queue import Queue
from types import MemberDescriptorType, SimpleNamespace
from typing import Any
from uuid import UUID

from effectspan.interruptions import suppress

MAX_VALUES = 10_000
"""For all that one tool call is handed."""
_MAX_BUFFER = 4 << 20

_PLAIN = frozenset({str, bytes, int, bool, type(None)})
_VALUES = (str, bytes, int, float, complex, date, time, timedelta, Decimal, Fraction, PurePath, UUID, Enum)
_COLLECTIONS = (list, tuple, set, frozenset, deque)
CONTAINERS = (dict, list, set, deque)
_HOLDERS = (SimpleNamespace, UserDict, UserList, ChainMap, Queue)
_NOTE = re.compile(
    r"(?:^|[_:])(?:cache[ds]?|memo|logs?|audit|history|traces?|usage|metrics|stats|calls|attempts|retries|errors?"
    r"|count(?:er)?s?|tokens?|last|temp|tmp|scratch(?:pad)?|seen|visited)(?:[_:]|$)",
    re.IGNORECASE,
)
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
# Their objects keep the books of a run, and may be reachable from the application's.
_PLUMBING = (
    *("agents", "pydantic_ai", "langchain", "langchain_core", "langgraph", "google", "strands", "crewai", "smolagents"),
    *("agent_framework", "mcp", "opentelemetry", "effectspan"),
)


class _Shape(Enum):
    VALUE = auto()
    MAPPING = auto()
    COLLECTION = auto()
    RECORD = auto()
    FOREIGN_DATA = auto()
    """A library's own container, such as an array or a data frame."""
    OTHER = auto()


@dataclass(slots=True)
class Snapshot:
    values: list[object] = field(default_factory=list)
    """Equal lists mean equal data."""
    notes: list[object] = field(default_factory=list)
    """The same for what a tool keeps whether or not it does its job, such as a cache or a count of its calls."""
    holders: set[int] = field(default_factory=set)
    """The ids of the mutable objects that were read."""
    is_whole: bool = True


def of_fields(subject: Any, left_out: Container[str] = ()) -> dict[str, Snapshot]:
    """One for each of its attributes or keys. Anything else has one field, whose name is empty."""
    reader = _Walker(_package(type(subject)))
    shape, fields = reader.shape(subject), {"": subject}
    if shape is _Shape.RECORD:
        fields = attributes_of(subject)
    elif shape is _Shape.MAPPING and dict.__len__(subject) <= MAX_VALUES:
        items = list(dict.items(subject))
        fields = dict(items) if all(type(key) is str for key, _ in items) else fields
    fields = {name: value for name, value in fields.items() if name not in left_out}
    found = {name: reader.read(value, is_note=_is_a_note(name)) for name, value in fields.items()}
    for snapshot in found.values():
        snapshot.holders.add(id(subject))
    return found


def of_variables(variables: dict[tuple[int, str], object], budget: int) -> dict[tuple[int, str], Snapshot]:
    """One for each that is not named as a note. A library's object with a length holds data that can't be read."""
    reader, found = _Walker("", budget), {}
    for key, value in variables.items():
        if not _is_a_note(key[1]):
            found[key] = reader.read(value, is_note=False)
            found[key].is_whole &= not (reader.shape(value) is _Shape.OTHER and hasattr(type(value), "__len__"))
    return found


class _Walker:
    def __init__(self, package: str, budget: int = MAX_VALUES) -> None:
        self._package = package
        self._budget = budget

    def shape(self, value: object) -> _Shape:
        kind: type = type(value)
        return _shape(kind, self._package)

    def read(self, subject: object, *, is_note: bool) -> Snapshot:
        snapshot = Snapshot()
        notes = [subject] if is_note else []
        self._copy([] if is_note else [subject], snapshot.values, snapshot, notes)
        self._copy(notes, snapshot.notes, snapshot, None)
        return snapshot

    def _copy(self, pending: list[object], into: list[object], snapshot: Snapshot, notes: list[object] | None) -> None:
        """Attributes that are named as notes are put aside in `notes`, if that is given."""
        seen = set[int]()
        while pending:
            value = pending.pop()
            shape = self.shape(value)
            if shape in (_Shape.VALUE, _Shape.OTHER):
                into.append(_comparable(value) if shape is _Shape.VALUE else None)
            elif id(value) not in seen:
                seen.add(id(value))
                if not issubclass(type(value), tuple | frozenset):
                    snapshot.holders.add(id(value))
                parts = self._parts(value, shape, notes)
                if parts is None:
                    snapshot.is_whole = False
                    into.append(_length(value))
                elif _PLAIN.issuperset(map(type, parts)) or self._are_plain_without_clients(parts):
                    into.append(parts)
                else:
                    into.append(len(parts))
                    pending += parts

    def _are_plain_without_clients(self, parts: list[object]) -> bool:
        """Puts None in place of each, since one that is made at its first use was None before."""
        parts[:] = [None if self.shape(each) is _Shape.OTHER else each for each in parts]
        return _PLAIN.issuperset(map(type, parts))

    def _parts(self, value: Any, shape: _Shape, notes: list[object] | None) -> list[object] | None:
        """None if it can't be read, or not within the budget. Each copy is one step, so no thread gets between."""
        if shape is _Shape.FOREIGN_DATA:
            return _checksum(value)
        if shape is _Shape.RECORD:
            value = attributes_of(value)
            if notes is not None:
                notes += [value.pop(name) for name in list(value) if _is_a_note(name)]
        if shape is _Shape.COLLECTION:
            base: Any = next(kind for kind in _COLLECTIONS if issubclass(type(value), kind))
            items = base.__iter__(value)
        else:
            items = chain.from_iterable(dict.items(value))
        with suppress(RuntimeError):  # Another thread changed its size.
            if _length(value) <= self._budget and len(parts := list(islice(items, self._budget + 1))) <= self._budget:
                self._budget -= len(parts)
                return parts
        return None


@lru_cache(maxsize=4096)
def _is_a_note(name: str) -> bool:
    return _NOTE.search(name) is not None


def _length(value: Any) -> int:
    base: Any = next((kind for kind in (dict, *_COLLECTIONS) if issubclass(type(value), kind)), None)
    return int(base.__len__(value)) if base else 0


def _comparable(value: Any) -> object:
    """A subclass may have an `__eq__` of its own, and NaN is not equal to itself."""
    kind: type = type(value)
    if kind in _PLAIN:
        return value
    if issubclass(kind, Enum):
        return id(value)
    base: Any = next(each for each in kind.__mro__ if not is_the_applications(each) and issubclass(each, _VALUES))
    return base.__repr__(value)


def _checksum(value: Any) -> list[object] | None:
    with suppress(TypeError, ValueError, BufferError), memoryview(value) as view:
        if view.nbytes <= _MAX_BUFFER:
            return [zlib.crc32(view.tobytes())]
    return None


def is_record(value: object) -> bool:
    """Whether it is a dataclass, a model or an object of the application's own, which `attributes_of` can read."""
    kind: type = type(value)
    return _shape(kind, "") is _Shape.RECORD


def attributes_of(record: object) -> dict[str, object]:
    found: dict[str, object] = {}
    kind: type = type(record)
    for name, slot in _storage(kind):
        with suppress(AttributeError):
            value = slot.__get__(record)
            found |= value if name == "__dict__" else {name: value}
    return found


@lru_cache(maxsize=1024)
def _storage(kind: type) -> list[tuple[str, Any]]:
    """The built-in descriptors of its slots and its dictionary, which no property can stand in for."""
    return [
        (name, slot)
        for base in kind.__mro__
        for name, slot in vars(base).copy().items()
        if name != "__pydantic_fields_set__"
        and (type(slot) is MemberDescriptorType or (name == "__dict__" and type(slot).__name__ == "getset_descriptor"))
    ]


@lru_cache(maxsize=1024)
def _shape(kind: Any, package: str) -> _Shape:
    """`package` is that of the object that was handed over, and so may be an application that is installed."""
    if kind in _PLAIN:
        return _Shape.VALUE
    for shape, bases in ((_Shape.VALUE, _VALUES), (_Shape.MAPPING, dict), (_Shape.COLLECTION, _COLLECTIONS)):
        if issubclass(kind, bases):
            return shape
    names = {name for base in kind.__mro__ for name in vars(base).copy()}
    if issubclass(kind, type) or _package(kind) in _PLUMBING:
        return _Shape.OTHER
    if issubclass(kind, _HOLDERS) or names & {"__dataclass_fields__", "__pydantic_fields__", "__attrs_attrs__"}:
        return _Shape.RECORD
    foreign = {name for base in kind.__mro__ if not is_the_applications(base) for name in vars(base).copy()}
    if foreign & {"close", "aclose"} and "getvalue" not in names:
        return _Shape.OTHER
    if foreign & {"getvalue", "put_nowait"} or ("__len__" in foreign and foreign & {"__setitem__", "add", "append"}):
        return _Shape.FOREIGN_DATA
    is_own = is_the_applications(kind) or (_package(kind) == package and package not in sys.stdlib_module_names)
    return _Shape.RECORD if is_own else _Shape.OTHER


def _package(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def is_the_applications(kind: type) -> bool:
    return is_an_applications_module(str(kind.__module__))


@lru_cache(maxsize=1024)
def is_an_applications_module(name: str) -> bool:
    path, package = str(getattr(sys.modules.get(name), "__file__", "")), name.partition(".")[0]
    is_installed = "-packages" in path or path.startswith(_STANDARD_LIBRARY)
    return not is_installed and (name == "__main__" or package not in {"effectspan", *sys.stdlib_module_names})
