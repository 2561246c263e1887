"""Where a repository's branches point. They are read from its files, so that no process starts unless one moved."""

import os
import re
from dataclasses import dataclass, field
from functools import lru_cache

from effectspan.interruptions import suppress
from effectspan.observers.git.command import ask
from effectspan.observers.git.reflogs import MAX_LIST_BYTES, OBJECT_ID, log_size
from effectspan.observers.git.repository import Repository, read_text

BRANCHES, REMOTE_BRANCHES = "refs/heads/", "refs/remotes/"

_LISTED = re.compile(rf"^({OBJECT_ID}) (refs/(?:heads|remotes)/.+)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Refs:
    tips: dict[str, str] = field(default_factory=dict)
    """By name: branches, remote-tracking branches, and detached heads, which go by their work tree's git folder."""
    log_sizes: dict[str, int] = field(default_factory=dict)
    """By each work tree's git folder: how long the log of its HEAD is."""

    @classmethod
    def read(cls, repository: Repository) -> "Refs":
        common = repository.common_dir
        git_dirs = [common, *(entry.path for entry in _entries(f"{common}/worktrees"))]
        if repository.has_reftable:
            tips = _parse(ask(repository.top, "for-each-ref", "--format=%(objectname) %(refname)"))
            tips[repository.git_dir] = ask(repository.top, "rev-list", "-1", "--ignore-missing", "HEAD").strip()
        else:
            tips = packed(repository) | {name: read_text(f"{name}/HEAD").strip() for name in git_dirs}
            for prefix in (BRANCHES, REMOTE_BRANCHES):
                _read_loose(common, prefix, tips)
        sizes = {git_dir: log_size(repository, git_dir) for git_dir in git_dirs}
        return cls({name: tip for name, tip in tips.items() if tip and not tip.startswith("ref:")}, sizes)

    def local_tips(self) -> set[str]:
        return {tip for name, tip in self.tips.items() if not name.startswith(REMOTE_BRANCHES)}


def loose_head(repository: Repository) -> str | None:
    """The commit that is checked out, if git's files say so plainly."""
    tip = read_text(f"{repository.git_dir}/HEAD").strip()
    if (name := tip.removeprefix("ref: ")).startswith(BRANCHES):
        tip = read_text(f"{repository.common_dir}/{name}").strip() or packed(repository).get(name, "")
    return tip if re.fullmatch(OBJECT_ID, tip) else None


def packed(repository: Repository) -> dict[str, str]:
    path = f"{repository.common_dir}/packed-refs"
    return _packed(path, _stamp(path))


@lru_cache(maxsize=16)
def _packed(path: str, _stamp: object) -> dict[str, str]:
    return _parse(read_text(path, MAX_LIST_BYTES))


def _parse(listing: str) -> dict[str, str]:
    return {name: tip for tip, name in _LISTED.findall(listing)}


def _read_loose(common: str, prefix: str, tips: dict[str, str]) -> None:
    folders = [prefix]
    while folders:
        folder = folders.pop()
        for entry in _entries(f"{common}/{folder}"):
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}{entry.name}/")
            elif re.fullmatch(OBJECT_ID, tip := read_text(entry.path).strip()) and not entry.name.endswith(".lock"):
                tips[folder + entry.name] = tip


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return []


def _stamp(path: str) -> tuple[int, ...]:
    """A file's size, time and inode, which together tell whether it has changed."""
    with suppress(OSError):
        status = os.stat(path)
        return status.st_size, status.st_mtime_ns, status.st_ino
    return (0,)
