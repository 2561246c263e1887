"""What git's own logs say about where commits came from."""

import re
from dataclasses import dataclass, field

from effectspan.observers.git.reflogs import OBJECT_ID, LogEntry, read_log
from effectspan.observers.git.refs import REMOTE_BRANCHES, Refs, packed
from effectspan.observers.git.repository import Repository, read_text

_MAKING = re.compile(r"(commit|cherry-pick|revert|am|merge|rebase|pull)\b")
_ONLY_MOVING = re.compile(r"[^:]*\((start|finish|abort|reset)\):|(?!commit).*: [Ff]ast-forward( \(.*\))?$")
_RECENT_ENTRIES = 200


@dataclass(slots=True)
class Origins:
    earlier: set[str] = field(default_factory=set)
    """The commits that were checked out at some time before the run."""
    made: set[str] = field(default_factory=set)
    made_elsewhere: set[str] = field(default_factory=set)
    """The commits made in another work tree of the same repository that was there before the run."""
    amended: set[str] = field(default_factory=set)
    fetched: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, repository: Repository, before: Refs | None, now: Refs, started: int) -> "Origins":
        """Reads the logs. `before` is None for a repository that was not there, or not found, when the run started."""
        origins = cls()
        for git_dir in now.log_sizes:
            size = before.log_sizes.get(git_dir) if before else None
            is_ours = git_dir == repository.git_dir or size is None
            entries = read_log(repository, git_dir, "HEAD")
            if size is not None and (size == now.log_sizes[git_dir] or any(each.offset == size for each in entries)):
                first_new = sum(each.offset < size for each in entries)
            else:  # The log is new to us, or was rewritten.
                first_new = sum(each.time < started for each in entries)
            origins.earlier.update(each.new for each in entries[:first_new][-_RECENT_ENTRIES:])
            for entry in entries[first_new:]:
                origins._note(entry, is_ours=is_ours)
            origins.fetched.update(re.findall(rf"(?m)^{OBJECT_ID}", read_text(f"{git_dir}/FETCH_HEAD")))
        for name, tip in now.tips.items():
            if name.startswith(REMOTE_BRANCHES) and tip != (before.tips.get(name) if before else None):
                log = read_log(repository, repository.common_dir, name)
                origins.fetched.update(each.new for each in log if each.message != "update by push")
        if before is None:  # A clone packs what it brought, and logs none of it.
            origins.fetched.update(tip for name, tip in packed(repository).items() if name.startswith(REMOTE_BRANCHES))
        return origins

    def _note(self, entry: LogEntry, *, is_ours: bool) -> None:
        if entry.message.startswith("clone:"):
            self.fetched.add(entry.new)
        elif _MAKING.match(entry.message) and not _ONLY_MOVING.match(entry.message):
            (self.made if is_ours else self.made_elsewhere).add(entry.new)
            if entry.message.startswith("commit (amend)"):
                self.amended.add(entry.old)
