"""The `Git` check."""

import os
from dataclasses import dataclass, field
from enum import StrEnum

from effectspan.checks.base import Check, CheckContext
from effectspan.model.effects import CheckResult, Effect
from effectspan.model.errors import InputError
from effectspan.model.text import counted
from effectspan.model.values import EffectKind
from effectspan.observers.files.paths import resolve
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.survey import survey
from effectspan.observers.git.command import GitError
from effectspan.observers.git.commits import NewCommit, described
from effectspan.observers.git.history import CommitGraph
from effectspan.observers.git.refs import BRANCHES, REMOTE_BRANCHES, Refs
from effectspan.observers.git.remote import Remote, remotes
from effectspan.observers.git.repository import Repository
from effectspan.observers.git.watch import Repositories, contested, unignored
from effectspan.parsing import arguments
from effectspan.parsing.arguments import Count, CountLike


class _Goal(StrEnum):
    """What the run must do with its commits."""

    COMMIT = "commit"
    PUSH = "push"


@dataclass(slots=True)
class _Before:
    """The repositories, and for a push the remote, as they were before the run."""

    folder: str
    repositories: Repositories
    remote: Remote | None = None
    branches: dict[str, str] = field(default_factory=dict)
    """The remote's."""
    has_no_remote: bool = False


class Git(Check):
    """Holds when this run made a commit that changes a path that is not noise, or pushed such commits.

    Args:
        goal: `"commit"`, or `"push"`, which asks the remote itself.
        repository: A folder in the work tree. By default, the working directory.
        branch: The branch that must get the commits, which for a push is the remote's. By default, any.
        remote: The name or address to push to. By default, where `git push` would have gone before the run.
        count: How many commits: a number, a `range`, or `(least, most)`. By default, any but 0.
        within: Seconds to keep looking after the run has ended.
        timeout: Seconds for one answer.
    """

    def __init__(
        self,
        goal: str = "commit",
        *,
        repository: str | os.PathLike[str] = ".",
        branch: str | None = None,
        remote: str | None = None,
        count: CountLike = (1, None),
        within: float = 0,
        timeout: float = 30,
    ) -> None:
        self._goal = arguments.choice("git", goal, _Goal)
        self._folder = arguments.text("repository", repository)
        self._branch = None if branch is None else arguments.text("branch", branch).removeprefix(BRANCHES)
        self._remote = None if remote is None else arguments.text("remote", remote)
        self._count = Count.parse("count", count)
        self.within = arguments.seconds("within", within)
        self.timeout = self._seconds = arguments.time_limit(timeout)
        if self._count.least == 0:
            raise InputError("count must ask for at least one commit")
        if self._remote is not None and self._goal is _Goal.COMMIT:
            raise InputError("remote is only for a push")
        self.name = f"a {self._goal}"
        if self._branch:
            self.name += f" to {self._branch}"
        if self._folder != ".":
            self.name += f" in {self._folder}"

    def before(self, cwd: str) -> _Before | CheckResult:
        folder = resolve(os.path.join(cwd, os.path.expanduser(self._folder)))
        repository = Repository.around(folder) if os.path.isdir(folder) else None
        top = repository.top if repository else folder
        try:
            scope = FileScope(cwd, watch=(top,))
            before = _Before(folder, Repositories(scope, unignored(survey([top]).repositories, scope)))
            if self._goal is _Goal.PUSH and repository and self._remote is None and not remotes(top):
                before.has_no_remote = True
            elif self._goal is _Goal.PUSH:
                before.remote = Remote.find(top if repository else cwd, self._remote, self._seconds)
                before.branches = before.remote.branches()
        except GitError as error:
            return self.unknown(f"before the run, {self._asked} could not be asked: {error.strerror}")
        return before

    def after(self, before: _Before | CheckResult, aftermath: CheckContext) -> CheckResult:
        if isinstance(before, CheckResult):
            return before
        try:
            moved, folders = self._moved(before), survey(before.repositories.scope.watch).repositories
            found = before.repositories.new_commits(folders, moved.values())
            commits = [each for each in found if each.paths]
            for commit in commits:
                if contested(commit) in aftermath.observation.gaps:
                    return self.unknown(contested(commit).text)
            if before.has_no_remote:
                return self._not_pushed(before)
            if before.remote:
                return self._pushed(before, before.remote, moved, commits)
            if found and not commits:
                return self.failed("no new commit changes a path that counts")
            return self._committed(commits)
        except GitError as error:
            return self.unknown(f"{self._asked} could not be asked: {error.strerror}")

    @property
    def _asked(self) -> str:
        return "the remote" if self._goal is _Goal.PUSH else "the repository"

    def _committed(self, commits: list[NewCommit]) -> CheckResult:
        effects = [each.effect() for each in commits]
        if self._branch:
            commits = [
                each
                for repository in {each.repository for each in commits}
                for each in _reached(CommitGraph(repository.top), commits, [BRANCHES + self._branch])
                if each.repository is repository
            ]
        return self._counted(len(commits), "made on that branch" if self._branch else "made", effects)

    def _not_pushed(self, before: _Before) -> CheckResult:
        if remotes(before.folder):
            return self.unknown("the repository had no remote before the run")
        return self.failed("the repository has no remote")

    def _moved(self, before: _Before) -> dict[str, str]:
        branches = before.remote.branches() if before.remote else {}
        moved = {name: tip for name, tip in branches.items() if tip != before.branches.get(name)}
        return {name: tip for name, tip in moved.items() if self._branch in (None, name)}

    def _pushed(self, before: _Before, remote: Remote, moved: dict[str, str], commits: list[NewCommit]) -> CheckResult:
        repository = Repository.around(before.folder)
        if not moved:
            return self.failed(f"{self._branch or 'every branch'} is as it was on the remote")
        if repository is None:
            return self.unknown("the remote has moved, but there is no repository to compare it with")
        history = CommitGraph(repository.top)
        made = [each for each in commits if each.repository.common_dir == repository.common_dir]
        wanted = made or _waiting(before, repository, moved)
        landed = _landed(history, wanted, moved)
        # Somebody may have pushed on top, and then only the remote knows what its branch holds.
        if len(_union(landed)) < len(wanted) and (strange := history.lacks(moved.values())):
            with remote.fetched(repository, [name for name in moved if moved[name] in strange]) as fuller:
                landed = _landed(fuller, wanted, moved)
        effects = [Effect(EffectKind.GIT, f"{remote.uri}#{name}", "pushed") for name in landed if landed[name]]
        pushed = _union(landed)
        if left := set(_reached(history, made, ["HEAD"])) - pushed:
            return self.failed(f"the remote lacks {len(left)} of {counted(len(made), 'new commit')}", effects=effects)
        return self._counted(len(pushed), "pushed", effects)

    def _counted(self, number: int, how: str, effects: list[Effect]) -> CheckResult:
        found = f"{counted(number, 'commit')} {how}"
        if number in self._count:
            return self.passed(found, effects=effects)
        return self.failed(f"{found}, expected {self._count}", effects=effects)


