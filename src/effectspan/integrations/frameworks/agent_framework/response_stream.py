"""Follows Agent Framework's `ResponseStream`, which is no generator, through the hooks that it offers."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

from effectspan.context.patching import Patches
from effectspan.integrations.agent_runs import AgentRun, guarded
from effectspan.runs.wrapping import within

Reader = Callable[[list[Any], bool], None]
"""Takes the items so far, and whether the stream was exhausted."""


_FOLLOWERS = "_effectspan_followers"


def install(patches: Patches) -> None:
    """Older releases have no hook around each pull, so there the stream's own methods are wrapped."""
    stream = import_module("agent_framework").ResponseStream
    if not hasattr(stream, "with_pull_context_manager"):
        patches.wrap(stream, "__anext__", _pulling)
        patches.wrap(stream, "_get_stream", _pulling)


async def _pulling(wrapped: Any, stream: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    followers = vars(stream).get(_FOLLOWERS, ())
    try:
        with ExitStack() as pulls:
            for follower in followers:
                pulls.enter_context(follower.pulling())
            return await wrapped(*args, **kwargs)
    except StopAsyncIteration:
        for follower in reversed(followers):
            await follower.close()
        raise


def follow(run: AgentRun, make: Callable[[], Any], read: Reader) -> Any:
    """Gives the framework's own stream, and ends `run` with it."""
    run.start()
    try:
        with within(run):  # An agent's span starts at once.
            stream = make()
    except BaseException as error:
        run.end(error)
        raise
    with guarded("following a stream", run.recorder) as guard:
        follower = _Follower(run, stream._updates, read)
        if hasattr(stream, "with_pull_context_manager"):
            stream.with_pull_context_manager(follower.pulling).with_cleanup_hook(follower.close)
        else:
            vars(stream).setdefault(_FOLLOWERS, []).insert(0, follower)
        weakref.finalize(stream, follower.end)
    if guard.fault:
        run.end(None)
    return stream


class _Follower:
    """It must not refer to the stream: a workflow is busy until its stream is freed."""

    def __init__(self, run: AgentRun, items: list[Any], read: Reader) -> None:
        self._run, self._items, self._read = run, items, read
        self._is_exhausted = False

    @contextmanager
    def pulling(self) -> Iterator[None]:
        try:
            with within(self._run):
                yield
        except StopAsyncIteration:
            self._is_exhausted = True
            raise
        except BaseException as error:
            self.end(error)
            raise

    async def close(self) -> None:
        if self._read_if_open():
            await self._run.end_async(None if self._is_exhausted else GeneratorExit())

    def end(self, error: BaseException | None = None) -> None:
        if self._read_if_open():
            self._run.end(error or GeneratorExit())

    def _read_if_open(self) -> bool:
        if is_open := self._run.recorder.operation.is_open:
            with guarded("reading a framework's result", self._run.recorder):
                self._read(self._items, self._is_exhausted)
        return is_open
