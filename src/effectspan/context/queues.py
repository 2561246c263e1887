"""A worker has the context of the run that started it, but a queue can bring it other runs' jobs."""

import sys
import weakref
from collections.abc import Callable
from functools import wraps
from heapq import heappush
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.model.values import GapCause

_PRODUCER, _CONSUMER = "_effectspan_producer", "_effectspan_consumer"
_user = operations.active.get
_entered, _relay = operations.entered, operations.relay.get
"""With neither there is no `_user`. They are C functions, and so cost every queue in the process less."""


def install(patches: Patches) -> None:
    """A wrapper would double the cost of every queue in the process, so two one-line methods are replaced instead.

    A last-in-first-out queue is left alone: it is a pool of connections, and carries no jobs.
    """
    module = sys.modules["queue"]
    puts: dict[Any, Callable[..., None]] = {module.Queue: _put, module.PriorityQueue: _put_by_priority}
    for kind, put in puts.items():
        if kind.__module__ == "queue":  # Otherwise it is gevent's or eventlet's.
            patches.replace(kind, "_put", put)
            patches.replace(kind, "_qsize", _qsize)


def install_asyncio(patches: Patches) -> None:
    """These have the originals' own parameters, since to pass on `*args` costs more than a queue does."""
    queue = sys.modules["asyncio.queues"].Queue
    put, get = queue.put_nowait, queue.get_nowait

    @wraps(put)
    def put_nowait(self: Any, item: object) -> Any:
        if (_entered() or _relay()) and type(self).__name__ != "LifoQueue":
            _note(self, _PRODUCER)
        return put(self, item)

    @wraps(get)
    def get_nowait(self: Any) -> Any:
        if (_entered() or _relay()) and type(self).__name__ != "LifoQueue":
            _note(self, _CONSUMER)
        return get(self)

    patches.replace(queue, "put_nowait", put_nowait)
    patches.replace(queue, "get_nowait", get_nowait)  # `get` ends by calling it, in the worker's context.


def _put(self: Any, item: object) -> None:
    if _entered() or _relay():
        _note(self, _PRODUCER)
    self.queue.append(item)


def _put_by_priority(self: Any, item: Any) -> None:
    if _entered() or _relay():
        _note(self, _PRODUCER)
    heappush(self.queue, item)


def _qsize(self: Any) -> int:
    """`get` asks this before it waits, so a worker is known before its first job comes."""
    if (_entered() or _relay()) and sys._getframe(1).f_code.co_name == "get":
        _note(self, _CONSUMER)
    return len(self.queue)


def _note(queue: object, role: str) -> None:
    if (user := _user()) and not operations.is_muted():
        notes = vars(queue)
        notes[role] = weakref.ref(user)
        for each in user.ancestors if user.is_tool and role == _PRODUCER and not user.only_reads else ():
            each.has_queued_work = True
        if _PRODUCER in notes and _CONSUMER in notes:
            _doubt(notes[_PRODUCER](), notes[_CONSUMER]())


def _doubt(producer: operations.Operation | None, consumer: operations.Operation | None) -> None:
    theirs = consumer.open_ancestry() if consumer else []
    if producer and consumer and theirs and theirs[-1] not in producer.open_ancestry():
        consumer.serves_others = True
        producer.add_gap(GapCause.OVERLAP, "queued work for a worker that belongs to another run")
        for each in producer.open_ancestry():
            each.may_be_served_by_others = True
