"""Linux's inotify, which tells us where to look. It never decides that something changed."""

import ctypes
import errno
import io
import os
import struct
import sys
from functools import cache
from typing import Any, Generic, TypeVar

from effectspan.interruptions import pass_on
from effectspan.runtime import runtime

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED, _CREATE, _DELETE, _GONE = 0x2, 0x4, 0x8, 0xC0, 0x100, 0x200, 0xC00
_OVERFLOW, _ONLY_FOLDERS, _DONT_FOLLOW, _SKIP_UNLINKED = 0x4000, 0x1000000, 0x2000000, 0x4000000
_MASK = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED | _CREATE | _DELETE | _GONE
_EVENT = struct.Struct("iIII")

# Instances and watches are rationed for each user, and the agent may need some too.
_MAX_INSTANCES = 16
_SHARE_OF_WATCHES = 0.5

Folder = TypeVar("Folder")

_instances = runtime.add("inotify instances", set["Inotify[Any]"]())


class ExhaustedError(Exception):
    """No more folders can be watched."""


class Inotify(Generic[Folder]):
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._events = io.FileIO(descriptor, closefd=False)  # Unlike eventlet's `os.read`, it never waits.
        self._folders: dict[int, Folder] = {}
        self._watches: dict[Folder, int] = {}

    def watch(self, path: str, folder: Folder) -> None:
        """A folder that has moved keeps its watch, which passes to the `folder` that stands for it now."""
        if sum(len(each._folders) for each in tuple(_instances)) >= _watch_limit():
            raise ExhaustedError
        flags = _MASK | _ONLY_FOLDERS | _DONT_FOLLOW | _SKIP_UNLINKED
        watch = _libc().inotify_add_watch(self._descriptor, os.fsencode(path), flags)
        if watch < 0:
            if ctypes.get_errno() in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EACCES, errno.ENAMETOOLONG):
                return  # Listing it is about to fail in the same way.
            raise ExhaustedError
        if self._watches.get(folder) != watch:
            self.unwatch(folder)
        self._folders[watch], self._watches[folder] = folder, watch

    def unwatch(self, folder: Folder) -> None:
        watch = self._watches.pop(folder, None)
        if watch is not None and self._folders.get(watch) is folder:
            del self._folders[watch]
            _libc().inotify_rm_watch(self._descriptor, watch)

    def drain(self) -> set[tuple[Folder, str]] | None:
        """Each entry that had an event, with "" for a folder's own. None if events were lost."""
        entries: set[tuple[Folder, str]] = set()
        room = 1 << 24  # A writer that never pauses must not keep us here.
        while events := self._events.read(1 << 16):
            at = 0
            while at < len(events):
                watch, mask, _, length = _EVENT.unpack_from(events, at)
                at += _EVENT.size + length
                if mask & _OVERFLOW or (room := room - _EVENT.size - length) < 0:
                    return None
                if watch in self._folders:
                    entries.add((self._folders[watch], os.fsdecode(events[at - length : at].rstrip(b"\0"))))
        return entries

    def close(self) -> None:
        _instances.discard(self)
        os.close(self._descriptor)


def open_inotify() -> "Inotify[Folder] | None":
    if sys.platform != "linux" or len(_instances) >= _MAX_INSTANCES:
        return None
    try:
        descriptor = _libc().inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    except (OSError, AttributeError):
        pass_on()
        return None
    if descriptor < 0:
        return None
    inotify: Inotify[Folder] = Inotify(descriptor)
    _instances.add(inotify)
    return inotify


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


@cache
def _watch_limit() -> int:
    try:
        with io.FileIO("/proc/sys/fs/inotify/max_user_watches") as file:
            return int(int(file.read()) * _SHARE_OF_WATCHES)
    except (OSError, ValueError):
        pass_on()
        return 4096
