"""Whether a git command may have run one of the repository's hooks, which can run anything."""

import os
from collections.abc import Sequence

from effectspan.observers.git.repository import Repository

_MERGING = ("pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-merge")
_REBASING = ("pre-rebase", "post-checkout", "prepare-commit-msg", "post-commit", "post-rewrite")
_HOOKS = {
    "commit": ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-rewrite"),
    "push": ("pre-push",),
    "merge": _MERGING,
    "pull": (*_MERGING, *_REBASING),
    "rebase": _REBASING,
}


def may_run_a_hook(words: Sequence[str], repositories: Sequence[Repository]) -> bool:
    """`words` are a git command, and `repositories` those that it may have run in."""
    names = [name for word in words[1:] for name in _HOOKS.get(word, ())]
    if "--no-verify" in words:
        names = [name for name in names if name.startswith(("prepare-", "post-"))]
    return any(os.access(os.path.join(each.hooks, name), os.X_OK) for name in names for each in repositories)
