"""Work that is handed to another process is a gap, even when the worker was already running."""

from concurrent.futures.process import ProcessPoolExecutor

from effectspan.observers.intercept.multiprocessing import handing_over
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(ProcessPoolExecutor, "submit", handing_over)
