"""Jobs that pass from one run to another's task."""

from asyncio.queues import Queue

from effectspan.observers.handover import getting, putting
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(Queue, "put_nowait", putting)
    patches.wrap(Queue, "get_nowait", getting)  # `get` ends by calling it, in the worker's context.
