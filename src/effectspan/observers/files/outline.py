"""A tree's folders without its files, which is far quicker to check than the tree is to scan."""

from collections.abc import Iterable

from effectspan.observers.files import state


class TreeOutline:
    """It holds for as long as no file has been created, removed or replaced. An edit in place doesn't show."""

    def __init__(self, paths: Iterable[str], listed_ns: int) -> None:
        """`paths` are the roots and the folders, as a scan that began at `listed_ns` found them."""
        statuses = {path: state.status_of(path) for path in paths}
        self._is_settled = all(state.is_settled(each, listed_ns) for each in statuses.values() if each)
        self._stamps = {path: each and state.stamp_of(each) for path, each in statuses.items()}

    def holds(self) -> bool:
        return self._is_settled and all(_stamp(path) == stamp for path, stamp in self._stamps.items())


def _stamp(path: str) -> int | None:
    return state.stamp_of(status) if (status := state.status_of(path)) else None
