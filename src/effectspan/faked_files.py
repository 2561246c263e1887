"""pyfakefs, which a host's tests may have switched on. It imports only `sys`, since the package's lazy names use it."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MODULE = "pyfakefs.fake_filesystem_unittest"


def are_in_use() -> bool:
    """While they are, what the host writes never reaches a disk, so there is nothing to observe or to store."""
    return _MODULE in sys.modules and _patcher() is not None


class paused:  # noqa: N801 (used like a function, as contextlib's classes are)
    """For importing and patching. A module that is imported under pyfakefs keeps its fakes after the test has ended."""

    def __enter__(self) -> None:
        self._patcher = _patcher()
        if self._patcher:
            # A pause would also unload what the test has imported so far.
            imported = _imported_by_the_test(self._patcher)
            self._imported = set(imported)
            imported.clear()
            self._patcher.pause()

    def __exit__(self, *_: object) -> None:
        if self._patcher:
            self._patcher.resume()
            _imported_by_the_test(self._patcher).update(self._imported - {"effectspan", __name__})


def _patcher() -> "Any":
    module = sys.modules.get(_MODULE)
    patcher = getattr(getattr(module, "Patcher", None), "PATCHER", None) if module else None
    return patcher if getattr(patcher, "_patching", False) else None


def _imported_by_the_test(patcher: "Any") -> set[str]:
    return getattr(getattr(patcher, "_dyn_patcher", None), "_loaded_module_names", set())
