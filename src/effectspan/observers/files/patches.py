"""Python's own ways to change a file, patched to take its before-image first."""

import _io
import builtins
import copyreg
import io
import os
import pkgutil
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import PosixPath
from types import BuiltinFunctionType
from typing import Any

from effectspan import faked_files
from effectspan.context import operations
from effectspan.context.operations import open_operations
from effectspan.context.patching import Patches
from effectspan.faults import Guard, contain
from effectspan.interruptions import pass_on, suppress
from effectspan.observers.files import writes
from effectspan.observers.files.paths import descriptor_path, resolve
from effectspan.observers.files.recent import recent
from effectspan.observers.guards import observing
from effectspan.observers.places import visits

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_READ_MODES = frozenset({"r", "rb", "rt", "br", "tr"})
_WRITTEN, _APPENDED, _REPLACED, _REMOVED = "written", "appended", "replaced", "removed"
_PLAIN_PATHS = (str, PosixPath)
_active, _entered, _relay = operations.active.get, operations.entered, operations.relay.get

_Target = tuple[Any, int | None, str]
"""A path as it was given, the descriptor of the folder that it starts from, and what happens to it."""


def install(patches: Patches) -> None:
    if _io.open.__module__ == "io" and BuiltinFunctionType not in copyreg.dispatch_table:
        copyreg.pickle(BuiltinFunctionType, _reduce_builtin)
        patches.on_undo(partial(copyreg.dispatch_table.pop, BuiltinFunctionType, None))
    patches.wrap(builtins, "open", _opening)
    patches.wrap(io, "open", _opening)
    for names, targets in (
        (("open",), _os_open),
        (("remove", "unlink"), _removal),
        (("chmod", "truncate"), _target),
        (("link", "symlink"), _new_link),
        (("rename", "replace"), _rename),
    ):
        for name in names:
            patches.wrap(os, name, partial(_changing, targets))
    patches.wrap(shutil, "rmtree", _removing_a_tree)


def _reduce_builtin(function: BuiltinFunctionType) -> Any:
    """Until Python 3.12, pickle looks for the original `open` in `io`, where it would find our stand-in."""
    return (pkgutil.resolve_name, ("io:open",)) if function is _io.open else function.__reduce__()


