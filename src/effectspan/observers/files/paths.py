"""Paths as the file observer keeps them: absolute, with links resolved, and with forward slashes."""

import os
import re
import stat
import sys
from urllib.parse import quote, unquote

from effectspan.interruptions import pass_on

if sys.platform == "linux":
    import posix

_PLAIN_PATH = re.compile(r"/[A-Za-z0-9_./-]*")


def resolve(path: str | bytes | os.PathLike[str], *, dir_fd: int | None = None, follow: bool = True) -> str:
    """With `follow=False`, a last name that is a link stands for the link itself."""
    text = path if type(path) is str else os.fsdecode(path)
    if sys.platform == "linux" and (quick := _resolved_by_the_kernel(text, dir_fd, follow)):
        return quick
    if dir_fd is not None:
        text = os.path.join(descriptor_path(dir_fd), text)
    folder, name = os.path.split(text)
    if follow or name in ("", ".", ".."):
        return os.path.realpath(text).replace(os.sep, "/")
    return os.path.join(os.path.realpath(folder or "."), name).replace(os.sep, "/")


def _resolved_by_the_kernel(text: str, dir_fd: int | None, follow: bool) -> str | None:
    """The usual case, in a few system calls where `realpath` makes one for each name."""
    folder, slash, name = text.rpartition("/")
    if name in ("", ".", ".."):
        return None
    try:
        if slash:
            descriptor = posix.open(folder or "/", os.O_PATH | os.O_DIRECTORY, dir_fd=dir_fd)
            try:
                real = descriptor_path(descriptor)
            finally:
                posix.close(descriptor)
        else:
            real = os.getcwd() if dir_fd is None else descriptor_path(dir_fd)
        path = f"{real.rstrip('/')}/{name}"
        exists = follow and os.access(path, os.F_OK, effective_ids=True, follow_symlinks=False)
        return None if exists and stat.S_ISLNK(os.lstat(path).st_mode) else path
    except (OSError, ValueError):
        pass_on()
        return None


def descriptor_path(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


def as_prefix(folder: str) -> str:
    return folder if folder.endswith("/") else folder + "/"


def is_within(path: str, root: str) -> bool:
    return path == root or path.startswith(as_prefix(root))


def names_below(root: str, path: str) -> list[str] | None:
    if path == root:
        return []
    return path[len(as_prefix(root)) :].split("/") if is_within(path, root) else None


def file_uri(path: str) -> str:
    if _PLAIN_PATH.fullmatch(path):
        return "file://" + path
    return "file://" + quote(os.fsencode(path if path.startswith("/") else "/" + path), safe="/:@+,=")


def path_of(uri: str) -> str:
    """Another scheme's URI is only unquoted."""
    return unquote(uri.removeprefix("file://"), errors="surrogateescape")
