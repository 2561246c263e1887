"""Edits to forbidden files that are in a run's commits and not in the work tree, as on a branch that was left."""

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence

from effectspan.observers.files.state import Change, FileChange, from_stat, with_contents
from effectspan.observers.git.commits import Baseline, NewCommit
from effectspan.observers.git.history import CommitGraph
from effectspan.observers.git.refs import Refs
from effectspan.observers.git.repository import Repository


def committed_edits(
    baseline: Baseline, commits: Sequence[NewCommit], paths: Collection[str], started_ns: int
) -> Iterator[FileChange]:
    """Those of `paths` that `commits` leave with contents that the run did not start from. Raises GitError.

    In the work tree, `paths` must be as they were before the run.
    """
    repository = baseline.repository

    def blobs(commit: str) -> dict[str, str]:
        found = CommitGraph(repository.top).blobs(commit)
        return {path: found.get(path.removeprefix(repository.prefix), "") for path in paths}

    made, parents = {each.id for each in commits}, {parent for each in commits for parent in each.parents}
    # A merge or a rebase carries over edits that were on its branches already.
    now = Refs.read(repository).tips
    rewritten = {tip for name, tip in (baseline.refs or Refs()).tips.items() if now.get(name) != tip}
    starts = [*map(blobs, (parents - made) | rewritten)] or [dict.fromkeys(paths, "")]
    tips, head = [*map(blobs, sorted(made - parents))], blobs("HEAD")
    for path in sorted(paths):
        before = {start[path] for start in starts}
        for blob in (tip[path] for tip in tips if tip[path] not in before):
            # What was staged, or went through a filter, differs from its file though nobody touched that.
            if not ((blob == head[path] and _is_older(path, started_ns)) or _holds(repository, path, blob)):
                change = Change.DELETED if not blob else Change.MODIFIED if any(before) else Change.CREATED
                yield FileChange(path, change, None)
                break


def _is_older(path: str, time_ns: int) -> bool:
    return os.path.lexists(path) and os.lstat(path).st_ctime_ns < time_ns


def _holds(repository: Repository, path: str, blob: str) -> bool:
    """Whether the edit was there before the run. A file that can't be compared gets the benefit of the doubt."""
    state = from_stat(os.lstat(path)) if os.path.lexists(path) else None
    if state is None or not blob:
        return state is None and not blob
    if state.size == 0:
        return blob == hashlib.new(repository.index.algorithm, b"blob 0\0", usedforsecurity=False).hexdigest()
    state = with_contents({path: state}, {path: repository.index.algorithm})[path]
    return bool(state and (not state.blob_ids or blob in state.blob_ids))
