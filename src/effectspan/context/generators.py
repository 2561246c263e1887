"""A run that is opened inside a generator leaves its context behind in the consumer at every `yield`.

So while there is such a run, the stack says who is working, and not the context.
"""

import inspect
import sys
import threading
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from effectspan.context.operations import Operation

open_in: dict["Operation", tuple[int, object]] = {}
"""For each such run, the id of the generator's frame, and the thread or task that it shares its context with."""


def note_opening(run: "Operation", frame: FrameType) -> None:
    is_generator = frame.f_code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR)
    # A context manager's generator yields to the very code that the run is meant to cover.
    if is_generator and not (frame.f_back and frame.f_back.f_globals.get("__name__") == "contextlib"):
        open_in[run] = id(frame), _place()


def corrected(current: "Operation | None", *, for_a_new_run: bool) -> "Operation | None":
    """A tool call outside every such generator stays with the context: a fixture or a dependency may have yielded."""
    by_frame = {frame_id: run for run, (frame_id, _) in open_in.copy().items()}
    frame: FrameType | None = sys._getframe()
    while frame and id(frame) not in by_frame:
        frame = frame.f_back
    if frame:
        running = by_frame[id(frame)]
        return current if current and (current is running or running in current.ancestors) else running
    while for_a_new_run and current and open_in.get(current, (0, None))[1] == _place():
        current = next(iter(current.open_ancestry()[1:]), None)
    return current


def _place() -> object:
    asyncio: Any = sys.modules.get("asyncio")
    task = asyncio.current_task() if asyncio and asyncio._get_running_loop() else None
    return threading.get_ident(), id(task)
