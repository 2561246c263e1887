import itertools
import os
import random
import subprocess
from pathlib import Path

import pytest

from effectspan.observers.git.ignore import IgnoreRules
from tests.support.commands import sh

LINES = [
    *("a", "a/", "/a", "a/*", "a/**", "a/b", "**/b", "a/**/x.txt", "b/**/", "*", "*/", "**", "*.txt", "/*.txt"),
    *("x.*", "[ab]", "?", "*/b", "/*/", "b/*/", "**/a/**", "# a", "", "x.txt  ", "[", "y\\"),
    *("[[:alpha:]]", "[![:digit:]]", "x[[:punct:]]txt", "[[:upper:]y]", "A/", "X.TXT"),
]


def unignored(rules, folder):
    for entry in os.scandir(folder):
        if entry.is_file() and not rules.ignores(entry.path):
            yield os.path.relpath(entry.path)
        elif entry.is_dir() and entry.name != ".git" and (inner := rules.inside(entry.path)):
            yield from unignored(inner, entry.path)


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_git(work, seed):
    chance = random.Random(seed)
    sh(f"git init -q; git config core.ignorecase {seed == 1}")
    for depth in range(4):
        for names in itertools.product("ab", repeat=depth):
            Path(*names).mkdir(exist_ok=True)
            Path(*names, "x.txt").touch()
            Path(*names, "y").touch()
    for _ in range(60):
        texts = ["\n".join(chance.choice(["", "", "!"]) + line for line in chance.sample(LINES, 3)) for _ in "12"]
        Path(".gitignore").write_text(texts[0])
        Path("a/.gitignore").write_text(texts[1])
        top = os.path.realpath(work)
        by_git = set(sh("git ls-files --others --exclude-standard").splitlines())
        assert set(unignored(IgnoreRules.for_root(top), top)) == by_git, texts


def test_a_path_is_ignored_by_the_folders_on_the_way_to_it(tmp_path):
    for repository in (tmp_path, tmp_path / "build/clone"):
        subprocess.run(["git", "init", "-q", repository], check=True)
    (tmp_path / ".gitignore").write_text("build/\n*.log\n")
    root = str(tmp_path.resolve())
    rules = IgnoreRules.for_root(root)
    paths = [f"{root}/{name}" for name in ("a/b/c.txt", "a/b/c.log", "build/a/c.txt", "build/clone/c.txt")]
    assert [rules.ignores_path(path, below=root) for path in paths] == [False, True, True, True]
    assert [IgnoreRules().ignores_path(path) for path in paths] == [False, True, True, False]
    assert rules.ignores_path(f"{root}/build", below=root, is_folder=True)
