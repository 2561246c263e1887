"""Whether a git command may have run one of the repository's hooks, which can run anything."""

import os
from collections.abc import Sequence

from effectspan.observers.git.repository import Repository

_COMMITTING = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
_HOOKS = {
    "commit": _COMMITTING,
    "push": ("pre-push",),
    "merge": ("pre-merge-commit", "post-merge"),
    "pull": ("pre-merge-commit", "post-merge"),
    "rebase": ("pre-rebase", "post-rewrite"),
}


def may_run_a_hook(words: Sequence[str], repositories: Sequence[Repository]) -> bool:
    """`words` are a git command, and `repositories` those that it may have run in."""
    names = [name for word in words[1:] for name in _HOOKS.get(word, ())]
    if "--no-verify" in words:
        names = [name for name in names if name.startswith("post-")]
    return any(os.access(os.path.join(each.hooks, name), os.X_OK) for name in names for each in repositories)
