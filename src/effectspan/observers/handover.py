"""A worker has the context of the run that started it, but a queue can bring it other runs' jobs."""

import weakref
from typing import Any

from effectspan.observers import activity
from effectspan.observers.files.writes import writes_of
from effectspan.observers.patching import Wrapper

_PRODUCER, _CONSUMER = "_effectspan_producer", "_effectspan_consumer"


def _using(role: str) -> Wrapper:
    def wrapper(wrapped: Any, queue: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        user = activity.active.get()
        # A last-in-first-out queue is a pool of connections, and carries no jobs.
        if user and hasattr(queue, "__dict__") and not (activity.is_muted() or type(queue).__name__ == "LifoQueue"):
            notes = vars(queue)
            notes[role] = weakref.ref(user)
            if _PRODUCER in notes and _CONSUMER in notes:
                _doubt(notes[_PRODUCER](), notes[_CONSUMER]())
        return wrapped(*args, **kwargs)

    return wrapper


def _doubt(producer: activity.Activity | None, consumer: activity.Activity | None) -> None:
    theirs = consumer.beneficiaries() if consumer else []
    if producer and theirs and theirs[-1] not in producer.beneficiaries():
        producer.add_gap("queued work for a worker that belongs to another run")
        for each in producer.beneficiaries():
            writes_of(each).may_be_served_by_others = True


putting, getting = _using(_PRODUCER), _using(_CONSUMER)
