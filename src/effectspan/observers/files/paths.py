"""Paths as the file observer keeps them: absolute, with links resolved, and with forward slashes."""

import os
import sys
from urllib.parse import quote, unquote


def resolve(path: str | bytes | os.PathLike[str], *, dir_fd: int | None = None, follow: bool = True) -> str:
    """With `follow=False`, a last name that is a link stands for the link itself."""
    text = os.fsdecode(path)
    if dir_fd is not None:
        text = os.path.join(descriptor_path(dir_fd), text)
    folder, name = os.path.split(text)
    if follow or name in ("", ".", ".."):
        return os.path.realpath(text).replace(os.sep, "/")
    return os.path.join(os.path.realpath(folder or "."), name).replace(os.sep, "/")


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
    return "file://" + quote(os.fsencode(path if path.startswith("/") else "/" + path), safe="/:@+,=")


def path_of(uri: str) -> str:
    """Another scheme's URI is only unquoted."""
    return unquote(uri.removeprefix("file://"), errors="surrogateescape")
