"""One tool call's look at the places where it sends work."""

import os
import threading
from collections.abc import Callable, Iterable
from itertools import islice

from effectspan import clock
from effectspan.context.operations import Operation, current_call, muted
from effectspan.faults import Guard
from effectspan.model.values import GapCause
from effectspan.observers.commands.footprint import Footprint
from effectspan.observers.files import unseen, writes
from effectspan.observers.files.paths import is_within, resolve
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import FileState, compare, read_states
from effectspan.observers.files.tree import Transitions
from effectspan.observers.files.watch import FileWatch
from effectspan.observers.git.repository import Repository
from effectspan.observers.guards import observing
from effectspan.observers.places.folders import BUDGET, Folders, FolderView
from effectspan.observers.places.repositories import RepositoryView
from effectspan.observers.scope import Scope
from effectspan.runtime import runtime

_MAX_FILES = 1024

_open_visits = runtime.add("open visits", set["Visit"](), after_fork=set.clear)


class Places:
    """What the tool calls of one run share."""

    def __init__(self) -> None:
        self.folders = Folders()
        self.repositories: dict[str, RepositoryView] = {}
        """Each since the first call that could commit to it."""
        self.compared: set[str] = set()
        """The files that were written, and then compared with a before-image."""

    def close(self) -> None:
        self.folders.close()
        for view in tuple(self.repositories.values()):
            view.close()


class Commits(set[str]):
    """The URIs of the commits that an operation's tool calls made in the places that they visited."""


def places_of(operation: Operation) -> Places | None:
    return next(filter(None, (each.find(Places) for each in reversed((operation, *operation.ancestors)))), None)


def _keeper(call: Operation) -> Operation:
    """The outermost operation around a call that has no declared scope."""
    return [each for each in call.open_ancestry() if (scope := each.find(Scope)) and not scope.labels][-1]


def look_at(call: Operation, footprint: Footprint) -> "Visit | None":
    """Take the before-images of where a call is about to send work. None if what it does there wouldn't count."""
    for watch in filter(None, (each.find(FileWatch) for each in call.open_ancestry())):
        with muted(), Guard("the file observer"):
            watch.catch_up()
    scope = call.find(Scope)
    is_excused = any(each.only_reads for each in call.open_ancestry()) and not (scope and scope.forbids_all)
    if scope is None or scope.labels or is_excused or not call.is_open:
        return None
    visit = call.state(Visit)
    with muted(), observing("a subprocess's files", "handed work to another process", call):
        visit.extend(call, scope.files, footprint)
    return visit


def look_at_repository(top: str) -> None:
    """For a library that writes git's own files, and so may be about to commit."""
    if (call := current_call()) and not ((visit := call.find(Visit)) and top in visit.repositories):
        look_at(call, Footprint(repositories={top}))


def catch_up() -> None:
    """Before a removal: what the call's commands have made so far was not there before the call."""
    if (call := current_call()) and (visit := call.find(Visit)):
        with muted(), observing("a subprocess's files", "handed work to another process", call):
            visit.catch_up()


