"""Files whose changes are not work."""

import os
import re
import stat
from collections import OrderedDict
from pathlib import PurePath

from effectspan.interruptions import pass_on
from effectspan.observers.files.paths import is_within, resolve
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


def is_session(path: str) -> bool:
    return bool(_sessions) and any(str(each) in _sessions for each in (path, *PurePath(path).parents))


def is_redirected_output(path: str) -> bool:
    """Whether this process's standard output or error goes to the file."""
    for descriptor in (1, 2):
        try:
            output = os.fstat(descriptor)
            if stat.S_ISREG(output.st_mode) and os.path.samestat(output, os.lstat(path)):
                return True
        except OSError:
            pass_on()
            continue
    return False
