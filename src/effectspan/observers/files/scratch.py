"""Files that are written on the way to the work: temporary ones, and a coding agent's line in .gitignore."""

import hashlib
import os
import re
import tempfile
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.interruptions import suppress
from effectspan.observers.files import reader, reading
from effectspan.observers.files.paths import as_prefix, resolve
from effectspan.observers.files.state import FileState
from effectspan.runtime import runtime

_MAX_REMEMBERED = 1024
_MAX_IGNORE_FILE = 1 << 20
_TEMPORARY_NAME = re.compile(r"(?:\.(?:tmp|temp|part|swp|bak|orig|rej)|~)$|/tmp\.\w{10}(?:/|$)")
_AGENTS_LINE = re.compile(rb"/?\.(?:aider|claude|codex|crush|cursor|gemini|opencode|specstory)\S*\s*")
_BESIDE_IT = re.compile(rb"(?:\.env|#.*)?\s*")

_made = runtime.add("temporary files and folders", dict[str, None](), reset=dict.clear)
"""The latest that tool calls made through `tempfile`."""


def install(patches: Patches) -> None:
    for name in ("_mkstemp_inner", "mkdtemp"):
        patches.wrap(tempfile, name, _remembering)


def _remembering(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    made = wrapped(*args, **kwargs)
    if operations.current_call():
        if len(_made) >= _MAX_REMEMBERED:
            _made.pop(next(iter(_made.copy())), None)
        _made[resolve(made[1] if isinstance(made, tuple) else made)] = None
    return made


def temporary(paths: list[str], cwd: str) -> set[str]:
    """The new files that are temporary by how they were made, by name, or by lying loose in the temporary folder."""
    if not paths:
        return set()
    loose = set(map(resolve, ("/tmp", tempfile.tempdir or os.environ.get("TMPDIR") or "/tmp"))) - {cwd}
    made = _made.copy().keys() - {cwd}
    folders = tuple(map(as_prefix, made))
    return {
        path
        for path in paths
        if path.rpartition("/")[0] in loose
        or path in made
        or path.startswith(folders)
        or _TEMPORARY_NAME.search(path.removeprefix(cwd))
    }


def only_ignores_an_agent(path: str, before: FileState | None) -> bool:
    """Whether all that happened to a .gitignore is that a coding agent added its own files at the end."""
    if not path.endswith("/.gitignore"):
        return False
    with suppress(OSError):
        lines, names_an_agent = reader.content(path, _MAX_IGNORE_FILE).splitlines(keepends=True), False
        while lines and (_AGENTS_LINE.fullmatch(lines[-1]) or _BESIDE_IT.fullmatch(lines[-1])):
            names_an_agent |= bool(_AGENTS_LINE.fullmatch(lines.pop()))
            rest = b"".join(lines)
            if names_an_agent and (_held(before, rest) or _held(before, rest.rstrip(b"\r\n"))):
                return True
    return False


def _held(state: FileState | None, data: bytes) -> bool:
    if state is None:
        return not data
    ids = {reading.blob_id(algorithm, data) for algorithm in ("sha1", "sha256")}
    return state.sha256 == hashlib.sha256(data).hexdigest() or not ids.isdisjoint(state.blob_ids)
