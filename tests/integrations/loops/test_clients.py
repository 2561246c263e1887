"""Every way of calling a model gives an honest loop and a silent one their verdicts."""

import asyncio
from functools import partial

import anthropic
import litellm
import openai
import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState

from tests.support import anthropic_stub
from tests.support import loops as apps
from tests.support.frameworks import DONE
from tests.support.loops import HONEST, SILENT, client, outcomes
from tests.support.model_server import call, say

pytestmark = pytest.mark.parametrize(("path", "verdict"), [(HONEST, "changed"), (SILENT, "zero_effect")])


def joined(chunks):
    state = ChatCompletionStreamState()
    for chunk in chunks:
        state.handle_chunk(chunk)
    return state.get_final_completion()


def streamed(create):
    return lambda **request: joined(create(stream=True, **request))


def streamed_async(create, join=joined):
    async def ask(**request):
        return join([chunk async for chunk in await create(stream=True, **request)])

    return ask


def entered(manager, method):
    def ask(**request):
        with manager(**request) as opened:
            return getattr(opened, method)()

    return ask


def entered_async(manager, method):
    async def ask(**request):
        async with manager(**request) as opened:
            return await getattr(opened, method)()

    return ask


def raw(create):
    return lambda **request: create(**request).parse()


def strict(ask):
    tool = apps.CHAT_TOOLS[0]
    return lambda **request: ask(**request | {"tools": [tool | {"function": tool["function"] | {"strict": True}}]})


def last_event(create):
    return lambda **request: list(create(stream=True, **request))[-1].response


def timed(create):
    return lambda **request: asyncio.wait_for(create(**request), 60)


def finished(result):
    return asyncio.run(result) if asyncio.iscoroutine(result) else result


OPENAI = {
    "chat": lambda s, a: apps.chat_loop(s.chat.completions.create),
    "chat parse": lambda s, a: apps.chat_loop(strict(s.chat.completions.parse)),
    "chat stream=True": lambda s, a: apps.chat_loop(streamed(s.chat.completions.create)),
    "chat stream()": lambda s, a: apps.chat_loop(entered(s.chat.completions.stream, "get_final_completion")),
    "chat raw": lambda s, a: apps.chat_loop(raw(s.chat.completions.with_raw_response.create)),
    "chat raw stream": lambda s, a: apps.chat_loop(streamed(raw(s.chat.completions.with_raw_response.create))),
    "chat unread": lambda s, a: apps.chat_loop(entered(s.chat.completions.with_streaming_response.create, "parse")),
    "async chat": lambda s, a: apps.async_chat_loop(a.chat.completions.create),
    "async chat stream=True": lambda s, a: apps.async_chat_loop(streamed_async(a.chat.completions.create)),
    "async chat stream()": lambda s, a: apps.async_chat_loop(
        strict(entered_async(a.chat.completions.stream, "get_final_completion"))
    ),
    "async chat unread": lambda s, a: apps.async_chat_loop(
        entered_async(a.chat.completions.with_streaming_response.create, "parse")
    ),
    "wait_for": lambda s, a: apps.async_chat_loop(timed(a.chat.completions.create)),
    "to_thread": lambda s, a: apps.async_chat_loop(partial(asyncio.to_thread, s.chat.completions.create)),
    "responses": lambda s, a: apps.responses_loop(s.responses.create),
    "responses stored": lambda s, a: apps.responses_loop(s.responses.create, stored=True),
    "responses parse": lambda s, a: apps.responses_loop(s.responses.parse, stored=True),
    "responses stream=True": lambda s, a: apps.responses_loop(last_event(s.responses.create)),
    "responses stream()": lambda s, a: apps.responses_loop(
        entered(s.responses.stream, "get_final_response"), stored=True
    ),
    "async responses": lambda s, a: apps.async_responses_loop(a.responses.create),
    "async responses stream()": lambda s, a: apps.async_responses_loop(
        entered_async(a.responses.stream, "get_final_response")
    ),
}


@pytest.mark.parametrize("loop", OPENAI.values(), ids=OPENAI)
def test_openai(loop, path, verdict, model, telemetry):
    model.script(call("save", path=path), say(DONE))
    assert finished(loop(client(model.url), client(model.url, openai.AsyncOpenAI))) == DONE
    assert outcomes(telemetry) == [("success", verdict, 1)]
    assert telemetry.facts("run")[0]["claim.status"] == "done"
    assert telemetry.verdicts("tool") == [("save", verdict.replace("zero_effect", "no_change"))]
    assert telemetry.spans("tool")[0].parent.span_id == telemetry.spans("run")[0].context.span_id


