"""Files whose changes are not work."""

import os
import re
import stat
from collections import OrderedDict

from effectspan.interruptions import suppress
from effectspan.observers.files.paths import as_prefix, descriptor_path, is_within, resolve
from effectspan.runtime import runtime

_CACHES = frozenset(
    {
        *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".dmypy.json", ".pytype", ".pyre"),
        *(".hypothesis", ".tox", ".nox", ".coverage", ".ipynb_checkpoints", ".import_linter_cache"),
        *(".cache", ".eslintcache", ".stylelintcache", ".parcel-cache", ".sass-cache", ".turbo", ".vite", ".gradle"),
        ".DS_Store",
    }
)
_DATABASE_SCRATCH = (f".{kind}-{role}" for kind in ("db", "sqlite", "sqlite3") for role in ("shm", "journal"))
_CACHE_SUFFIXES = (".pyc", ".pyo", ".tsbuildinfo", *_DATABASE_SCRATCH)
_CACHE_PREFIXES = (".coverage.", ".aider.tags.cache")

_BOOKKEEPING = frozenset(
    {".git", ".claude.json", ".aider.chat.history.md", ".aider.input.history", ".aider.llm.history", ".specstory"}
)
_AGENT_FOLDERS = frozenset({".claude", ".codex", ".gemini", ".cursor", ".aider", ".opencode", ".continue", ".crush"})
# What people, and agents on their behalf, write in those folders on purpose.
_AUTHORED = frozenset(
    {"agents", "commands", "hooks", "prompts", "rules", "skills", "AGENTS.md", "CLAUDE.md", "settings.json"}
)

_LOG = re.compile(r"\.log(?:[.-][\d_-]+)?(?:\.gz)?$")  # rotated ones too
# Another process, such as an MCP server, may keep a store that this one was not told of.
_IN_A_STORE = re.compile(
    r"/(?:spans-\d{4}-\d\d-\d\d(?:\.\w+)?\.(?:jsonl|list)|(?:habits|unfinished|unsent)/[0-9a-f]{16,32}(?:\.\w+)?"
    r"|conversations/[0-9a-f]{32}|notified/[0-9a-f]{10}\.json)$"
)

own_paths = runtime.add("our own paths", set[str](), reset=set.clear)
"""Our own files and folders, and others that only record the run."""
_sessions = runtime.add("frameworks' session files", OrderedDict[str, None](), reset=OrderedDict.clear)
_MAX_SESSIONS = 16_384


def is_cache(name: str) -> bool:
    return name in _CACHES or name.endswith(_CACHE_SUFFIXES) or name.startswith(_CACHE_PREFIXES)


def is_noise(parent: str, name: str, *, is_folder: bool = False) -> bool:
    """Whether an entry of the folder named `parent` is noise by its name alone."""
    if name in _BOOKKEEPING or is_cache(name) or (parent in _AGENT_FOLDERS and name not in _AUTHORED):
        return True
    return not is_folder and ".log" in name and _LOG.search(name) is not None


def is_noisy_path(names: list[str]) -> bool:
    """The same, for any part of a file's relative path."""
    steps = enumerate(zip(["", *names], names, strict=False), start=1)
    return any(is_noise(parent, name, is_folder=depth < len(names)) for depth, (parent, name) in steps)


def declare_own(path: str | os.PathLike[str]) -> None:
    own_paths.add(resolve(path))


def is_own(path: str) -> bool:
    return any(is_within(path, own) for own in tuple(own_paths)) or _IN_A_STORE.search(path) is not None


def declare_session(path: str | os.PathLike[str]) -> None:
    """A file or a folder in which a framework keeps a session or a checkpoint. Only the latest are remembered."""
    place = resolve(path)
    _sessions.pop(place, None)
    _sessions[place] = None
    if len(_sessions) > _MAX_SESSIONS:
        _sessions.popitem(last=False)


class Records:
    """The files that only record the run: our own, frameworks' sessions, and where this process's output goes.

    It looks all of that up once, so keep one only for a single pass over some paths.
    """

    def __init__(self) -> None:
        self._own = tuple(map(as_prefix, tuple(own_paths)))
        self._outputs = [output for descriptor in (1, 2) if (output := _output_file(descriptor))]

    def __contains__(self, path: str) -> bool:
        # Git's index is a cache, which even `git status` rewrites.
        if path.endswith("/.git/index") or (path + "/").startswith(self._own) or _IN_A_STORE.search(path):
            return True
        for name, status in self._outputs:
            if path.endswith(name) and _is_at(path, status):
                return True
        return bool(_sessions) and _is_session(path)


def _is_session(path: str) -> bool:
    while path and path not in _sessions:
        path = path.rpartition("/")[0]
    return bool(path)


def _output_file(descriptor: int) -> tuple[str, os.stat_result] | None:
    """The name and status of the file that a stream is redirected to. The name is empty if it may have another."""
    with suppress(OSError):
        if stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
            with suppress(OSError):
                if status.st_nlink == 1 and _is_at(path := descriptor_path(descriptor), status):
                    return os.path.basename(path), status
            return "", status
    return None


def _is_at(path: str, status: os.stat_result) -> bool:
    with suppress(OSError):
        return os.path.samestat(status, os.lstat(path))
    return False
