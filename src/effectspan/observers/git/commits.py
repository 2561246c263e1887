"""The commits that were made in a repository since some moment."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from effectspan.model.effects import Effect
from effectspan.model.values import EffectKind
from effectspan.observers.files import noise
from effectspan.observers.files.paths import file_uri, names_below
from effectspan.observers.files.scope import FileScope
from effectspan.observers.git.history import Commit, CommitGraph
from effectspan.observers.git.origins import Origins
from effectspan.observers.git.refs import REMOTE_BRANCHES, Refs
from effectspan.observers.git.repository import Repository


@dataclass(frozen=True, slots=True)
class NewCommit:
    repository: Repository
    id: str
    time: int
    parents: tuple[str, ...]
    paths: tuple[str, ...]
    """What it changes, as absolute paths."""

    def within(self, scope: FileScope) -> "NewCommit":
        """The commit with only those of its paths that are work."""
        return replace(self, paths=tuple(path for path in self.paths if _is_work(path, scope)))

    def effect(self) -> Effect:
        return Effect(EffectKind.GIT, f"git+{file_uri(self.repository.top)}@{self.id}", "committed")


@dataclass(frozen=True, slots=True)
class Baseline:
    """A repository as it was when a run started."""

    repository: Repository
    refs: Refs | None
    """Where its refs pointed, or None if it was found only afterwards."""
    started: int
    """When the run started, in whole seconds, as git keeps time."""

    def new_commits(self, pushed: Iterable[str] = ()) -> list[NewCommit]:
        """The commits made here that some branch or head still reaches, or one of a remote's tips. Raises GitError."""
        repository, now = self.repository, Refs.read(self.repository)
        old_tips = self.refs.tips if self.refs else {}
        tips = {*now.tips.values(), *pushed}.difference(old_tips.values())
        if not tips:
            return []
        history = CommitGraph(repository.top)
        origins = Origins.read(repository, self.refs, now, self.started)
        known = {*old_tips.values(), *origins.earlier} - origins.made
        commits = [each for each in history.between(known, tips) if each.id not in origins.made_elsewhere]
        # Not everything that commits keeps a log. A commit of this run's time that nobody fetched was made here too.
        unlogged = {each.id for each in commits if each.id not in origins.made and each.time >= self.started}
        own = origins.made | (unlogged & history.ids_between(known | origins.fetched, unlogged))
        commits = [each for each in commits if each.id in own]
        if not commits:
            return []
        moved = [name for name in old_tips.keys() & now.tips.keys() if old_tips[name] != now.tips[name]]
        moved = [name for name in moved if not name.startswith(REMOTE_BRANCHES)]
        old, new = [old_tips[name] for name in moved], [now.tips[name] for name in moved]
        replaced = history.between([*new, *(each.id for each in commits)], [*old, *(origins.amended - own)])
        return described(repository, commits, replaced)


def described(repository: Repository, commits: list[Commit], replaced: Iterable[Commit] = ()) -> list[NewCommit]:
    """The commits with the paths that each changes.

    One that rewrites a commit in `replaced` is compared with it, so a new message or a squash changes nothing.
    """
    twins = {key: each.id for each in replaced for key in (each.tree, each.parents)}
    bases = {each.id: twins.get(each.tree) or twins.get(each.parents) or "".join(each.parents[:1]) for each in commits}
    paths = CommitGraph(repository.top).changed_paths(bases)
    top = repository.prefix
    return [
        NewCommit(repository, each.id, each.time, each.parents, tuple(top + path for path in paths[each.id]))
        for each in commits
    ]


def _is_work(path: str, scope: FileScope) -> bool:
    if scope.excuses(path):
        return False
    if path in scope.watch or any(glob.matches(path) for glob in scope.expect):
        return True
    below = (names_below(root, path) for root in scope.watch)
    is_watched = any(names and not noise.is_noisy_path(names) for names in below)
    return is_watched and not any(glob.matches(path) for glob in scope.ignore)
