"""Gathers what every observer saw of one run or tool call, and decides what counts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from effectspan.context.operations import Operation, muted
from effectspan.faults import Guard
from effectspan.model.effects import Effect, Observation
from effectspan.observers import libraries
from effectspan.observers.base import Observer
from effectspan.observers.files import unseen, writes
from effectspan.observers.files.paths import file_uri
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.survey import Survey, survey
from effectspan.observers.files.watch import FileChanges, FileWatch, SharedTree
from effectspan.observers.git.watch import CommitWatch, unignored
from effectspan.observers.sql.addresses import file_of
from effectspan.observers.sql.database_files import DatabaseFiles

TOOL_CALLS = "tool calls"
"""The scope when none is declared."""


@dataclass(frozen=True, slots=True)
class Scope:
    files: FileScope
    labels: tuple[str, ...] = ()
    """What was declared, for people. With none, the scope is whatever tool calls do in this process."""
    systems: tuple[Callable[[Effect], bool], ...] = ()
    """For each declared system other than files: whether an effect is on it."""


class ObserverSet:
    """Call its methods only while muted: they do I/O of their own."""

    # Each tool call has a witness, and most never set these.
    _tree: SharedTree | None = None
    _watch: FileWatch | None = None
    _commits: CommitWatch | None = None
    _databases = DatabaseFiles(())
    _file_fault: str | None = None
    _snapshots: tuple[tuple[Observer, Any], ...] = ()
    _faults: tuple[str, ...] = ()
    _may_have_written = False
    blind_forbids: tuple[str, ...] = ()
    """Why a `forbid` could not be observed."""

    def __init__(self, owner: Operation, scope: Scope, outer: "ObserverSet | None" = None) -> None:
        """A tool call passes its run's witness as `outer`, and shares that one's view of the files."""
        self.scope = scope
        self._owner = owner
        self._outer = outer
        self._disk_activity: list[unseen.DiskActivity] = []
        self._blocks_written = unseen.blocks_written() if owner.is_tool and not scope.labels else 0
        if scope.files.watch or scope.files.expect or scope.files.forbid:
            with muted():
                self._start_watching(owner, scope.files, outer)

    def _start_watching(self, owner: Operation, files: FileScope, outer: "ObserverSet | None") -> None:
        self._survey: Survey = outer._survey if outer else Survey()
        self._file_fault = outer._file_fault if outer else None
        if not self._file_fault:
            with Guard("the file observer") as guard:
                self._tree = outer._tree if outer and outer._tree else SharedTree(files)
                self._watch = FileWatch(self._tree, owner)
                if not outer:
                    self._survey = survey(files.roots())
                self._databases = DatabaseFiles(self._survey.databases)
            self._file_fault = guard.fault
        if files.watch or files.forbid:
            with Guard("the git observer") as guard:
                if not outer:
                    self._survey.repositories = unignored(self._survey.repositories, files)
                self._commits = CommitWatch(files, owner, self._survey.repositories)
            if guard.fault:
                self._faults += (guard.fault,)

    def add(self, observer: Observer) -> None:
        with Guard(f"the observer {type(observer).__name__}") as guard:
            self._snapshots += ((observer, observer.snapshot()),)
        if guard.fault:
            self._faults += (guard.fault,)

    def observe(self, arguments: Iterable[object] = (), *, doubt_a_zero: bool = True) -> Observation:
        """`arguments` are a tool call's. Some may name the files that it wrote."""
        seen = Observation([*self.scope.labels] or [TOOL_CALLS], [], [*self._faults], [], [])
        if self._owner.is_tool and not self.scope.labels:
            writes.doubt_open_files(self._owner, self.scope.files)
        self._add_in_process(seen)
        if self._watch or self._file_fault:
            self._add_commits(seen, self._add_watched_files(seen))
        for observer, snapshot in self._snapshots:
            with Guard(f"the observer {type(observer).__name__}") as guard:
                seen.scopes.append(observer.scope)
                seen.effects += observer.effects_since(snapshot)
            if guard.fault:
                seen.gaps.append(guard.fault)
        if not self.scope.labels:
            self._note_disk_activity(arguments)
            if doubt_a_zero and self._may_have_written and not (seen.effects or seen.gaps):
                self._take_a_last_look(seen)
        return seen

    def file_changes(self, *, thorough: bool = True) -> FileChanges:
        if self._watch:
            with Guard("the file observer") as guard:
                return self._databases.fold(self._watch.changes(thorough=thorough))
            self._file_fault = guard.fault
        return FileChanges(unseen=dict.fromkeys(self.scope.files.roots(), f"was not observed: {self._file_fault}"))

    def close(self) -> None:
        if self._watch:
            self._watch.close()
        if self._commits:
            self._commits.close()

    def _add_in_process(self, seen: Observation) -> None:
        owner, scope = self._owner, self.scope
        if not scope.labels:
            if owner.writes:
                seen.merge(writes.observe(owner, scope.files))
            seen.effects += owner.effects
            seen.gaps += owner.gaps + libraries.faults
            return
        written = writes.observe(owner, scope.files) if owner.writes else Observation()
        seen.uncounted += written.uncounted
        for effect in (*written.effects, *owner.effects):
            if any(covers(effect) for covers in scope.systems):
                seen.effects.append(effect)
            else:
                seen.uncounted.append(effect.uri)
        # Checks read a system back for the whole run, and never for one tool call.
        if owner.is_tool and scope.systems:
            seen.gaps += owner.gaps

    def _add_commits(self, seen: Observation, changed_files: Iterable[str]) -> None:
        if self._commits:
            with Guard("the git observer") as guard:
                seen.merge(self._commits.observe(changed_files))
            if guard.fault:
                seen.gaps.append(guard.fault)
                self.blind_forbids += (guard.fault,) if self.scope.files.forbid else ()

    def _add_watched_files(self, seen: Observation) -> list[str]:
        """Gives the paths that changed."""
        files, is_run = self.scope.files, not self._owner.is_tool
        # Events alone are enough to show work, but a run is never paged, or cleared of a forbid, on their silence.
        found = self.file_changes(thorough=is_run and bool(files.forbid))
        if is_run and not (found.changes or files.forbid) and self._tree and self._tree.tree.has_events:
            found = self.file_changes(thorough=True)
        watched = {change.path: change.effect() for change in found.changes}
        uris = {effect.uri for effect in watched.values()}
        # A change to a SQLite database is a change to its file, and counts once.
        others = [effect for effect in seen.effects if (file_of(effect.uri) or effect.uri) not in uris]
        seen.effects = [*watched.values(), *others]
        seen.forbidden += [effect for path, effect in watched.items() if files.forbids(path)]
        seen.uncounted = [uri for uri in seen.uncounted if (file_of(uri) or uri) not in uris]
        for path, reason in found.unseen.items():
            if files.covers(path) or self._file_fault:
                seen.gaps.append(f"{path} {reason}")
            if any(glob.touches(path) for glob in files.forbid):
                self.blind_forbids += (f"{path} {reason}",)
        return list(watched)

    def _note_disk_activity(self, arguments: Iterable[object]) -> None:
        if not self._owner.is_tool or self._owner.reads:
            return
        wrote = unseen.blocks_written() != self._blocks_written
        periods = [unseen.DiskActivity.since(self._owner.started, arguments)] if wrote else []
        witness: ObserverSet | None = self
        while witness:
            witness._may_have_written = True
            witness._disk_activity += periods
            witness = witness._outer

    def _take_a_last_look(self, seen: Observation) -> None:
        started, files = self._owner.started, self.scope.files
        if self._disk_activity and (path := unseen.unaccounted_file(self._disk_activity, started, files)):
            seen.gaps.append(f"{path} changed during a tool call, by a route that can't be seen without `watch`")
        elif not self._owner.is_tool and (path := unseen.file_held_open(started, files)):
            seen.gaps.append(f"a tool call may have written to {path}, which was already open")


def labels_of(files: FileScope, others: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*map(file_uri, files.watch), *others]))
