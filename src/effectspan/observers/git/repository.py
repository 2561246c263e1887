"""A work tree's settings and index, read from its files."""

import io
import os
import re
import stat
import subprocess
from collections.abc import Iterator

from effectspan.context.forks import cached_property
from effectspan.interruptions import pass_on
from effectspan.observers.git.command import git
from effectspan.observers.git.index import Index
from effectspan.observers.git.patterns import Patterns

_MAX_SETTINGS_BYTES = 8 << 20
_MAX_INDEX_BYTES = 1 << 30
_SHA256 = re.compile(r"^\s*objectformat\s*=\s*sha256", re.IGNORECASE | re.MULTILINE)
_CONVERTING = re.compile(r"\s(filter=|ident\b|working-tree-encoding=)")


class Repository:
    def __init__(self, top: str, git_dir: str) -> None:
        self.top = top
        self.prefix = top.rstrip("/") + "/"
        self.git_dir = os.path.realpath(git_dir)
        self.common_dir = os.path.normpath(os.path.join(self.git_dir, read_text(f"{git_dir}/commondir").strip()))

    @classmethod
    def at(cls, folder: str) -> "Repository | None":
        """The repository whose work tree starts exactly here."""
        git_dir = os.path.join(folder, ".git")
        if pointer := read_text(git_dir).strip():  # a linked work tree or a submodule
            git_dir = os.path.join(folder, pointer.removeprefix("gitdir: "))
        return cls(folder, git_dir) if os.path.isfile(os.path.join(git_dir, "HEAD")) else None

    @classmethod
    def around(cls, folder: str) -> "Repository | None":
        while not (repository := cls.at(folder)) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        return repository

    @cached_property
    def index(self) -> Index:
        return self.read_index()

    def read_index(self) -> Index:
        is_sha256 = _SHA256.search(read_text(f"{self.common_dir}/config"))
        return Index(lambda name: _read(f"{self.git_dir}/{name}", _MAX_INDEX_BYTES), "sha256" if is_sha256 else "sha1")

    @cached_property
    def has_reftable(self) -> bool:
        """Whether its refs and their logs are in a binary format, which only git reads."""
        return os.path.isdir(f"{self.common_dir}/reftable")

    @cached_property
    def ignores_case(self) -> bool:
        return self._settings.get("core.ignorecase", "false").lower() not in ("false", "no", "off", "0")

    def excludes(self) -> Patterns:
        """The ignore rules that are not in the work tree, weakest first."""
        texts = (self._user_file("core.excludesfile", "ignore"), read_text(f"{self.common_dir}/info/exclude"))
        return Patterns.parse(self.prefix, "\n".join(texts), any_case=self.ignores_case)

    def blob_id(self, path: str, status: os.stat_result) -> str | None:
        """The index's id for a clean file, unless a filter makes that differ from the file's own bytes."""
        blob_id = self.index.blob_id(path.removeprefix(self.prefix), status)
        return None if blob_id is None or self._converted.decide(path) else blob_id

    @cached_property
    def _converted(self) -> Patterns:
        patterns = Patterns()
        for prefix, text in self._attribute_files():
            lines = [line.split()[0] for line in text.splitlines() if _CONVERTING.search(line)]
            # A macro or a quoted path could mean any file.
            lines = ["*" if line.startswith(("[attr]", '"')) else line for line in lines]
            patterns += Patterns.parse(prefix, "\n".join(lines))
        return patterns

    def _attribute_files(self) -> Iterator[tuple[str, str]]:
        yield self.prefix, self._user_file("core.attributesfile", "attributes")
        yield self.prefix, read_text(f"{self.common_dir}/info/attributes")
        for path in {".gitattributes", *self.index.named(".gitattributes")}:
            yield self.prefix + path.removesuffix(".gitattributes"), read_text(self.prefix + path)

    @property
    def hooks(self) -> str:
        """The folder of its hooks."""
        named = self._settings.get("core.hookspath")
        return os.path.join(self.top, os.path.expanduser(named)) if named else os.path.join(self.common_dir, "hooks")

    def _user_file(self, setting: str, default_name: str) -> str:
        default = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", default_name)
        return read_text(os.path.join(self.top, os.path.expanduser(self._settings.get(setting, default))))

    @cached_property
    def _settings(self) -> dict[str, str]:
        wanted = r"^core\.(excludesfile|attributesfile|hookspath|ignorecase)$"
        try:
            listed = os.fsdecode(git(self.top, "config", "--null", "--get-regexp", wanted, timeout=5).stdout)
        except (OSError, subprocess.TimeoutExpired):
            pass_on()
            return {}
        entries = [entry for entry in listed.split("\0") if entry != f"core.hookspath\n{os.devnull}"]  # that is ours
        return {key: value for key, _, value in (entry.partition("\n") for entry in entries)}


def read_text(path: str, limit: int = _MAX_SETTINGS_BYTES) -> str:
    return os.fsdecode(_read(path, limit)[0].removeprefix(b"\xef\xbb\xbf"))


def _read(path: str, limit: int) -> tuple[bytes, int]:
    """One of git's own files and its mtime, or nothing. Git locks these by renaming, so opening them is safe."""
    try:
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= limit:
            with io.FileIO(path) as file:  # A host's test may have mocked `open`.
                return file.read(), status.st_mtime_ns
    except OSError:
        pass_on()
    return b"", 0