def _opening(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The whole process pays for this one, so the usual cases are settled here."""
    if not open_operations:
        return wrapped(*args, **kwargs)
    mode = args[1] if len(args) > 1 else kwargs.get("mode", "r")
    if type(mode) is str and mode in _READ_MODES:
        return wrapped(*args, **kwargs)
    if _entered() or _relay() or not args or type(args[0]) not in _PLAIN_PATHS or operations.is_muted():
        return _changing(_open, wrapped, None, args, kwargs)
    file, path = wrapped(*args, **kwargs), str(args[0])
    try:
        recent.jot("" if path[0] == "/" else os.getcwd(), path)
    except OSError:
        pass_on()  # The working directory has been removed.
    return file


def _changing(
    find: Callable[..., list[_Target]], wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """`find` takes the wrapped function's arguments, and gives what the call may change."""
    if not open_operations or operations.is_muted():
        return wrapped(*args, **kwargs)
    succeeded = None
    try:
        succeeded = _before_write(find, args, kwargs)
    except Exception as fault:
        with observing("a file write", "wrote a file"):
            raise fault
    result = wrapped(*args, **kwargs)
    if succeeded:
        try:
            succeeded(result)
        except Exception as fault:
            contain("observing a file write", fault)
    return result


def _before_write(
    find: Callable[..., list[_Target]], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Callable[[Any], None] | None:
    context = _active()
    try:
        targets = find(*args, **kwargs)
        if not targets:
            return None
        if context is None or not (context.is_open or context.open_ancestry()):
            return partial(_jot, [(os.fspath(path), dir_fd, how) for path, dir_fd, how in targets])
        paths = [resolve(path, dir_fd=dir_fd, follow=how in (_WRITTEN, _APPENDED)) for path, dir_fd, how in targets]
    except (TypeError, ValueError):
        pass_on()
        return None  # The call itself is about to raise the same error.
    if targets[0][2] is _REMOVED:
        visits.catch_up()
    if find is _rename:
        paths = _with_what_moves_along(*paths)
    if paths and "/.git/" in paths[-1]:
        visits.look_at_repository(paths[-1].rpartition("/.git/")[0])
    write = writes.before_write(paths, removes=find is _removal, appends=targets[0][2] is _APPENDED)
    return write.succeeded if write else None


def _removing_a_tree(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Takes all of a tree's before-images at once. Where that can't be done, each `unlink` is seen as usual."""
    write, context = None, _active()
    if context and context.is_tool and os.name == "posix" and not (operations.is_muted() or faked_files.are_in_use()):
        with Guard("observing the removal of a tree"), suppress(OSError, TypeError, ValueError):
            paths = _files_in_tree(*args, **kwargs)
            visits.catch_up()
            for top in {path.rpartition("/.git/")[0] for path in paths if "/.git/" in path}:
                visits.look_at_repository(top)
            write = writes.before_write(paths, removes=True)
    if write is None:
        return wrapped(*args, **kwargs)
    with write.removing(), operations.muted():
        return wrapped(*args, **kwargs)


def _files_in_tree(
    path: Any, ignore_errors: bool = False, onerror: Any = None, *, onexc: Any = None, dir_fd: int | None = None
) -> list[str]:
    """What `rmtree` would remove. None are listed if it has a handler, which is the host's code and may write too."""
    top = resolve(path, dir_fd=dir_fd, follow=False)
    if onerror or onexc or os.path.islink(top):
        return []
    files: list[str] = []
    folders = [top]
    while folders:
        with os.scandir(folder := folders.pop()) as entries:
            for entry in entries:
                (folders if entry.is_dir(follow_symlinks=False) else files).append(f"{folder}/{entry.name}")
    return files


def _jot(targets: list[_Target], _: object) -> None:
    for path, dir_fd, how in targets:
        folder = "" if path[:1] in ("/", b"/") else os.getcwd() if dir_fd is None else descriptor_path(dir_fd)
        recent.jot(folder, path, removed=how is _REMOVED)


def _open(file: Any, mode: str = "r", *_: Any, **__: Any) -> list[_Target]:
    if "a" in mode and "+" not in mode and not isinstance(file, int):
        return [(file, None, _APPENDED)]
    return _target(file) if "w" in mode or "a" in mode or "x" in mode or "+" in mode else []


def _os_open(path: Any, flags: int, mode: int = 0, *, dir_fd: int | None = None) -> list[_Target]:
    return _target(path, dir_fd=dir_fd) if flags & _WRITE_FLAGS else []


def _target(path: Any, *_: Any, dir_fd: int | None = None, **__: Any) -> list[_Target]:
    return [] if isinstance(path, int) else [(path, dir_fd, _WRITTEN)]


def _removal(path: Any, *, dir_fd: int | None = None) -> list[_Target]:
    return [(path, dir_fd, _REMOVED)]


def _new_link(
    src: Any, dst: Any, *_: Any, dir_fd: int | None = None, dst_dir_fd: int | None = None, **__: Any
) -> list[_Target]:
    return [(dst, dst_dir_fd if dir_fd is None else dir_fd, _REPLACED)]


def _rename(src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> list[_Target]:
    return [(src, src_dir_fd, _REMOVED), (dst, dst_dir_fd, _REPLACED)]


def _with_what_moves_along(source: str, destination: str) -> list[str]:
    if os.path.islink(source) or not os.path.isdir(source):
        return [source, destination]
    moved = [
        f"{folder}/{name}".replace(os.sep, "/")
        for folder, folders, files in os.walk(source)
        for name in folders + files
    ]
    return moved + [destination + path.removeprefix(source) for path in moved]
