import os
import sys
from contextlib import contextmanager

import pytest

from effectspan.context.operations import Operation
from effectspan.declarations.declaration import Declaration
from effectspan.observers.files import reader
from effectspan.observers.files.watch import FileWatch, SharedTree

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")


class Watching:
    def __init__(self, shared):
        self.shared = shared
        self.operation = Operation("run", None, is_tool=False)
        self.watch = FileWatch(shared, self.operation)

    def changes(self, watch=None, **options):
        found = (watch or self.watch).changes(**options)
        return {os.path.relpath(each.path): str(each.change) for each in found.changes}

    def unseen(self):
        return {os.path.relpath(path): gap.text for path, gap in self.watch.changes().unseen.items()}

    @contextmanager
    def tool_call(self):
        operation = Operation("tool", self.operation, is_tool=True)
        watch = FileWatch(self.shared, operation)
        yield lambda: self.changes(watch)
        watch.close()
        operation.close()


@pytest.fixture(params=[pytest.param(True, marks=linux_only, id="inotify"), pytest.param(False, id="scan")])
def observe(request, work):
    """Starts watching, with each back end in turn."""
    started = []

    def start(watch=".", **declared):
        scope = Declaration.parse(watch=watch, **declared).scope(os.path.realpath(work))
        started.append(Watching(SharedTree(scope.files, inotify=request.param)))
        return started[-1]

    start.uses_inotify = request.param
    yield start
    for watching in started:
        watching.watch.close()
        watching.operation.close()


@pytest.fixture
def hashed(monkeypatch):
    """A path from the working directory for each time that a file was hashed."""
    paths, digests = [], reader.digests

    def noting(requests):
        paths.extend(os.path.relpath(each[0]) for each in requests)
        return digests(requests)

    monkeypatch.setattr(reader, "digests", noting)
    return paths
