"""The observers of a declared scope's files: their content, the SQLite databases among them, and their commits."""

from dataclasses import replace

from effectspan.context.operations import Operation
from effectspan.faults import Guard
from effectspan.model.effects import Observation
from effectspan.model.gaps import fault_gap
from effectspan.observers.base import SystemObserver
from effectspan.observers.files import installed
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.survey import Survey, survey
from effectspan.observers.files.watch import FileChanges, FileWatch, SharedTree
from effectspan.observers.git.watch import CommitWatch, unignored
from effectspan.observers.idle_tools import Activity, IdleTools
from effectspan.observers.sql.addresses import file_of
from effectspan.observers.sql.database_files import DatabaseFiles


class WatchedFiles(SystemObserver):
    """The net change of the files. A tool call passes its run's as `outer`, and shares that one's tree."""

    title = "the file observer"
    watches_forbidden = True
    doubts_a_zero = True
    """Unset it for a tool call whose zero flags nothing."""

    def __init__(
        self, owner: Operation, scope: FileScope, outer: "WatchedFiles | None", *, may_be_idle: bool = False
    ) -> None:
        """`may_be_idle` is for a tool call whose code runs in this process, and that has nothing forbidden to it."""
        self.survey: Survey = outer.survey if outer else Survey()
        self.changed_paths: list[str] = []
        """As of the latest `observe`."""
        self.is_outermost = outer is None
        self._owner = owner
        self._scope = scope
        self._tree: SharedTree | None = outer._tree if outer else None
        self._fault: str | None = outer._fault if outer else None
        self._watch: FileWatch | None = None
        self._databases = DatabaseFiles(())
        self._idle_tools: IdleTools = outer._idle_tools if outer else IdleTools()
        self._may_be_idle = may_be_idle
        self._activity: Activity | None = None

    def start(self) -> None:
        if not self._fault:
            with Guard(self.title, self._go_blind):
                self._tree = self._tree or SharedTree(self._scope)
                is_likely_idle = self._may_be_idle and self._owner.name in self._idle_tools
                self._watch = FileWatch(self._tree, self._owner, is_likely_idle=is_likely_idle)
                if self.is_outermost:
                    self.survey = survey(self._scope.roots())
                self._databases = DatabaseFiles(self.survey.databases)
                if self._may_be_idle and not self._tree.tree.has_events:
                    self._activity = Activity(self._owner)

    def changes(self, *, thorough: bool = True, was_idle: bool = False) -> FileChanges:
        """What has changed so far. After a fault, every root is unseen."""
        if self._watch:
            with Guard(self.title, self._go_blind):
                return self._databases.fold(self._watch.changes(thorough=thorough, was_idle=was_idle))
        return FileChanges(unseen=dict.fromkeys(self._scope.roots(), fault_gap(f"was not observed: {self._fault}")))

    def observe(self, seen: Observation) -> Observation:
        scope, found = self._scope, self._sure_changes()
        watched = {change.path: change.effect() for change in found.changes}
        self.changed_paths = list(watched)
        uris = {effect.uri for effect in watched.values()}
        unseen = [(path, gap.about(path)) for path, gap in found.unseen.items()]
        if found.installed and not watched:
            seen = seen.with_gaps(*map(installed.CHANGED.about, sorted(found.installed)))
        # A change to a SQLite database is a change to its file, and counts once.
        return replace(
            seen,
            effects=(
                *watched.values(),
                *(each for each in seen.effects if (file_of(each.uri) or each.uri) not in uris),
            ),
            uncounted=tuple(uri for uri in seen.uncounted if (file_of(uri) or uri) not in uris),
        ) + Observation(
            forbidden=tuple(effect for path, effect in watched.items() if scope.forbids(path)),
            gaps=tuple(gap for path, gap in unseen if scope.covers(path) or self._fault),
            blind_forbids=tuple(gap for path, gap in unseen if any(glob.touches(path) for glob in scope.forbid)),
        )

    def close(self) -> None:
        if self._watch:
            self._watch.close()

    def _sure_changes(self) -> FileChanges:
        """Events alone are enough to show work, but a run is never paged, or cleared of a forbid, on their silence."""
        if self._activity:
            return self._changes_unless_idle(self._activity)
        is_run, forbids = not self._owner.is_tool, bool(self._scope.forbid)
        found = self.changes(thorough=is_run and forbids)
        if is_run and not (found.changes or forbids) and self._tree and self._tree.tree.has_events:
            return self.changes(thorough=True)
        return found

    def _changes_unless_idle(self, activity: Activity) -> FileChanges:
        is_idle = not (self.doubts_a_zero or activity.shows())
        found = self.changes(thorough=False, was_idle=is_idle and activity.would_show)
        self._idle_tools.note(self._owner.name, was_idle=is_idle, changed_files=bool(found.changes or found.unseen))
        return found

    def _go_blind(self, fault: str) -> None:
        self._fault = fault


class WatchedCommits(SystemObserver):
    """The new commits in the repositories that the watched files are in."""

    title = "the git observer"

    def __init__(self, owner: Operation, scope: FileScope, files: WatchedFiles) -> None:
        self._owner = owner
        self._scope = scope
        self._files = files

    def start(self) -> None:
        found = self._files.survey
        if self._files.is_outermost:
            found.repositories = unignored(found.repositories, self._scope)
        self._watch = CommitWatch(self._scope, self._owner, found.repositories)
        self.watches_forbidden = True

    def observe(self, seen: Observation) -> Observation:
        return seen + self._watch.observe(self._files.changed_paths)

    def close(self) -> None:
        self._watch.close()
