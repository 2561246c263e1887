"""Finds the functions of a framework that we wrap, which move and are renamed between its releases.

An address is `module:function` or `module:Class.method`. Where several are given, the first that exists is used.
"""

import pkgutil
from contextlib import suppress
from typing import Any

from effectspan.context.patching import Patches
from effectspan.context.stand_ins import Wrapper


def find(*addresses: str) -> Any:
    """The object at the first of these addresses that exists, or None."""
    for address in addresses:
        with suppress(ImportError, AttributeError):
            return pkgutil.resolve_name(address)
    return None


def wrap_if_there(patches: Patches, wrapper: Wrapper, *addresses: str) -> bool:
    """For a feature that some releases lack, or where there is another way. Gives whether it was there."""
    for address in addresses:
        if find(address) is not None:
            module, _, path = address.partition(":")
            owner, _, name = path.rpartition(".")
            patches.wrap(pkgutil.resolve_name(f"{module}:{owner}"), name, wrapper)
            return True
    return False


def wrap(patches: Patches, wrapper: Wrapper, *addresses: str) -> None:
    """For a function without which no verdict can be trusted."""
    if not wrap_if_there(patches, wrapper, *addresses):
        raise AttributeError(f"there is no {addresses[0]}", name=addresses[0].partition(":")[2])
