"""What a job is expected to do, and where."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from effectspan.checks.base import Check
from effectspan.checks.call import Call
from effectspan.checks.file import File
from effectspan.declarations.addresses import Address
from effectspan.model.access import ToolAccess
from effectspan.model.errors import InputError
from effectspan.model.values import Expectation, WarningCode
from effectspan.observers.base import Observer
from effectspan.observers.files.scope import FileScope
from effectspan.observers.scope import Scope, labels_of
from effectspan.parsing import arguments
from effectspan.parsing.globs import Glob
from effectspan.parsing.routes import Route


@dataclass(frozen=True, slots=True)
class Declaration:
    """The validated form of `watch`, `expect`, `forbid` and the other arguments of a run.

    Its `repr` names a trial's journal, so a change to its name or fields makes interrupted trials start over.
    """

    watch: tuple[str, ...] = ()
    expect: tuple[Check, ...] = ()
    forbid: tuple[Glob, ...] = ()
    ignore: tuple[Glob, ...] = ()
    effects: Expectation | None = None
    observers: tuple[Observer, ...] = ()
    read_tools: tuple[str, ...] = ()
    write_tools: tuple[str, ...] = ()
    read_routes: tuple[Route, ...] = ()
    write_routes: tuple[Route, ...] = ()
    notify: tuple[Address, ...] = field(default=(), repr=False)
    heartbeat: Address | None = field(default=None, repr=False)
    flag_on: tuple[WarningCode, ...] = field(default=(), repr=False)

    @classmethod
    def parse(
        cls,
        *,
        watch: object = (),
        expect: object = (),
        forbid: object = (),
        ignore: object = (),
        effects: object = None,
        read_tools: object = (),
        write_tools: object = (),
        read_routes: object = (),
        write_routes: object = (),
        observers: object = (),
        notify: object = (),
        heartbeat: object = None,
        flag_on: object = (),
    ) -> "Declaration":
        """Makes a declaration from the values that a user gave. Raises InputError."""
        return cls(
            watch=tuple(map(_root, arguments.listed(watch))),
            expect=tuple(map(_check, arguments.listed(expect))),
            forbid=tuple(map(Glob.parse, arguments.texts("forbid", forbid))),
            ignore=tuple(map(Glob.parse, arguments.texts("ignore", ignore))),
            effects=None if effects is None else arguments.choice("effects", effects, Expectation),
            read_tools=arguments.texts("read_tools", read_tools),
            write_tools=arguments.texts("write_tools", write_tools),
            read_routes=tuple(map(Route.parse, arguments.texts("read_routes", read_routes))),
            write_routes=tuple(map(Route.parse, arguments.texts("write_routes", write_routes))),
            observers=tuple(map(_observer, arguments.listed(observers))),
            notify=tuple(Address.parse("notify", each) for each in arguments.listed(notify)),
            heartbeat=None if heartbeat is None else Address.parse("heartbeat", heartbeat),
            flag_on=tuple(arguments.choice("flag_on", code, WarningCode) for code in arguments.listed(flag_on)),
        )

    def over(self, weaker: "Declaration") -> "Declaration":
        """This declaration merged with a weaker one. `watch`, `effects` and `heartbeat` replace; the rest add up."""
        return Declaration(
            watch=self.watch or weaker.watch,
            expect=weaker.expect + self.expect,
            forbid=weaker.forbid + self.forbid,
            ignore=weaker.ignore + self.ignore,
            effects=self.effects or weaker.effects,
            observers=weaker.observers + self.observers,
            read_tools=weaker.read_tools + self.read_tools,
            write_tools=weaker.write_tools + self.write_tools,
            read_routes=weaker.read_routes + self.read_routes,
            write_routes=weaker.write_routes + self.write_routes,
            notify=weaker.notify + self.notify,
            heartbeat=self.heartbeat or weaker.heartbeat,
            flag_on=weaker.flag_on + self.flag_on,
        )

    def inherited(self) -> "Declaration":
        """The part that also holds for the runs inside this one."""
        return replace(self, watch=(), expect=(), forbid=(), effects=None, observers=())

    @property
    def says_what_is_expected(self) -> bool:
        return bool(self.watch or self.expect or self.forbid or self.effects or self.observers)

    @property
    def expectation(self) -> Expectation | None:
        """Whether a change is owed: as `effects` says, or else required if some check demands one."""
        if self.effects is None and any(check.demands_change for check in self.expect):
            return Expectation.REQUIRED
        return self.effects

    def access(self, tool: str) -> ToolAccess:
        """What `read_tools` and `write_tools` say of a tool."""
        if self.write_tools and _matches_any(self.write_tools, tool):
            return ToolAccess.WRITE
        return ToolAccess.hinted(self.read_tools and _matches_any(self.read_tools, tool))

    def only_reads(self, tool: str, hint: bool = False) -> bool:
        """Whether it is a read tool. `hint` is the tool's own word, which a declaration beats."""
        return self.access(tool).or_else(ToolAccess.hinted(hint)) is ToolAccess.READ

    def scope(self, cwd: str) -> Scope:
        """Where the observers must look for a run that works in `cwd`."""
        demanding = [check for check in self.expect if check.demands_change]
        globs = [glob for check in self.expect for glob in check.globs]
        files = FileScope.declared(cwd, self.watch, globs, self.forbid, self.ignore)
        systems = tuple(check.covers for check in demanding if not check.globs)
        labels = labels_of(files, [check.name for check in demanding])
        return Scope(files, labels, systems, forbids_all=self.effects is Expectation.FORBIDDEN)


def _matches_any(patterns: Iterable[str], tool: str) -> bool:
    return any(tool == pattern or fnmatchcase(tool, pattern) for pattern in patterns)


def _root(value: object) -> str:
    path = arguments.text("watch", value)
    if not path or "\0" in path:
        raise InputError(f"watch needs a path, not {path!r}")
    if "*" in path:
        raise InputError(f"watch takes a folder or a file, and '{path}' is a glob: give globs to expect or forbid")
    return path


def _observer(value: object) -> Observer:
    if not isinstance(value, Observer):
        raise InputError(f"an observer needs scope, snapshot and effects_since, and {type(value).__name__} lacks one")
    return value


def _check(value: object) -> Check:
    """The check for one item of `expect`: a path or a glob is a `File`, and a function is a `Call`."""
    if isinstance(value, Check):
        if not isinstance(getattr(value, "name", None), str):
            raise InputError(f"the check {type(value).__name__} needs a name, which says what is expected")
        return value
    if isinstance(value, type):
        raise InputError(f"expect was given the class {value.__name__}: write {value.__name__}(...)")
    if callable(value):
        return Call(value)
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"each item of expect must be text, a check or a function, not {type(value).__name__}")
    return File(value)
