"""`multiprocessing` and process pools. What another process does outside the working directory is a gap."""

import sys
import threading
from multiprocessing.connection import _ConnectionBase
from multiprocessing.pool import Pool, ThreadPool
from multiprocessing.process import BaseProcess
from multiprocessing.queues import JoinableQueue, Queue
from typing import Any
from weakref import WeakSet

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.observers.commands.subprocess import hand_over


class OwnQueues(WeakSet[Any]):
    """The queues that a tool call made. Only a process that it also started can read them."""


def install(patches: Patches) -> None:
    patches.wrap(BaseProcess, "start", _handing_over)
    for name in ("apply_async", "_map_async", "imap", "imap_unordered"):
        patches.wrap(Pool, name, _handing_over)
    for name in ("send", "send_bytes"):
        patches.wrap(_ConnectionBase, name, _sending)
    patches.wrap(Queue, "__init__", _making_a_queue)
    for queue in (Queue, JoinableQueue):
        patches.wrap(queue, "put", _putting)


def install_executor(patches: Patches) -> None:
    patches.wrap(sys.modules["concurrent.futures.process"].ProcessPoolExecutor, "submit", _handing_over)


def _handing_over(wrapped: Any, receiver: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (call := operations.current_call()) and not isinstance(receiver, ThreadPool):
        hand_over(call, "handed work to another process")
    return wrapped(*args, **kwargs)


def _sending(wrapped: Any, connection: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """An empty message only wakes a thread of this process, and a queue's thread sends what was put earlier."""
    is_empty = args and isinstance(args[0], bytes) and not args[0]
    if is_empty or threading.current_thread().name == "QueueFeederThread":
        return wrapped(*args, **kwargs)
    return _handing_over(wrapped, connection, args, kwargs)


def _making_a_queue(wrapped: Any, queue: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    wrapped(*args, **kwargs)
    if call := operations.current_call():
        call.state(OwnQueues).add(queue)


def _putting(wrapped: Any, queue: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (call := operations.current_call()) and queue in call.state(OwnQueues):
        return wrapped(*args, **kwargs)
    return _handing_over(wrapped, queue, args, kwargs)
