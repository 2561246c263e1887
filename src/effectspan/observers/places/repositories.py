"""What one tool call did to a repository: its commits, and whether it changed anything else that git keeps."""

import os

from effectspan.context.operations import Operation
from effectspan.interruptions import pass_on
from effectspan.model.effects import Observation
from effectspan.observers.files.scope import FileScope
from effectspan.observers.git.repository import Repository
from effectspan.observers.git.watch import CommitWatch


class RepositoryView:
    """One repository, since the view was opened."""

    def __init__(self, repository: Repository, owner: Operation, scope: FileScope) -> None:
        self._repository = repository
        self._commits = CommitWatch(FileScope(scope.cwd, watch=(repository.top,), ignore=scope.ignore), owner, ())
        self._bookkeeping = self._read_bookkeeping()
        self._index = repository.read_index() if owner.is_tool else None

    def commits(self) -> Observation:
        """Raises GitError."""
        return self._commits.observe((), may_be_new=False)

    def was_rearranged(self, *, or_staged: bool) -> bool:
        """Whether a branch, a tag or HEAD has moved. That is no effect, but it may be all that the job asked for."""
        if self._read_bookkeeping() != self._bookkeeping:
            return True
        return or_staged and self._index is not None and self._index.differs_from(self._repository.read_index())

    def close(self) -> None:
        self._commits.close()

    def _read_bookkeeping(self) -> dict[str, tuple[int, int]]:
        """Git replaces these files whenever it writes them."""
        own, common = self._repository.git_dir, self._repository.common_dir
        paths = [f"{own}/HEAD", f"{common}/config", f"{common}/packed-refs", f"{common}/reftable/tables.list"]
        paths += [f"{folder}/{name}" for folder, _, names in os.walk(f"{common}/refs") for name in names]
        found = {}
        for path in paths:
            try:
                status = os.stat(path)
            except OSError:
                pass_on()
                continue
            found[path] = status.st_ino, status.st_mtime_ns
        return found
