"""Reads git's index file, which holds a content id for every clean file at no cost in hashing."""

import hashlib
import os
import struct
from collections.abc import Callable

from effectspan.context.forks import cached_property
from effectspan.interruptions import pass_on

_HEADER = struct.Struct(">4sII")
_EXTENSION = struct.Struct(">4sI")
_STAMP = struct.Struct(">IIII4xI12xI")  # ctime and mtime in seconds and nanoseconds, inode, size
_WORD = 0xFFFFFFFF
_STAGE, _EXTENDED = 0x3000, 0x4000
_UNVOUCHED = -1


class Index:
    """The tracked paths of one work tree. An index that can't be read is an empty one."""

    def __init__(self, read: Callable[[str], tuple[bytes, int]], algorithm: str) -> None:
        """`read` gives the bytes and the mtime of one of git's files. They are parsed at the first question."""
        self.algorithm = algorithm
        self._read = read
        self._data, self._written_ns = read("index")
        self._id_size = hashlib.new(algorithm, usedforsecurity=False).digest_size

    @cached_property
    def folders(self) -> set[str]:
        return _ancestors(self._offsets)

    def differs_from(self, other: "Index") -> bool:
        """Whether something else is staged. A refresh of the files' times is no difference."""
        return self._data != other._data and self._staged() != other._staged()

    def __contains__(self, path: str) -> bool:
        return path in self._offsets

    def named(self, name: str) -> list[str]:
        return [path for path in self._offsets if path.endswith(name) and path.rpartition("/")[2] == name]

    def blob_id(self, path: str, stat: os.stat_result) -> str | None:
        """The file's blob id, if it has not been touched since git hashed it."""
        offset = self._offsets.get(path, _UNVOUCHED)
        ctime, mtime = stat.st_ctime_ns, stat.st_mtime_ns
        # A file that is as new as the index could have been edited again within one tick of the clock.
        if offset == _UNVOUCHED or max(ctime, mtime) >= self._written_ns or not 0 < stat.st_size <= _WORD:
            return None
        stamp = (*divmod(ctime, 10**9), *divmod(mtime, 10**9), stat.st_ino & _WORD, stat.st_size)
        if _STAMP.unpack_from(self._data, offset) != stamp:
            return None
        start = offset + _STAMP.size
        return self._data[start : start + self._id_size].hex()

    def forget_ids(self) -> None:
        """Frees the file's bytes. Only the first scan needs them."""
        if self._offsets:
            self._data, self._written_ns = b"", 0

    def _staged(self) -> dict[str, bytes]:
        ends = ((path, at + _STAMP.size + self._id_size) for path, at in self._offsets.items())
        return {path: self._data[end - self._id_size : end] for path, end in ends}

    @cached_property
    def _offsets(self) -> dict[str, int]:
        try:
            offsets, end = self._parse(self._data)
            return dict.fromkeys(self._shared_paths(end), _UNVOUCHED) | offsets
        except (ValueError, IndexError, struct.error):
            pass_on()
            return {}

    def _shared_paths(self, at: int) -> list[str]:
        """A split index keeps most entries in another file, which an extension names.

        One that has been removed since is taken to be tracked still, which can only make a change count.
        """
        while at + _EXTENSION.size + self._id_size < len(self._data):
            name, size = _EXTENSION.unpack_from(self._data, at)
            at += _EXTENSION.size
            if name == b"link" and (
                shared := self._read(f"sharedindex.{self._data[at : at + self._id_size].hex()}")[0]
            ):
                return list(self._parse(shared)[0])
            at += size
        return []

    def _parse(self, data: bytes) -> tuple[dict[str, int], int]:
        """Where each path's entry starts, and where the last one ends."""
        signature, version, count = _HEADER.unpack_from(data)
        if signature != b"DIRC" or version not in (2, 3, 4):
            raise ValueError("not an index that we know")
        offsets, at, name = {}, _HEADER.size, b""
        for _ in range(count):
            start = at
            at += _STAMP.size + self._id_size
            flags = data[at] << 8
            at += 4 if flags & _EXTENDED else 2
            if version == 4:  # Each name is stored as an edit of the one before.
                dropped, at = _varint(data, at)
                end = data.index(0, at)
                name, at = name[: len(name) - dropped] + data[at:end], end + 1
            else:
                end = data.index(0, at)
                name, at = data[at:end], start + ((end - start + 8) & ~7)
            offsets[os.fsdecode(name)] = _UNVOUCHED if flags & (_STAGE | _EXTENDED) else start
        return offsets, at


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = data[at] & 0x7F
    while data[at] & 0x80:
        at += 1
        value = ((value + 1) << 7) | (data[at] & 0x7F)
    return value, at + 1


def _ancestors(paths: dict[str, int]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders
