"""One function or method of somebody else's, wrapped so that others can patch and unpatch it too."""

import inspect
import sys
from types import ModuleType
from typing import Any

from effectspan.context.chains import layer_below, lowest_proxy
from effectspan.context.mocks import is_mock
from effectspan.context.stand_ins import Layer, Wrapper, unbound
from effectspan.interruptions import suppress

_ABSENT = object()


class Patch:
    """One wrapped function or method."""

    def __init__(self, owner: Any, name: str, wrapper: Wrapper) -> None:
        self.owner, self.name, self._wrapper = owner, name, wrapper
        self.layer: Layer | None = None
        self._namespace = vars(owner)
        self._was_inherited = name not in self._namespace
        self._top: object = None
        """What held the name when the patch was last known to be in effect."""
        self._successor: Patch | None = None
        home = sys.modules.get(owner.__module__) if isinstance(owner, type) else None
        self._home = vars(home) if home and vars(home).get(owner.__name__) is owner else None
        self._class = owner
        """What its module last had under the owner's name."""

    def __str__(self) -> str:
        prefix = f"{self.owner.__module__}." if isinstance(self.owner, type) else ""
        return f"{prefix}{getattr(self.owner, '__name__', type(self.owner).__name__)}.{self.name}"

    def apply(self) -> None:
        """Wrap what is there, unless it is a mock: a test goes on to configure and question that."""
        if proxy := lowest_proxy(self._namespace.get(self.name)):
            original = proxy.__wrapped__
        elif isinstance(self.owner, type):
            original = inspect.getattr_static(self.owner, self.name)
        else:
            original = getattr(self.owner, self.name)
        if is_mock(original):
            return
        self._use(layer := Layer(self, self.owner, self.name, original, self._wrapper))
        setattr(*((proxy, "__wrapped__") if proxy else (self.owner, self.name)), layer.stand_in)
        self._top = self._namespace.get(self.name)

    def is_in_effect(self) -> bool:
        top = self._namespace.get(self.name, _ABSENT)
        if top is not self._top:
            if (layer := layer_below(top, self)) is None:
                return False
            self._use(layer)
            self._top = top
        if self._home is not None and self._home.get(self.owner.__name__) is not self._class:
            return self._follow(self._home.get(self.owner.__name__))
        return self._successor is None or self._successor.is_in_effect()

    def restore(self) -> bool:
        """Put it back in effect. False if that can't be done yet."""
        for patch in filter(None, (self, self._successor)):
            if layer_below(patch._namespace.get(patch.name), patch) is None:
                with suppress(AttributeError):  # Its target has been deleted.
                    patch.apply()
        return self.is_in_effect()

    def undo(self) -> None:
        if self._successor:
            self._successor.undo()
        top = self._namespace.get(self.name)
        layer = layer_below(top, self)
        for each in filter(None, (layer, self.layer)):
            each.is_on = False
        proxy = lowest_proxy(top)
        if layer is None or unbound(proxy.__wrapped__ if proxy else top) is not layer.stand_in:
            return  # Someone has a hold on our stand-in. It stays, and only passes calls on.
        if proxy:
            proxy.__wrapped__ = layer.original
        elif self._was_inherited:
            delattr(self.owner, self.name)
        else:
            setattr(self.owner, self.name, layer.original)

    def _use(self, layer: Layer) -> None:
        """One layer of a method is on, so no call is seen twice. A function's earlier ones may have been imported."""
        if self.layer and not isinstance(self.owner, ModuleType):
            self.layer.is_on = False
        self.layer, layer.is_on = layer, True

    def _follow(self, successor: object) -> bool:
        """Patch the class that has taken the owner's place, as gevent's `socket` does. False if it needed that."""
        self._class = successor
        if self._successor:
            self._successor.undo()
            self._successor = None
        if not isinstance(successor, type) or issubclass(successor, self.owner) or not hasattr(successor, self.name):
            return True
        with suppress(TypeError):  # It is written in C.
            patch = Patch(successor, self.name, self._wrapper)
            patch.apply()
            self._successor = patch
        return False
