"""One request to a model and its reply, and the wrappers that tell its run of them."""

from collections.abc import Callable
from typing import Any

from effectspan.context.operations import muted
from effectspan.context.stand_ins import Wrapper
from effectspan.faults import Guard
from effectspan.integrations.agent_runs import guarded
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.loops import open_loops
from effectspan.integrations.loops.listener import Listener
from effectspan.integrations.loops.loop import Loop
from effectspan.integrations.loops.replies import ModelReply
from effectspan.integrations.loops.requests import ModelRequest
from effectspan.integrations.loops.transcript import Transcript


class ModelCall:
    """After `hear`, `fail` or `close`, call `settle` or its async form, which ends the run if that was its end."""

    def __init__(self, run: Listener, request: ModelRequest, *, is_first: bool) -> None:
        self._run = run
        self._request = request
        self._is_first = is_first
        self._reply = ModelReply()
        self._error: BaseException | None = None
        self._ends_the_run = self._is_closed = False

    def send(self) -> None:
        if self._is_first:
            self._run.start()
        self._ask()

    async def send_async(self) -> None:
        if self._is_first:
            await self._run.start_async()
        self._ask()

    def hear(self, data: object) -> None:
        """Take in the whole reply, or one event of its stream."""
        if self._is_heard:
            with muted(), guarded("reading a model's reply", self._run.recorder):
                self._reply.add(data)
                self._run.hearing(self._reply)
                self._ends_the_run = self._run.is_over
                if self._reply.is_complete and isinstance(self._run, Loop) and self._run.has_a_last_word:
                    open_loops.end_in_time(self._run)

    def close(self) -> None:
        """The provider has said that the stream is over. Some give no reason why."""
        self._reply.is_complete = True
        self.hear(None)

    def fail(self, error: BaseException) -> None:
        if self._is_heard and not self._reply.is_complete:
            with guarded("reading a model's error", self._run.recorder):
                if self._run.failed(error):
                    self._ends_the_run, self._error = True, error
            self._is_closed = True

    def settle(self) -> None:
        if self._ends_the_run:
            self._run.end(self._let_go())

    async def settle_async(self) -> None:
        if self._ends_the_run:
            await self._run.end_async(self._let_go())

    @property
    def _is_heard(self) -> bool:
        """A stream may be read on after its run has ended, or has made its next request."""
        return not (self._is_closed or self._ends_the_run) and self._run.request is self._request

    def _ask(self) -> None:
        with guarded("following a loop", self._run.recorder):
            if self._is_first and isinstance(self._run, Loop):
                open_loops.started(self._run)
            self._run.asking(self._request)

    def _let_go(self) -> BaseException | None:
        error, self._error, self._ends_the_run, self._is_closed = self._error, None, False, True
        open_loops.forget(self._run)
        return error


BodyOf = Callable[[Arguments, Keywords], object]
"""Gives the request's body, or None if this is no call of a model."""
Listen = Callable[[ModelCall, Any], None]
"""Makes the call hear the result, now or as it is read."""


def function(body_of: BodyOf, listen: Listen) -> Wrapper:
    """The call itself is muted: it is no work, and a client that it uses in turn is not followed again."""

    def wrapper(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
        if (call := _new_call(body_of, args, kwargs)) is None:
            return wrapped(*args, **kwargs)
        call.send()
        try:
            with muted():
                result = wrapped(*args, **kwargs)
            with Guard("listening to a model's reply"):
                listen(call, result)
            return result
        except BaseException as error:
            call.fail(error)
            raise
        finally:
            call.settle()

    return wrapper


def coroutine(body_of: BodyOf, listen: Listen) -> Wrapper:
    async def wrapper(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
        if (call := _new_call(body_of, args, kwargs)) is None:
            return await wrapped(*args, **kwargs)
        await call.send_async()
        try:
            with muted():
                result = await wrapped(*args, **kwargs)
            with Guard("listening to a model's reply"):
                listen(call, result)
            return result
        except BaseException as error:
            call.fail(error)
            raise
        finally:
            await call.settle_async()

    return wrapper


def _new_call(body_of: BodyOf, args: Arguments, kwargs: Keywords) -> ModelCall | None:
    with guarded("reading a request to a model"):
        if open_loops.may_follow() and (body := body_of(args, kwargs)) is not None:
            request = ModelRequest.read(body)
            run, is_new = open_loops.run_of(request, Transcript(body))
            return ModelCall(run, request, is_first=is_new) if run else None
    return None