def _reached(history: CommitGraph, commits: list[NewCommit], tips: list[str]) -> list[NewCommit]:
    """Those of the commits that can be reached from these tips."""
    beyond = history.ids_between(tips, [each.id for each in commits])
    return [each for each in commits if each.id not in beyond]


def _landed(history: CommitGraph, commits: list[NewCommit], branches: dict[str, str]) -> dict[str, list[NewCommit]]:
    return {name: _reached(history, commits, [tip]) for name, tip in branches.items()}


def _union(landed: dict[str, list[NewCommit]]) -> set[NewCommit]:
    return {commit for commits in landed.values() for commit in commits}


def _waiting(before: _Before, repository: Repository, moved: dict[str, str]) -> list[NewCommit]:
    """The commits that were here before the run and that the remote lacked, which a run may push without making any."""
    baseline = before.repositories.baselines.get(repository.top)
    refs, history = (baseline and baseline.refs) or Refs(), CommitGraph(repository.top)
    # The remote may have been ahead, with tips that mean nothing here. What was last fetched stands in for those.
    strange = history.lacks(before.branches.values())
    ahead = tuple(f"/{name}" for name, tip in before.branches.items() if tip in strange)
    fetched = [tip for name, tip in refs.tips.items() if name.startswith(REMOTE_BRANCHES) and name.endswith(ahead)]
    commits = history.between([*before.branches.values(), *fetched], refs.local_tips())
    for name, tip in moved.items():
        if name in before.branches and tip in refs.tips.values():
            commits += history.between([before.branches[name]], [tip])
    found = (each.within(before.repositories.scope) for each in described(repository, list(set(commits))))
    return [each for each in found if each.paths]
