"""Folders that a program fills: installed packages, environments and tagged caches.

They can be huge, and their tools write in them on their own account. So their files are never hashed, and a change
there is not work. It is a gap, since installing or building may have been the job.
"""

from collections.abc import Iterable

from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause

_NAMES = frozenset({"node_modules", "site-packages", "__pypackages__", "bower_components"})
# What venv, virtualenv and uv put at the top of an environment, what conda does, and the tag of Cargo's `target`.
_MARKS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})

BOOKKEEPING = frozenset(
    {".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".lock", ".rustc_info.json"}
)
"""What npm, pnpm, Yarn, uv and Cargo rewrite with nothing to do. Other hidden files, like `.condarc`, may be work."""

CHANGED = Gap(GapCause.OUTSIDE_SCOPE, "changed, but it holds installed or cached files, which aren't counted as work")


def is_top(folder: str, entries: Iterable[str]) -> bool:
    """Whether the folder, which holds entries of these names, is the top of one."""
    return folder.rpartition("/")[2] in _NAMES or not _MARKS.isdisjoint(entries)
