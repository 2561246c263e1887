"""The commits that are the work of one run or tool call."""

import math
import os
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from effectspan.context.operations import Operation
from effectspan.model.effects import Effect, Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.files.paths import is_within
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.survey import survey
from effectspan.observers.files.writes import made_by
from effectspan.observers.git.commits import Baseline, NewCommit
from effectspan.observers.git.forbidden import committed_edits
from effectspan.observers.git.ignore import IgnoreRules
from effectspan.observers.git.refs import Refs
from effectspan.observers.git.repository import Repository
from effectspan.runtime import runtime

_open_watches = runtime.add("open commit watches", set["CommitWatch"](), after_fork=set.clear)


class Repositories:
    """The repositories that a scope's roots are in or hold, as they were at the start."""

    def __init__(self, scope: FileScope, folders: Iterable[str]) -> None:
        """`folders` are the repositories under the roots, as `unignored` gives them."""
        self.scope = scope
        self._started = int(time.time())
        self.baselines = {each.top: Baseline(each, Refs.read(each), self._started) for each in self._find(folders)}

    def new_commits(self, folders: Iterable[str], pushed: Collection[str]) -> list[NewCommit]:
        """`folders` may have become repositories since. Only work is left in each commit's paths. Raises GitError."""
        return self.as_work(self.histories(folders, pushed))

    def histories(self, folders: Iterable[str], pushed: Collection[str] = ()) -> list[tuple[Baseline, list[NewCommit]]]:
        """Each work tree's new commits, with all their paths. Raises GitError."""
        refs = {each.repository.common_dir: each.refs for each in self.baselines.values()}
        unmet = unignored([each for each in folders if each not in self.baselines], self.scope)
        found = {each.top: Baseline(each, refs.get(each.common_dir), self._started) for each in self._find(unmet)}
        baselines = [each for each in (found | self.baselines).values() if os.path.isdir(each.repository.top)]
        return [(each, each.new_commits(pushed)) for each in baselines]

    def as_work(self, histories: Iterable[tuple[Baseline, list[NewCommit]]]) -> list[NewCommit]:
        commits: dict[str, NewCommit] = {}
        for _, made in histories:
            for commit in made:
                if commit.id not in commits or not commits[commit.id].paths:  # Work trees share their commits.
                    commits[commit.id] = commit.within(self.scope)
        return list(commits.values())

    def _find(self, folders: Iterable[str]) -> list[Repository]:
        roots = [*self.scope.watch, *(each.glob.base for each in self.scope.forbid)]
        found = [*map(Repository.around, roots), *map(Repository.at, folders)]
        return [each for each in found if each]


@dataclass(slots=True, eq=False)
class _Stay:
    """Where and when some work was open, in whole seconds."""

    scope: FileScope
    start: int
    end: float = math.inf


class CommitWatch:
    def __init__(self, scope: FileScope, owner: Operation, folders: Iterable[str]) -> None:
        self.repositories = Repositories(scope, folders)
        self._owner = owner
        self._started_ns = time.time_ns()
        self._stay = _Stay(scope, int(time.time()))
        self._rivals: list[_Stay] = []
        _open_watches.add(self)
        for other in tuple(_open_watches):
            if not other._owner.is_related_to(owner):
                self._meet(other)
                other._meet(self)

    def observe(self, changed_files: Iterable[str], *, may_be_new: bool = True) -> Observation:
        """With `may_be_new`, repositories that were not there at the start are looked for."""
        scope = self.repositories.scope
        changed = set(changed_files)
        folders = {each for folder in set(map(os.path.dirname, changed)) for each in _upwards(folder, scope)}
        if may_be_new and not (folders or self._owner.is_tool):  # Nothing shows where a new repository might be.
            folders.update(survey(scope.watch).repositories)
        histories = self.repositories.histories(folders)
        forbidden: list[Effect] = []
        for baseline, commits in histories if scope.forbid else ():
            if paths := self._forbidden_paths(commits) - changed:
                forbidden += [each.effect() for each in committed_edits(baseline, commits, paths, self._started_ns)]
        found = [(each, self._made(each) if each.paths else False) for each in self.repositories.as_work(histories)]
        return Observation(
            effects=(*forbidden, *(commit.effect() for commit, made in found if made)),
            gaps=tuple(contested(commit) for commit, made in found if made is None),
            forbidden=tuple(forbidden),
            uncounted=tuple(commit.effect().uri for commit, made in found if made is False),
        )

    def close(self) -> None:
        self._stay.end = time.time()
        _open_watches.discard(self)

    def _forbidden_paths(self, commits: Iterable[NewCommit]) -> set[str]:
        scope = self.repositories.scope
        paths = (path for each in commits if self._made(each) for path in each.paths)
        return {path for path in paths if scope.forbids(path) and not scope.excuses(path)}

    def _meet(self, other: "CommitWatch") -> None:
        mine, theirs = self._stay.scope, other._stay.scope
        if not other._owner.only_reads and any(map(mine.covers, theirs.watch)):
            self._rivals.append(other._stay)

    def _made(self, commit: NewCommit) -> bool | None:
        """Whether this work made the commit, or None if that can't be told. It belongs to whoever wrote its files."""
        rivals = [each.scope for each in tuple(self._rivals) if each.start <= commit.time <= each.end]
        if not all(any(scope.covers(path) for scope in rivals) for path in commit.paths):
            return True
        writers = {made_by(self._owner, path) for path in commit.paths}
        return True if True in writers else None if None in writers else False


def contested(commit: NewCommit) -> Gap:
    return Gap(
        GapCause.OVERLAP, f"commit {commit.id[:12]} was made while other work overlapped, and can't be attributed"
    )


def unignored(folders: Iterable[str], scope: FileScope) -> list[str]:
    """The folders that are repositories, less the ones in ignored folders, such as a build's downloads."""
    return [folder for folder in folders if folder in scope.watch or (Repository.at(folder) and _counts(folder, scope))]


def _counts(folder: str, scope: FileScope) -> bool:
    root = max((root for root in scope.watch if is_within(folder, root)), key=len, default=folder)
    return not IgnoreRules.for_root(root).ignores_path(folder, below=root, is_folder=True)


def _upwards(folder: str, scope: FileScope) -> Iterable[str]:
    while any(is_within(folder, root) for root in scope.watch) and folder != os.path.dirname(folder):
        yield folder
        folder = os.path.dirname(folder)
