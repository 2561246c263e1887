"""Which files a run watches: its roots less their noise, and whatever its globs match."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from effectspan.observers.files import installed, noise
from effectspan.observers.files.paths import as_prefix, is_within, names_below, resolve
from effectspan.observers.git.ignore import ANY_NAME, IgnoreRules
from effectspan.parsing.globs import Glob


@dataclass(frozen=True, slots=True)
class PathGlob:
    """A glob whose base is an absolute path."""

    glob: Glob
    dotfiles: bool

    @classmethod
    def expected(cls, glob: Glob, cwd: str) -> list["PathGlob"]:
        """A plain path also stands for its contents if it is a folder, or is yet to be made and is named like one."""
        anchored = _anchored(glob, cwd)
        anchored += [each.contents() for each in anchored if _may_be_a_folder(each)]
        return [cls(each, dotfiles=False) for each in anchored]

    @classmethod
    def with_contents(cls, glob: Glob, cwd: str) -> list["PathGlob"]:
        """A glob that ends in a plain name stands for itself, and for its contents if that is a folder."""
        anchored = _anchored(glob, cwd)
        anchored += [each.contents() for each in anchored if not (each.rest and each.rest[-1].wildcard)]
        return [cls(each, dotfiles=True) for each in anchored]

    def matches(self, path: str) -> bool:
        names = names_below(self.glob.base, path)
        return names is not None and self.glob.matches(names, noise.is_cache, dotfiles=self.dotfiles)

    def may_match_under(self, folder: str) -> bool:
        names = names_below(self.glob.base, folder)
        if names is None:
            return is_within(self.glob.base, folder)
        return self.glob.may_match_under(names, noise.is_cache, dotfiles=self.dotfiles)

    def touches(self, path: str) -> bool:
        return self.matches(path) or self.may_match_under(path)


def _anchored(glob: Glob, cwd: str) -> list[Glob]:
    base = os.path.join(cwd, os.path.expanduser(glob.base))
    # A plain path that is a link names both the link and what is written through it.
    bases = [resolve(base)] if glob.rest else dict.fromkeys([resolve(base, follow=False), resolve(base)])
    return [replace(glob, base=each) for each in bases]


def _may_be_a_folder(glob: Glob) -> bool:
    is_to_come = not (os.path.lexists(glob.base) or os.path.splitext(glob.base)[1])
    return not glob.rest and (is_to_come or os.path.isdir(glob.base))


@dataclass(frozen=True, slots=True)
class FileScope:
    cwd: str
    watch: tuple[str, ...] = ()
    expect: tuple[PathGlob, ...] = ()
    forbid: tuple[PathGlob, ...] = ()
    ignore: tuple[PathGlob, ...] = ()
    anchors: tuple[tuple[str, str], ...] = ()
    """Each declared folder as it was spelled, and where that led before the run."""

    @classmethod
    def declared(
        cls,
        cwd: str,
        watch: Sequence[str] = (),
        expect: Sequence[Glob] = (),
        forbid: Sequence[Glob] = (),
        ignore: Iterable[Glob] = (),
    ) -> "FileScope":
        folders = [*watch, *(glob.base if glob.rest else os.path.dirname(glob.base) for glob in (*expect, *forbid))]
        spelled = dict.fromkeys(os.path.join(cwd, os.path.expanduser(folder)) for folder in folders)
        return cls(
            cwd,
            tuple(dict.fromkeys(resolve(os.path.join(cwd, os.path.expanduser(root))) for root in watch)),
            tuple(each for glob in expect for each in PathGlob.expected(glob, cwd)),
            tuple(each for glob in forbid for each in PathGlob.with_contents(glob, cwd)),
            tuple(each for glob in ignore for each in PathGlob.with_contents(glob, cwd)),
            tuple((path, resolve(path)) for path in spelled),
        )

    def roots(self) -> list[str]:
        """The fewest paths that hold everything in the scope."""
        roots: list[str] = []
        for path in sorted({*self.watch, *(each.glob.base for each in self.expect + self.forbid)}):
            if not any(is_within(path, root) for root in roots):
                roots.append(path)
        return roots

    def covers(self, path: str) -> bool:
        """Whether changes here, or under here, can count as work. Noise is not considered."""
        return any(is_within(path, root) or is_within(root, path) for root in self.watch) or any(
            glob.touches(path) for glob in self.expect
        )

    def reaches(self, path: str) -> bool:
        return self.covers(path) or any(glob.touches(path) for glob in self.forbid)

    def forbids(self, path: str) -> bool:
        return any(glob.matches(path) for glob in self.forbid)

    def matches_by_wildcard(self, path: str) -> bool:
        return any(each.glob.rest and each.matches(path) for each in self.expect + self.forbid)

    def names(self, path: str) -> bool:
        """Whether a declaration names the file outright."""
        return path in self.watch or any(each.glob.base == path for each in self.expect + self.forbid)

    def excuses(self, path: str, records: noise.Records | None = None) -> bool:
        """Whether the file only records the run. Naming it outright makes it count all the same."""
        return path in (records or noise.Records()) and not self.names(path)


class Region:
    """The scope as it applies to the entries of one folder.

    Ignore rules are read during the first scan and never again, so that an agent can't hide its work, or invent
    some, by editing them.
    """

    __slots__ = (
        "_globs",
        "_ignore",
        "_is_named",
        "_known_rules",
        "_name",
        "_scope",
        "installed_in",
        "prefix",
        "rules",
    )

    def __init__(self, scope: FileScope, folder: str, known_rules: dict[str, IgnoreRules | None]) -> None:
        self._scope = scope
        self._known_rules = known_rules
        self._name = os.path.basename(folder)
        self._globs = [glob for glob in scope.expect + scope.forbid if glob.may_match_under(folder)]
        self._ignore: tuple[PathGlob, ...] = ()
        self._is_named = False
        self.prefix = as_prefix(folder)
        self.rules: IgnoreRules | None = None
        """None where only globs and other roots bring files in."""
        self.installed_in = ""
        """The top of the installed folder that this one is, or is in. See installed.py."""

    def recognise(self, names: list[str]) -> None:
        """Learn from the folder's entries whether it is an installed one, unless it is a root or git tracks it."""
        folder = self.prefix.removesuffix("/")
        if not self.rules or self.installed_in or self._is_named or not installed.is_top(folder, names):
            return
        if folder in self._scope.watch:
            self._is_named = folder != self._scope.cwd  # and so are the installed folders inside it
        elif not (".git" in names or self.rules.tracks(folder, is_folder=True)):
            self.installed_in = folder

    def includes(self, name: str) -> bool:
        path = self.prefix + name
        if self.rules and not (self._is_noise(self.rules, name) or self._is_ignored(path) or self.rules.ignores(path)):
            return True
        return self.declares(path)

    def declares(self, path: str) -> bool:
        """Whether the file is a root, or a glob matches it."""
        return path in self._scope.watch or (bool(self._globs) and any(glob.matches(path) for glob in self._globs))

    def enter(self, name: str, *, first_scan: bool) -> "Region | None":
        """The region of a subfolder, or None if nothing in it can count."""
        folder, scope = self.prefix + name, self._scope
        if folder in noise.own_paths and folder not in scope.watch:
            return None
        inner = Region(scope, folder, self._known_rules)
        if folder in scope.watch:
            inner.rules = self._known_rules[folder]
            inner._name = ""
            anything = inner.prefix + ANY_NAME
            inner._ignore = tuple(each for each in scope.ignore if folder == scope.cwd or not each.matches(anything))
        elif self.rules and not (self._is_noise(self.rules, name, is_folder=True) or self._is_ignored(folder)):
            inner.rules, inner._ignore = self._rules_inside(self.rules, folder, first_scan), self._ignore
            inner.installed_in, inner._is_named = self.installed_in, self._is_named
        on_the_way = any(is_within(root, folder) for root in scope.watch)
        return inner if inner.rules or inner._globs or on_the_way else None

    def _rules_inside(self, rules: IgnoreRules, folder: str, first_scan: bool) -> IgnoreRules | None:
        if first_scan:
            inner = rules.inside(folder)
            if inner is not rules:
                self._known_rules[folder] = inner
            return inner
        if folder in self._known_rules:
            return self._known_rules[folder]
        return None if rules.patterns.decide(folder + "/") else rules

    def _is_noise(self, rules: IgnoreRules, name: str, *, is_folder: bool = False) -> bool:
        if not noise.is_noise(self._name, name, is_folder=is_folder):
            return name in installed.BOOKKEEPING and bool(self.installed_in) and not is_folder
        # What a project has committed in a coding agent's folder is its configuration, and no bookkeeping.
        is_bookkeeping = not noise.is_noise("", name, is_folder=is_folder) and ".local." not in name
        return not (is_bookkeeping and rules.tracks(self.prefix + name, is_folder=is_folder))

    def _is_ignored(self, path: str) -> bool:
        return bool(self._ignore) and any(glob.matches(path) for glob in self._ignore)
