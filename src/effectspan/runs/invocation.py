"""One call of the host's code, and how it starts and ends its recorder."""

import asyncio

from effectspan.model.values import FinishReason
from effectspan.runs.recorder import Recorder, finish_reason_of


class Invocation:
    """Turns a call's return or exception into a finish reason. The async forms keep slow steps off the event loop."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    def start(self) -> None:
        self.recorder.start()

    def end(self, error: BaseException | None) -> None:
        self.recorder.finish(finish_reason_of(error), error)

    async def start_async(self) -> None:
        if not self.may_block():
            self.start()
            return
        starting = asyncio.ensure_future(asyncio.to_thread(self.start))
        try:
            await asyncio.shield(starting)
        except asyncio.CancelledError:
            starting.add_done_callback(lambda _: self.recorder.finish(FinishReason.CANCELLED))
            raise

    async def end_async(self, error: BaseException | None) -> None:
        # Code that is being cancelled or closed may not get to wait again.
        if not self.may_block() or finish_reason_of(error) is FinishReason.CANCELLED:
            self.end(error)
        else:
            await asyncio.shield(asyncio.to_thread(self.end, error))

    def may_block(self) -> bool:
        """Whether scans or checks could hold up an asyncio loop."""
        try:
            return self.recorder.is_slow and asyncio.current_task() is not None
        except RuntimeError:
            return False
