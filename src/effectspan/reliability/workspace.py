"""A copy of a workspace through which the original can't be changed by accident."""

import os
import re
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress

from effectspan.observers.files.paths import is_within, names_below, resolve
from effectspan.observers.git.command import git
from effectspan.observers.git.repository import Repository


def copy_workspace(original: str, copy: str, leave_out: Collection[str]) -> None:
    """Copies a folder, so that no link or git work tree in the copy leads back to the original."""

    def skipped(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if (path := os.path.join(folder, name)) in leave_out or _is_special(path)]

    shutil.copytree(original, copy, symlinks=True, ignore=skipped)
    for folder, folders, files in os.walk(copy):
        for name in folders + files:
            path = os.path.join(folder, name)
            if os.path.islink(path):
                _repoint(path, original, copy)
            elif name == ".git" and name in files:
                _detach_repository(folder, original + folder.removeprefix(copy), copy)


def folder_to_copy(cwd: str) -> str:
    """The folder to copy for `cwd`. Inside a repository that is all of it, or git's files would be missing."""
    repository = Repository.around(cwd)
    return repository.top if repository and cwd.removeprefix(repository.prefix) in repository.index.folders else cwd


def moved(text: str, original: str, copy: str) -> str:
    """The text with every absolute path into the original replaced by one into the copy."""
    spellings = {original}
    if (logical := os.environ.get("PWD")) and (inner := names_below(original, resolve(logical))) is not None:
        spellings.add(logical.removesuffix("".join(f"/{name}" for name in inner)))  # as the shell has it, with links
    pattern = "|".join(re.escape(each) for each in spellings if resolve(each) == original)
    return re.sub(rf"(?<![\w.])(?:{pattern})(?![\w.-])", lambda _: copy, text)


def remove(folder: str) -> None:
    for parent, folders, _ in os.walk(folder):  # Go's module cache, for one, is read-only.
        for path in (os.path.join(parent, name) for name in folders):
            with suppress(OSError):
                if not os.path.islink(path):
                    os.chmod(path, stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def _is_special(path: str) -> bool:
    mode = os.lstat(path).st_mode
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode))


def _repoint(link: str, original: str, copy: str) -> None:
    """A link to something inside now leads to its copy, and a link to something outside still leads there."""
    beside_original = os.path.dirname(original + link.removeprefix(copy))
    target = moved(resolve(os.path.join(beside_original, os.readlink(link)), follow=False), original, copy)
    if target != resolve(os.path.join(os.path.dirname(link), os.readlink(link)), follow=False):
        os.unlink(link)
        os.symlink(target, link)


def _detach_repository(folder: str, source: str, copy: str) -> None:
    """A linked work tree's `.git` file leads back to the original's branch and index, so give it its own."""
    with open(f"{folder}/.git", errors="surrogateescape") as file:
        pointer = file.read(8192).strip().removeprefix("gitdir: ")
    if is_within(resolve(os.path.join(folder, pointer)), copy):
        return
    listed = git(source, "rev-parse", "--absolute-git-dir", "--git-common-dir")
    if listed.returncode:
        return
    own, common = (os.path.join(source, line) for line in os.fsdecode(listed.stdout).splitlines())
    os.unlink(f"{folder}/.git")
    shutil.copytree(common, f"{folder}/.git", ignore=shutil.ignore_patterns("worktrees", "*.ipc"))
    for name in ("HEAD", "index"):
        with suppress(FileNotFoundError):
            shutil.copy(f"{own}/{name}", f"{folder}/.git/{name}")
    for setting in ("core.worktree", "core.bare"):
        git(copy, "config", "--file", f"{folder}/.git/config", "--unset", setting)
