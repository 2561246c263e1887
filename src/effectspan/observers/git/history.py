"""Questions about commits, asked through git's plumbing. Each raises GitError."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from effectspan.observers.git.command import ask

MAX_COMMITS = 10_000


class Commit(NamedTuple):
    id: str
    tree: str
    time: int
    parents: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CommitGraph:
    folder: str

    def between(self, known: Iterable[str], tips: Iterable[str]) -> list[Commit]:
        """What `tips` reach and `known` don't, newest first. Ids that the repository lacks are passed over."""
        lines = [*tips]
        if not lines:
            return []
        lines += [f"^{each}" for each in known]
        options = (f"--max-count={MAX_COMMITS}", "--format=%H %T %ct %P", "--ignore-missing", "--stdin")
        rows = map(str.split, ask(self.folder, "rev-list", *options, lines=lines).splitlines())
        return [Commit(row[0], row[1], int(row[2]), tuple(row[3:])) for row in rows if row[0] != "commit"]

    def ids_between(self, known: Iterable[str], tips: Iterable[str]) -> set[str]:
        return {commit.id for commit in self.between(known, tips)}

    def lacks(self, ids: Iterable[str]) -> set[str]:
        wanted = set(ids)
        found = ask(self.folder, "rev-list", "--no-walk", "--ignore-missing", "--stdin", lines=wanted)
        return wanted - set(found.split())

    def blobs(self, commit: str) -> dict[str, str]:
        """The id of each file's contents, by its path. An unborn HEAD has none."""
        found = ask(self.folder, "rev-list", "-1", "--ignore-missing", commit, "--").strip()
        listing = ask(self.folder, "ls-tree", "-r", "-z", "--full-tree", found) if found else ""
        entries = (entry.partition("\t") for entry in listing.split("\0"))
        return {path: about.split()[2] for about, _, path in entries if " blob " in about}

    def changed_paths(self, bases: Mapping[str, str]) -> dict[str, list[str]]:
        """For each commit, the paths that differ from its base. A first commit's base is empty."""
        paths: dict[str, list[str]] = {commit: [] for commit in bases}
        if not bases:
            return paths
        options = ("--stdin", "--root", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
        lines = (f"{commit} {base}".strip() for commit, base in bases.items())
        words, commit = iter(ask(self.folder, "diff-tree", *options, lines=lines).split("\0")), ""
        for word in words:
            if word.startswith(":"):
                paths[commit].append(next(words))
            else:
                commit = word
        return paths
