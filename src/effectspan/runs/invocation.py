"""One call of the host's code, and how it starts and ends its recorder."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import effectspan.context.patch  # noqa: F401 (a host loads wrapt at start-up, and not under the mocks of its first run)
from effectspan.context import operations
from effectspan.context.imports import imported
from effectspan.interruptions import pass_on
from effectspan.model.values import FinishReason
from effectspan.runs.recorder import Recorder, finish_reason_of

Result = TypeVar("Result")


class Invocation:
    """Turns a call's return or exception into a finish reason. The async forms keep slow steps off the event loop."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._was_muted = operations.is_muted()

    def start(self) -> None:
        try:
            self.recorder.start()
        except BaseException as interruption:
            self.end_interrupted(interruption)
            raise

    def end(self, error: BaseException | None) -> None:
        try:
            self.recorder.finish(finish_reason_of(error), error)
        except BaseException as interruption:
            self.end_interrupted(interruption)
            raise
        if error is not None and not self._was_muted:
            operations.unmute()

    def end_interrupted(self, interruption: BaseException) -> None:
        """End it, if it hasn't ended, after an exception such as a time limit's has struck in our own code."""
        try:
            self.recorder.finish(finish_reason_of(interruption), interruption)
        finally:
            self.recorder.operation.close()
            if not self._was_muted:
                operations.unmute()

    async def start_async(self) -> None:
        if not self.may_block():
            self.start()
            return
        if trio := _running_trio():
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(self.start)
            return
        starting = asyncio.ensure_future(off_the_loop(self.start))
        try:
            await asyncio.shield(starting)
        except asyncio.CancelledError:
            starting.add_done_callback(lambda _: self.recorder.finish(FinishReason.CANCELLED))
            raise

    async def end_async(self, error: BaseException | None) -> None:
        # Code that is being cancelled or closed may not get to wait again.
        if not self.may_block() or finish_reason_of(error) is FinishReason.CANCELLED:
            self.end(error)
        elif trio := _running_trio():
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(self.end, error)
        else:
            await asyncio.shield(off_the_loop(partial(self.end, error)))

    def may_block(self) -> bool:
        """Whether scans or checks could hold up an event loop."""
        try:
            return self.recorder.is_slow and bool(_running_trio() or asyncio.current_task())
        except RuntimeError:
            pass_on()
            return False


async def off_the_loop(step: Callable[[], Result]) -> Result:
    """Take a step on a thread, or here if there is none to be had, as when the main thread has ended."""
    taken = threading.Lock()  # A pool that could not start a thread has the step in its queue all the same.

    def take() -> Result | None:
        return step() if taken.acquire(blocking=False) else None

    try:
        return cast(Result, await asyncio.to_thread(take))
    except RuntimeError:
        pass_on()
        if not taken.acquire(blocking=False):
            raise
        return step()


def _running_trio() -> Any:
    """The module, if this code is in one of its tasks."""
    trio = imported("trio")
    try:
        return trio and trio.lowlevel.current_task() and trio
    except RuntimeError:
        pass_on()
        return None
