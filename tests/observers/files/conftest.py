import os
import sys
from contextlib import contextmanager

import pytest

from effectspan.checks.declaration import Declaration
from effectspan.observers.activity import Activity
from effectspan.observers.files.watch import FileWatch, SharedTree

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")


class Watching:
    def __init__(self, shared):
        self.shared = shared
        self.activity = Activity("run", None, is_tool=False)
        self.watch = FileWatch(shared, self.activity)

    def changes(self, watch=None, **options):
        found = (watch or self.watch).changes(**options)
        return {os.path.relpath(each.path): str(each.change) for each in found.changes}

    def unseen(self):
        return {os.path.relpath(path): reason for path, reason in self.watch.changes().unseen.items()}

    @contextmanager
    def tool_call(self):
        activity = Activity("tool", self.activity, is_tool=True)
        watch = FileWatch(self.shared, activity)
        yield lambda: self.changes(watch)
        watch.close()
        activity.close()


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
        watching.activity.close()
