"""A worker has the context of the run that started it, but a queue can bring it other runs' jobs."""

import sys
import weakref
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches, Wrapper
from effectspan.model.values import GapCause

_PRODUCER, _CONSUMER = "_effectspan_producer", "_effectspan_consumer"


def install(patches: Patches) -> None:
    queue = sys.modules["queue"].Queue
    patches.wrap(queue, "put", _using(_PRODUCER))
    patches.wrap(queue, "get", _using(_CONSUMER))


def install_asyncio(patches: Patches) -> None:
    queue = sys.modules["asyncio.queues"].Queue
    patches.wrap(queue, "put_nowait", _using(_PRODUCER))
    patches.wrap(queue, "get_nowait", _using(_CONSUMER))  # `get` ends by calling it, in the worker's context.


def _using(role: str) -> Wrapper:
    def wrapper(wrapped: Any, queue: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        user = operations.active.get()
        # A last-in-first-out queue is a pool of connections, and carries no jobs.
        if user and hasattr(queue, "__dict__") and not (operations.is_muted() or type(queue).__name__ == "LifoQueue"):
            notes = vars(queue)
            notes[role] = weakref.ref(user)
            if _PRODUCER in notes and _CONSUMER in notes:
                _doubt(notes[_PRODUCER](), notes[_CONSUMER]())
        return wrapped(*args, **kwargs)

    return wrapper


def _doubt(producer: operations.Operation | None, consumer: operations.Operation | None) -> None:
    theirs = consumer.open_ancestry() if consumer else []
    if producer and theirs and theirs[-1] not in producer.open_ancestry():
        producer.add_gap(GapCause.OVERLAP, "queued work for a worker that belongs to another run")
        for each in producer.open_ancestry():
            each.may_be_served_by_others = True
