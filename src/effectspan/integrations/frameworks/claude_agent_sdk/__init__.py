"""The Claude Agent SDK. Its agent runs in another process, which we follow through its messages and its hooks."""

import sys
from functools import partial
from importlib import import_module
from typing import Any

import wrapt

from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, hook_points, hooks
from effectspan.integrations.frameworks.claude_agent_sdk import spans
from effectspan.integrations.frameworks.claude_agent_sdk.conversation import Conversation
from effectspan.integrations.frameworks.claude_agent_sdk.tools import FRAMEWORK
from effectspan.integrations.frameworks.claude_agent_sdk.turn import ClaudeRun
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.observers.commands import lasting
from effectspan.runs.wrapping import within

_CONVERSATION = "_effectspan_conversation"


def install(patches: Patches) -> None:
    # Applications import `query` by name, often before we could wrap it.
    one_shot = import_module("claude_agent_sdk._internal.client").InternalClient
    patches.wrap(one_shot, "process_query", _asking_once)
    patches.wrap(import_module("claude_agent_sdk").ClaudeSDKClient, "query", _prompting)
    protocol = import_module("claude_agent_sdk._internal.query").Query
    patches.wrap(protocol, "start", partial(_starting, patches))
    readers = (f"{protocol.__module__}:Query.{name}" for name in ("receive_frame", "receive_messages"))
    hook_points.wrap(patches, _receiving, *readers)
    patches.wrap(protocol, "_handle_sdk_mcp_request", _serving)
    patches.wrap(protocol, "close", _closing)
    spans.install(patches)


class _OneShot(wrapt.ObjectProxy):  # type: ignore[type-arg]
    """Begins a turn before the program starts, so that the program's spans, and a failure to start, belong to it.

    Not a generator: an event loop that shuts down logs an error for each nested one that was left unfinished.
    """

    _self_has_begun = False
    _self_prompt: object = None

    def __aiter__(self) -> "_OneShot":
        return self

    async def __anext__(self) -> Any:
        turn = None
        if not self._self_has_begun:
            self._self_has_begun = True
            with agent_runs.guarded("beginning a run"):
                turn = ClaudeRun()
                turn.prompt = self._self_prompt
                await turn.start_async()
        try:
            with within(turn):
                return await anext(self.__wrapped__)
        except BaseException as error:
            if turn:
                turn.end(error)
            raise


def _asking_once(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> _OneShot:
    messages = _OneShot(wrapped(*args, **kwargs))
    messages._self_prompt = hooks.argument(args, kwargs, 0, "prompt")
    return messages


def _conversation(protocol: Any) -> Conversation | None:
    return getattr(protocol, _CONVERSATION, None)


def _starting(patches: Patches, wrapped: Any, protocol: Any, args: Arguments, kwargs: Keywords) -> Any:
    with agent_runs.guarded("following the Claude program"):
        turn = agent_runs.running(FRAMEWORK)
        first = turn if isinstance(turn, ClaudeRun) and turn.protocol is None else None
        setattr(protocol, _CONVERSATION, Conversation(protocol, first, patches))
        process = getattr(protocol.transport, "_process", None)  # An application's own transport may have none.
        if child := lasting.children.get(getattr(process, "pid", 0)):
            child.is_the_agent = True
    return wrapped(*args, **kwargs)


def _prompting(wrapped: Any, client: Any, args: Arguments, kwargs: Keywords) -> Any:
    if conversation := _conversation(getattr(client, "_query", None)):
        conversation.prompted(hooks.argument(args, kwargs, 0, "prompt"))
    return wrapped(*args, **kwargs)


def _receiving(wrapped: Any, protocol: Any, args: Arguments, kwargs: Keywords) -> Any:
    if conversation := _conversation(protocol):
        conversation.receiving()
    return wrapped(*args, **kwargs)


async def _serving(wrapped: Any, protocol: Any, args: Arguments, kwargs: Keywords) -> Any:
    """A tool of an SDK MCP server runs in this process, as part of the call that a hook announced."""
    conversation, request = _conversation(protocol), None
    with agent_runs.guarded("reading an MCP request"):
        if conversation and conversation.turn:
            request = conversation.turn.request_for(hooks.argument(args, kwargs, 1, "message"))
    if request is None:
        return await wrapped(*args, **kwargs)
    with request.sending():
        return await wrapped(*args, **kwargs)


def _closing(wrapped: Any, protocol: Any, args: Arguments, kwargs: Keywords) -> Any:
    """The SDK closes in a `finally`, so the exception in flight says why. A loop that shuts down may not wait."""
    if conversation := _conversation(protocol):
        conversation.stopped(sys.exception() or GeneratorExit())
    return wrapped(*args, **kwargs)
