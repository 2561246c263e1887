"""Edits in `.claude/worktrees/`, where Claude Code works in a copy of the project.

The rest of that folder is bookkeeping, and so is checking a copy out. A file counts if it was written during the run
and differs from the copy's last commit. Commits made there are seen with the repository's others.
"""

import os
from collections.abc import Iterator
from stat import S_ISREG

from effectspan.context.operations import Operation
from effectspan.interruptions import pass_on, suppress
from effectspan.model.effects import Effect, Observation
from effectspan.model.values import EffectKind
from effectspan.observers.base import SystemObserver
from effectspan.observers.files import noise
from effectspan.observers.files.paths import file_uri
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import CLOCK_TICK_NS
from effectspan.observers.git.command import ask
from effectspan.observers.git.ignore import IgnoreRules
from effectspan.observers.git.repository import Repository

_FOLDER = "/.claude/worktrees/"


class OwnWorktrees(set[str]):
    """On a run whose tool calls say where they work: the copies that it entered. Others are other sessions'."""

    def enter(self, path: str) -> None:
        project, folder, rest = path.rpartition(_FOLDER)
        if folder:
            self.add(project + folder + rest.partition("/")[0])


class AgentWorktrees(SystemObserver):
    """The edits in the copies of each watched folder."""

    title = "the observer of a coding agent's work trees"
    watches_forbidden = True

    def __init__(self, run: Operation, files: FileScope) -> None:
        self._run, self._files = run, files

    def observe(self, seen: Observation) -> Observation:
        known = {effect.uri for effect in seen.effects}
        for root in self._files.watch:
            for copy in self._copies(root):
                for name, change in _edits(copy, self._run.started - CLOCK_TICK_NS):
                    original = os.path.join(root, name)
                    effects = (Effect(EffectKind.FILE, file_uri(copy.prefix + name), change),)
                    if self._files.forbids(original):
                        seen += Observation(effects=effects, forbidden=effects)
                    elif effects[0].uri not in known and not any(each.matches(original) for each in self._files.ignore):
                        seen += Observation(effects=effects)
        return seen

    def _copies(self, root: str) -> list[Repository]:
        try:
            tops = [root + _FOLDER + name for name in sorted(os.listdir(root + _FOLDER))]
        except OSError:
            pass_on()
            return []
        own = self._run.find(OwnWorktrees)
        return [copy for top in tops if (own is None or top in own) and (copy := Repository.at(top))]


def _edits(copy: Repository, since_ns: int) -> Iterator[tuple[str, str]]:
    """The name of each file that counts, and how it changed."""
    entries = (entry.split("\t", 1) for entry in ask(copy.top, "ls-tree", "-r", "-z", "HEAD").split("\0") if entry)
    committed = {name: about.split()[2] for about, name in entries if about.startswith("100")}
    rules, unhashed = IgnoreRules(), []
    for path, status in _written(copy.top, since_ns, rules):
        name = path.removeprefix(copy.prefix)
        if name not in committed:
            yield from () if rules.ignores_path(path) else [(name, "created")]
        elif copy.index.blob_id(name, status) != committed[name] and "\n" not in name:
            unhashed.append(name)
    ids = ask(copy.top, "hash-object", "--no-filters", "--stdin-paths", lines=unhashed).split() if unhashed else []
    yield from ((name, "modified") for name, now in zip(unhashed, ids, strict=True) if now != committed[name])
    yield from ((name, "deleted") for name in committed if name in copy.index and _went(copy.prefix + name, since_ns))


def _written(top: str, since_ns: int, rules: IgnoreRules) -> Iterator[tuple[str, os.stat_result]]:
    """The regular files that were written in that time, other than noise and what is in ignored folders."""
    for folder, folders, names in os.walk(top):
        parent = os.path.basename(folder)
        folders[:] = [
            name
            for name in sorted(folders)
            if not noise.is_noise(parent, name, is_folder=True)
            and not rules.ignores_path(f"{folder}/{name}", is_folder=True)
        ]
        for name in sorted(names):
            with suppress(OSError):
                status = os.lstat(f"{folder}/{name}")
                if S_ISREG(status.st_mode) and status.st_ctime_ns >= since_ns and not noise.is_noise(parent, name):
                    yield f"{folder}/{name}", status


def _went(path: str, since_ns: int) -> bool:
    """Whether a file is missing from a folder that changed in that time. A sparse checkout has no such folder."""
    try:
        return not os.path.lexists(path) and os.stat(os.path.dirname(path)).st_mtime_ns >= since_ns
    except OSError:
        pass_on()
        return False
