"""What git ignores."""

import os
from dataclasses import dataclass, field

from effectspan.context.forks import cached_property
from effectspan.observers.git.patterns import Patterns
from effectspan.observers.git.repository import Repository, read_text

# Stands for "any name": a rule that ignores it ignores a folder's whole contents.
ANY_NAME = "\u2603"


@dataclass(frozen=True, slots=True)
class IgnoreRules:
    """The ignore rules that hold in one folder. Outside a repository, git ignores nothing."""

    repository: Repository | None = None
    patterns: Patterns = field(default_factory=Patterns)
    _walked: dict[tuple[str, str], "IgnoreRules | None"] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def for_root(cls, root: str) -> "IgnoreRules":
        """The rules inside a watched folder, which never ignore it or, on its account, what it holds."""
        repository = Repository.around(root)
        if repository is None:
            return cls()
        rules, folder = cls.for_top(repository), repository.top
        if folder == root:
            return rules
        for name in root.removeprefix(repository.prefix).split("/"):
            folder = f"{folder.rstrip('/')}/{name}"
            rules = rules.descend(folder)
        return cls(repository, rules.patterns.sparing(f"{root}/{ANY_NAME}"))

    @classmethod
    def for_top(cls, repository: Repository) -> "IgnoreRules":
        return cls(repository, repository.excludes() + _gitignore(repository.prefix, repository))

    def descend(self, folder: str) -> "IgnoreRules":
        """The rules in a subfolder, read from the disk now."""
        if nested := Repository.at(folder):
            return self.for_top(nested)
        if self.repository and (own := _gitignore(folder + "/", self.repository)):
            return IgnoreRules(self.repository, self.patterns + own)
        return self

    def tracks(self, path: str, *, is_folder: bool = False) -> bool:
        if self.repository is None:
            return False
        index, relative = self.repository.index, path.removeprefix(self.repository.prefix)
        return relative in index or (is_folder and relative in index.folders)

    def ignores(self, path: str) -> bool:
        return bool(self.patterns) and not self.tracks(path) and self.patterns.decide(path)

    def ignores_path(self, path: str, *, below: str = "", is_folder: bool = False) -> bool:
        """Whether git ignores a path at any depth, or a folder on the way to it. Each folder's rules are read once.

        `below` is the folder that these rules are for. Without it, the nearest repository around the path decides.
        """
        rules = self._walk_to(path if is_folder else path.rpartition("/")[0] or "/", below)
        return rules is None or (not is_folder and rules.ignores(path))

    def _walk_to(self, folder: str, top: str) -> "IgnoreRules | None":
        if folder == top:
            return self
        if (folder, top) not in self._walked:
            rules: IgnoreRules | None
            if not top and (repository := Repository.at(folder)):
                rules = self.for_top(repository)
            elif folder == os.path.dirname(folder):
                rules = IgnoreRules()
            else:
                outer = self._walk_to(os.path.dirname(folder), top)
                rules = outer and outer.inside(folder)
            self._walked[folder, top] = rules
        return self._walked[folder, top]

    def inside(self, folder: str) -> "IgnoreRules | None":
        """The rules in a subfolder, or None if it is ignored. In an ignored one, tracked files still count."""
        if not self.patterns.decide(folder + "/"):
            return self.descend(folder)
        if self.tracks(folder, is_folder=True):
            everything = IgnoreRules(self.repository, Patterns.parse(folder + "/", "*"))
            return self.descend(folder) if Repository.at(folder) else everything
        return None


class IgnoredFrom:
    """What git ignores, for code that works in `cwd` with no scope. Like a watched folder, `cwd` is never ignored."""

    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._elsewhere = IgnoreRules()

    def __contains__(self, path: str) -> bool:
        if not self._elsewhere.ignores_path(path):
            return False
        return not path.startswith(self._cwd + "/") or self._here.ignores_path(path, below=self._cwd)

    @cached_property
    def _here(self) -> IgnoreRules:
        return IgnoreRules.for_root(self._cwd)


def _gitignore(prefix: str, repository: Repository) -> Patterns:
    text = read_text(prefix + ".gitignore")
    return Patterns.parse(prefix, text, any_case=repository.ignores_case) if text else Patterns()
