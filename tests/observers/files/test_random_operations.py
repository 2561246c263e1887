"""Whatever is done to a tree, each back end agrees with hashing all of it."""

import os
import random
import shutil
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from effectspan.observers.files import state
from tests.support.commands import COMMIT_ALL, sh

NAMES = ["a", "b", "c", "d e", "\udcff\n"]
# Few and of one size, so that rewrites and undone edits are common, and sizes give nothing away.
CONTENTS = [b"", b"one\n", b"two\n", b"on\r\n"]


def hash_everything():
    found = {}
    for folder, folders, files in os.walk("."):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (os.path.relpath(os.path.join(folder, name)) for name in folders + files):
            if os.path.islink(path):
                found[path] = os.readlink(path)
            elif os.path.isfile(path):
                found[path] = Path(path).read_bytes(), os.access(path, os.X_OK)
    return found


def differences(before, after):
    changed = (path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
    return {
        path: "created" if path not in before else "deleted" if path not in after else "modified" for path in changed
    }


def random_operation(chance):
    def somewhere():
        existing = sorted(hash_everything())
        if existing and chance.random() < 0.5:
            return Path(chance.choice(existing))
        return Path(*chance.choices(NAMES, k=chance.randint(1, 3)))

    def write():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def write_and_restore_times():
        status = path.stat()
        path.write_bytes(content)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def replace_atomically():
        Path("temporary").write_bytes(content)
        os.replace("temporary", path)

    path, other, content = somewhere(), somewhere(), chance.choice(CONTENTS)
    folder = Path(path.parts[0])
    operations = [
        *[write] * 5,
        write_and_restore_times,
        replace_atomically,
        path.unlink,
        path.touch,
        lambda: path.chmod(chance.choice([0o644, 0o755, 0o600]) if path.is_file() else 0o755),
        lambda: path.mkdir(parents=True),
        lambda: path.rename(other),
        lambda: folder.rename(other),
        lambda: shutil.rmtree(folder),
        lambda: path.symlink_to(chance.choice(NAMES)),
        lambda: os.link(other, path, follow_symlinks=False),
    ]
    with suppress(OSError):
        chance.choice(operations)()


def coarse_lstat(tick_ns):
    def lstat(path):
        status = os.lstat(path)
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        rounded = {name: fields[name] // tick_ns * tick_ns for name in ("st_mtime_ns", "st_ctime_ns")}
        return SimpleNamespace(**fields | rounded)

    return lstat


@pytest.mark.parametrize("tick_ns", [1, 4 * 10**6, 10**9], ids=["fine clock", "4 ms clock", "1 s clock"])
@pytest.mark.parametrize("in_repository", [False, True], ids=["folder", "repository"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_SEEDS", 2))))
def test_agrees_with_hashing_the_whole_tree(observe, monkeypatch, seed, in_repository, tick_ns):
    chance = random.Random(f"{seed} {in_repository} {tick_ns}")
    for _ in range(40):
        random_operation(chance)
    if in_repository:
        sh(f"{COMMIT_ALL}; sleep 0.02; touch .git/index")
        for _ in range(5):
            random_operation(chance)
    monkeypatch.setattr(state, "lstat", coarse_lstat(tick_ns))
    if tick_ns == 1:  # Files then count as settled at once, which puts the stat shortcut to the test as well.
        monkeypatch.setattr(state, "_COARSEST_CLOCK_NS", 20 * 10**6)
        time.sleep(0.03)

    watching, start = observe(), hash_everything()
    for _ in range(60):
        before = hash_everything()
        with watching.tool_call() as changes:
            for _ in range(chance.randint(1, 5)):
                random_operation(chance)
            after = hash_everything()
            assert changes() == differences(before, after)
        assert watching.changes() == differences(start, after)
    assert watching.unseen() == {}
    assert watching.shared.tree.has_events == observe.uses_inotify
