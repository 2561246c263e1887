"""The folders that one run's tool calls have worked in. Each is scanned once, and then kept current."""

import threading
from contextlib import suppress

from effectspan.observers.files.paths import is_within
from effectspan.observers.files.scope import FileScope, PathGlob
from effectspan.observers.files.survey import DEPENDENCIES
from effectspan.observers.files.tree import Budget, OverBudgetError, Transitions, Tree
from effectspan.parsing.globs import Glob
from effectspan.runtime import runtime

BUDGET = Budget(entries=30_000, hashed_bytes=64 << 20)
MAX_TREES = 16

_too_large = runtime.add("folders that are too large to compare", set[str](), reset=set.clear)
"""So that the process pays for finding out only once."""


class FolderView:
    """What has changed under one folder since the view was opened."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.transitions: Transitions = {}
        self.is_whole = True

    def record(self, transitions: Transitions) -> None:
        for path, (before, after) in transitions.items():
            if is_within(path, self.root):
                self.transitions[path] = self.transitions.get(path, (before,))[0], after


class Folders:
    """The trees of one run. Its tool calls share them, and each poll is told to every open view."""

    def __init__(self) -> None:
        self._trees: dict[Tree, set[FolderView]] = {}
        self._lock = threading.RLock()

    def open_view(self, root: str) -> FolderView:
        view = FolderView(root)
        with self._lock:
            tree = next((each for each in self._trees if _holds(each, root)), None)
            if tree:
                self._poll(tree, thorough=False)
            else:
                tree = self._scan(root)
            view.is_whole = tree in self._trees
            if tree and view.is_whole:
                self._trees[tree].add(view)
        return view

    def refresh(self, view: FolderView, *, thorough: bool) -> None:
        with self._lock:
            for tree in [each for each, views in self._trees.items() if view in views]:
                self._poll(tree, thorough=thorough)
                view.is_whole &= not any(is_within(path, view.root) for path in tree.blind)

    def close_view(self, view: FolderView) -> None:
        with self._lock:
            for views in self._trees.values():
                views.discard(view)

    def close(self) -> None:
        with self._lock:
            while self._trees:
                self._trees.popitem()[0].close()

    def _scan(self, root: str) -> Tree | None:
        if any(is_within(large, root) for large in tuple(_too_large)):
            return None
        if len(self._trees) >= MAX_TREES:
            idle = next((tree for tree, views in self._trees.items() if not views), None)
            if idle is None:
                return None
            del self._trees[idle]
            idle.close()
        skipped = (each for name in DEPENDENCIES for each in PathGlob.with_contents(Glob.parse(f"**/{name}"), root))
        with suppress(OverBudgetError):
            tree = Tree(FileScope(root, watch=(root,), ignore=tuple(skipped)), budget=BUDGET)
            self._trees[tree] = set()
            return tree
        _too_large.add(root)
        return None

    def _poll(self, tree: Tree, *, thorough: bool) -> None:
        views = self._trees.pop(tree)  # A poll that stops halfway has lost its events, and the tree is of no more use.
        try:
            with suppress(OverBudgetError):
                transitions = tree.poll(thorough=thorough)
                self._trees[tree] = views
                for view in views:
                    view.record(transitions)
        finally:
            if tree not in self._trees:
                tree.close()
                for view in views:
                    view.is_whole = False


def _holds(tree: Tree, folder: str) -> bool:
    top = tree.scope.cwd
    return is_within(folder, top) and DEPENDENCIES.isdisjoint(folder.removeprefix(top).split("/"))