class Visit:
    """The before-images of one tool call."""

    def __init__(self) -> None:
        self.doubts: list[Callable[[], object]] = []
        """Asked if nothing changed. Each leaves a gap if the work may have gone elsewhere, or be yet to come."""
        self.is_thorough = False
        """Whether the work could write in ways that inotify misses."""
        self._started_ns = clock.time_ns()
        self._lock = threading.RLock()
        self._files: dict[str, FileState | None] = {}
        self._named: set[str] = set()
        self._folders: list[FolderView] = []
        self.repositories: dict[str, RepositoryView] = {}
        self._tries_to_commit = False
        self._is_behind = False
        self._rivals: set[Visit] = set()

    def extend(self, call: Operation, scope: FileScope, footprint: Footprint) -> None:
        self._call, self._scope, self._owner = call, scope, _keeper(call)
        if footprint.only_reads:
            return
        places = self._places = self._owner.state(Places)
        with self._lock:
            self._tries_to_commit |= footprint.commits
            self._meet_rivals()
            for repository in _repositories_around(footprint.repositories):
                if repository.top not in self.repositories:
                    if repository.top not in places.repositories:
                        places.repositories[repository.top] = RepositoryView(repository, self._owner, scope)
                    self.repositories[repository.top] = RepositoryView(repository, call, scope)
            tops = (repository.top for repository in _repositories_around(footprint.work_trees))
            paths = {each for path in footprint.paths for each in (resolve(path), resolve(path, follow=False))}
            self._named |= paths
            self._take_images(sorted({*paths, *tops}))
            self._is_behind = True

    def catch_up(self) -> None:
        """Credit the call with the files that have changed so far, at most once for each piece of work."""
        with self._lock:
            if self._is_behind:
                self._is_behind = False
                if written := self._written_files(thorough=False):
                    self._credit_files(written)

    def conclude(self) -> None:
        """Credit the call with what has changed, and report what can't be told."""
        with self._lock:
            if not self._credit(thorough=False) and (self.doubts or self.is_thorough or self.repositories):
                for doubt in self.doubts:
                    doubt()
                # The work may have ended while it was being doubted.
                if not self._credit(thorough=self.is_thorough):
                    self._doubt_repositories()
        for root in (view.root for view in self._folders if not view.is_whole):
            self._doubt(GapCause.UNSEEN_WRITE, f"worked in {root}, which is too large or unreadable to compare")

    def close(self) -> None:
        _open_visits.discard(self)
        self._rivals.clear()
        self.doubts.clear()
        for view in self._folders:
            self._places.folders.close_view(view)
        for repository in tuple(self.repositories.values()):
            repository.close()

    def _meet_rivals(self) -> None:
        _open_visits.add(self)
        for other in tuple(_open_visits):
            if not other._call.is_related_to(self._call):
                self._rivals.add(other)
                other._rivals.add(self)

    def _take_images(self, paths: list[str]) -> None:
        """Sorted, so that a folder comes before what it holds."""
        files = []
        for path in paths:
            if path in self._files or any(view.is_whole and is_within(path, view.root) for view in self._folders):
                continue
            if os.path.islink(path) or not os.path.isdir(path):
                files.append(path)
            elif all(view.root != path for view in self._folders):
                self._folders.append(self._places.folders.open_view(path))
        if len(files) > (room := max(_MAX_FILES - len(self._files), 0)):
            self._doubt(GapCause.UNSEEN_WRITE, f"named more than {_MAX_FILES:,} files")
        self._files |= read_states(files[:room], BUDGET.hashed_bytes)

    def _written_files(self, *, thorough: bool) -> Transitions:
        states: Transitions = {}
        for view in reversed(self._folders):
            self._places.folders.refresh(view, thorough=thorough)
            states |= view.transitions
        now = read_states(self._files, BUDGET.hashed_bytes)
        for path, before in self._files.items():
            states[path] = before, now[path]
            if now[path] is None and not os.path.islink(path):  # It may have become a folder.
                made = read_states(islice(unseen.files_under(path), _MAX_FILES), BUDGET.hashed_bytes)
                states |= {each: (None, after) for each, after in made.items()}
        written = (path for path, (before, after) in states.items() if before != after)
        return {path: states[path] for path in written if not writes.is_noise(path, self._scope)}

    def _credit(self, *, thorough: bool) -> bool:
        """Whether there was anything to credit."""
        written = self._written_files(thorough=thorough)
        return bool(written and self._credit_files(written)) | self._credit_commits()

    def _credit_files(self, written: Transitions) -> bool:
        is_credited = False
        self._places.compared.update(written)
        held, own = unseen.files_held_open(), dict(self._call.state(writes.Writes).before)
        for path, (before, after) in written.items():
            was_opened = writes.recent.was_opened(path, self._started_ns)
            if not compare(before, after):
                if was_opened and path in own:
                    # The image that was taken on opening it may be from between an edit and its undoing.
                    for each in self._call.open_ancestry():
                        writes.credit(each, path, before, instead_of=own[path])
                continue
            if (was_opened and path not in own) or unseen.is_log(path):
                continue  # Other code in this process wrote it.
            if path in held and path not in own:
                self._doubt(GapCause.UNSEEN_WRITE, f"may have written to {path}, which was already open")
                continue
            is_credited = True
            rivals = [each._call for each in tuple(self._rivals) if each._claim_to(path) >= self._claim_to(path)]
            for each in self._call.open_ancestry():
                if all(each in rival.ancestors for rival in rivals):
                    writes.credit(each, path, before, instead_of=own.get(path) if was_opened else None)
                else:
                    each.note_gap(writes.CONTESTED.about(path), has_receipt=True)
        return is_credited

    def _claim_to(self, path: str) -> int:
        """A call that named the very file has a better one than a call that only worked in its folder."""
        if path in self._named:
            return 2
        return any(is_within(path, root) for root in (*self._files, *(view.root for view in self._folders)))

    def _credit_commits(self) -> bool:
        found = [view.commits() for view in self.repositories.values()]
        made = {effect.uri for seen in found for effect in seen.effects}
        for each in self._call.open_ancestry() if found else ():
            each.state(Commits).update(made)
            for gap in (gap for seen in found for gap in seen.gaps):
                each.note_gap(gap, has_receipt=True)
        return bool(made)

    def _doubt_repositories(self) -> None:
        for top, repository in self.repositories.items():
            if repository.was_rearranged(or_staged=not self._tries_to_commit):
                self._doubt(GapCause.SUBPROCESS, f"changed the refs or the index of {top}, and made no commit")

    def _doubt(self, cause: GapCause, what_it_did: str) -> None:
        self._call.add_gap(cause, what_it_did, has_receipt=True)


def _repositories_around(folders: Iterable[str]) -> list[Repository]:
    return [repository for repository in map(Repository.around, map(resolve, folders)) if repository]
