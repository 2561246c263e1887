"""Patches for `multiprocessing` and process pools. Work that is handed to another process is a gap."""

import sys
from multiprocessing.pool import Pool, ThreadPool
from multiprocessing.process import BaseProcess
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.model.values import GapCause


def install(patches: Patches) -> None:
    patches.wrap(BaseProcess, "start", _handing_over)
    for name in ("apply_async", "_map_async", "imap", "imap_unordered"):
        patches.wrap(Pool, name, _handing_over)


def install_executor(patches: Patches) -> None:
    patches.wrap(sys.modules["concurrent.futures.process"].ProcessPoolExecutor, "submit", _handing_over)


def _handing_over(wrapped: Any, receiver: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (call := operations.current_call()) and not isinstance(receiver, ThreadPool):
        call.add_gap(GapCause.SUBPROCESS, "handed work to another process")
    return wrapped(*args, **kwargs)
