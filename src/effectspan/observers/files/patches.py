"""Python's own ways to change a file, patched to take its before-image first."""

import _io
import builtins
import copyreg
import io
import os
import pkgutil
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches, Wrapper
from effectspan.faults import Guard
from effectspan.observers.files import writes
from effectspan.observers.files.paths import resolve
from effectspan.observers.guards import observing
from effectspan.observers.places import visits

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


def install(patches: Patches) -> None:
    if _io.open.__module__ == "io" and BuiltinFunctionType not in copyreg.dispatch_table:
        copyreg.pickle(BuiltinFunctionType, _reduce_builtin)
        patches.on_undo(partial(copyreg.dispatch_table.pop, BuiltinFunctionType, None))
    patches.wrap(builtins, "open", _changing(_open))
    patches.wrap(io, "open", _changing(_open))
    for names, paths in (
        (("open",), _os_open),
        (("remove", "unlink"), _entry),
        (("chmod", "truncate"), _target),
        (("link", "symlink"), _new_link),
        (("rename", "replace"), _rename),
    ):
        for name in names:
            patches.wrap(os, name, _changing(paths))


def _reduce_builtin(function: BuiltinFunctionType) -> Any:
    """Until Python 3.12, pickle looks for the original `open` in `io`, where it would find our stand-in."""
    return (pkgutil.resolve_name, ("io:open",)) if function is _io.open else function.__reduce__()


def _changing(paths: Callable[..., list[str]]) -> Wrapper:
    """`paths` takes the wrapped function's arguments, and gives the files that the call may change."""

    def wrapper(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not operations.open_operations or operations.is_muted():
            return wrapped(*args, **kwargs)
        succeeded = _before_write(partial(paths, *args, **kwargs))
        result = wrapped(*args, **kwargs)
        if succeeded:
            with Guard("observing a file write"):
                succeeded(result)
        return result

    return wrapper


def _before_write(paths: Callable[[], list[str]]) -> Callable[[Any], None] | None:
    with observing("a file write", "wrote a file"):
        try:
            targets = paths()
        except (TypeError, ValueError):
            return None  # The call itself is about to raise the same error.
        if targets and "/.git/" in targets[-1]:
            visits.look_at_repository(targets[-1].rpartition("/.git/")[0])
        return writes.before_write(targets) if targets else None
    return None


def _open(file: Any, mode: str = "r", *_: Any, **__: Any) -> list[str]:
    return _target(file) if "w" in mode or "a" in mode or "x" in mode or "+" in mode else []


def _os_open(path: Any, flags: int, mode: int = 0, *, dir_fd: int | None = None) -> list[str]:
    return _target(path, dir_fd=dir_fd) if flags & _WRITE_FLAGS else []


def _target(path: Any, *_: Any, dir_fd: int | None = None, **__: Any) -> list[str]:
    return [] if isinstance(path, int) else [resolve(path, dir_fd=dir_fd)]


def _entry(path: Any, *, dir_fd: int | None = None) -> list[str]:
    return [resolve(path, dir_fd=dir_fd, follow=False)]


def _new_link(
    src: Any, dst: Any, *_: Any, dir_fd: int | None = None, dst_dir_fd: int | None = None, **__: Any
) -> list[str]:
    return _entry(dst, dir_fd=dst_dir_fd if dir_fd is None else dir_fd)


def _rename(src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> list[str]:
    source, destination = _entry(src, dir_fd=src_dir_fd)[0], _entry(dst, dir_fd=dst_dir_fd)[0]
    if os.path.islink(source) or not os.path.isdir(source):
        return [source, destination]
    moved = [
        f"{folder}/{name}".replace(os.sep, "/")
        for folder, folders, files in os.walk(source)
        for name in folders + files
    ]
    return moved + [destination + path.removeprefix(source) for path in moved]
