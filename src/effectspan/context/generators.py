"""Runs that were opened inside a generator.

Such a run leaves its context behind in the consumer at every `yield`. So while there is one, the stack says who is
working, and not the context.
"""

import inspect
import sys
import threading
from types import FrameType
from typing import TypeVar

from effectspan.context.imports import current_task

Key = TypeVar("Key")


class GeneratorRuns(dict[Key, tuple[int, object]]):
    """For each such run, the id of the generator's frame, and the thread or task that it shares its context with."""

    def note_opening(self, run: Key, frame: FrameType) -> None:
        """Remember the run, if `frame`, which opens it, is a generator's."""
        is_generator = frame.f_code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR)
        # A context manager's generator yields to the very code that the run is meant to cover.
        if is_generator and not (frame.f_back and frame.f_back.f_globals.get("__name__") == "contextlib"):
            self[run] = id(frame), _place()

    def on_the_stack(self) -> Key | None:
        """The innermost run whose generator is running this code."""
        by_frame = {frame_id: run for run, (frame_id, _) in self.copy().items()}
        frame: FrameType | None = sys._getframe()
        while frame and id(frame) not in by_frame:
            frame = frame.f_back
        return by_frame[id(frame)] if frame else None

    def is_suspended_here(self, run: Key) -> bool:
        """Whether its generator, which is not on the stack, left its context behind in this thread or task."""
        return self.get(run, (0, None))[1] == _place()


def _place() -> object:
    return threading.get_ident(), id(current_task())
