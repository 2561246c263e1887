"""Jobs that pass from one run to another's thread."""

from queue import Queue

from effectspan.observers.handover import getting, putting
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(Queue, "put", putting)
    patches.wrap(Queue, "get", getting)