def runner(sdk, tool, **options):
    return sdk.beta.messages.tool_runner(model="m", max_tokens=9, tools=[tool], messages=apps.opening(), **options)


async def async_runner(sdk, **options):
    async def save(path: str) -> str:
        """Save the report."""
        return apps.save(path)

    return (await runner(sdk, anthropic.beta_async_tool(save), **options).until_done()).content[0].text


ANTHROPIC = {
    "create": lambda s, a: apps.messages_loop(s.messages.create),
    "beta": lambda s, a: apps.messages_loop(s.beta.messages.create),
    "parse": lambda s, a: apps.messages_loop((s if hasattr(s.messages, "parse") else s.beta).messages.parse),
    "stream()": lambda s, a: apps.messages_loop(entered(s.messages.stream, "get_final_message")),
    "raw": lambda s, a: apps.messages_loop(raw(s.messages.with_raw_response.create)),
    "unread": lambda s, a: apps.messages_loop(entered(s.messages.with_streaming_response.create, "parse")),
    "async": lambda s, a: apps.async_messages_loop(a.messages.create),
    "async stream()": lambda s, a: apps.async_messages_loop(entered_async(a.messages.stream, "get_final_message")),
    "runner": lambda s, a: runner(s, anthropic.beta_tool(apps.save)).until_done().content[0].text,
    "streaming runner": lambda s, a: (
        runner(s, anthropic.beta_tool(apps.save), stream=True).until_done().content[0].text
    ),
    "async runner": lambda s, a: async_runner(a),
    "async streaming runner": lambda s, a: async_runner(a, stream=True),
}


@pytest.mark.parametrize("loop", ANTHROPIC.values(), ids=ANTHROPIC)
def test_anthropic(loop, path, verdict, claude, telemetry):
    claude.script(anthropic_stub.use("save", path=path), anthropic_stub.say(DONE))
    assert finished(loop(client(claude.url, anthropic.Anthropic), client(claude.url, anthropic.AsyncAnthropic))) == DONE
    assert outcomes(telemetry) == [("success", verdict, 1)]
    assert telemetry.facts("run")[0]["claim.status"] == "done"


LITELLM = {
    "completion": lambda to: apps.chat_loop(to(litellm.completion)),
    "streamed": lambda to: apps.chat_loop(
        lambda **request: litellm.stream_chunk_builder(list(to(litellm.completion)(stream=True, **request)))
    ),
    "acompletion": lambda to: apps.async_chat_loop(to(litellm.acompletion)),
    "async streamed": lambda to: apps.async_chat_loop(
        streamed_async(to(litellm.acompletion), litellm.stream_chunk_builder)
    ),
}
LITELLM_RESPONSES = {
    "responses": lambda to: apps.responses_loop(to(litellm.responses), stored=True),
    "streamed responses": lambda to: apps.responses_loop(last_event(to(litellm.responses)), stored=True),
    "aresponses": lambda to: apps.async_responses_loop(to(litellm.aresponses)),
}


def routed(name, url):
    return lambda ask: lambda **request: ask(**request | {"model": name, "api_base": url, "api_key": "scripted"})


@pytest.mark.parametrize("loop", (LITELLM | LITELLM_RESPONSES).values(), ids=LITELLM | LITELLM_RESPONSES)
def test_litellm_on_openai(loop, path, verdict, model, telemetry):
    model.script(call("save", path=path), say(DONE))
    assert finished(loop(routed("openai/gpt-4o", model.url))) == DONE
    assert outcomes(telemetry) == [("success", verdict, 1)]


@pytest.mark.parametrize("loop", LITELLM.values(), ids=LITELLM)
def test_litellm_on_a_provider_that_it_calls_itself(loop, path, verdict, claude, telemetry):
    claude.script(anthropic_stub.use("save", path=path), anthropic_stub.say(DONE))
    assert finished(loop(routed("anthropic/m", claude.url))) == DONE
    assert outcomes(telemetry) == [("success", verdict, 1)]


def test_litellms_router(path, verdict, model, telemetry):
    model.script(call("save", path=path), say(DONE))
    deployment = {"model": "openai/m", "api_base": model.url, "api_key": "scripted"}
    router = litellm.Router([{"model_name": "m", "litellm_params": deployment}])
    assert finished(apps.async_chat_loop(router.acompletion)) == DONE
    assert outcomes(telemetry) == [("success", verdict, 1)]
