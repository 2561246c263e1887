"""Loops as people write them, on each SDK. Each takes the function that asks the model, and gives the last message."""

import asyncio
import json
import ssl
from contextlib import suppress
from pathlib import Path

import anthropic
import openai

PARAMETERS = {"type": "object", "properties": {"path": {"type": "string"}}}
CHAT_TOOLS = [{"type": "function", "function": {"name": "save", "parameters": PARAMETERS}}]
RESPONSE_TOOLS = [{"type": "function", "name": "save", "parameters": PARAMETERS}]
CLAUDE_TOOLS = [{"name": "save", "input_schema": PARAMETERS}]
_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # With no certificates, which take longer to read than a whole loop.
HONEST, SILENT = "out/report.md", "missing/report.md"


def save(path: str) -> str:
    """Save the report.

    Args:
        path: Where to.
    """
    with suppress(OSError):
        Path(path).write_text("Total: 42")
    return "ok"


def client(url, kind=openai.OpenAI):
    is_async = kind in (openai.AsyncOpenAI, anthropic.AsyncAnthropic)
    sdk = openai if kind in (openai.OpenAI, openai.AsyncOpenAI) else anthropic
    http = (sdk.DefaultAsyncHttpxClient if is_async else sdk.DefaultHttpxClient)(verify=_TLS, trust_env=False)
    return kind(base_url=url, api_key="scripted", max_retries=0, http_client=http)


def opening(task="Save the report."):
    return [{"role": "user", "content": task}]


def answer(messages, reply, tool=save):
    """Runs the reply's tools, and adds it and their results to the messages."""
    messages.append({"role": "assistant", "tool_calls": [each.model_dump() for each in reply.tool_calls]})
    for each in reply.tool_calls:
        result = tool(**json.loads(each.function.arguments))
        messages.append({"role": "tool", "tool_call_id": each.id, "content": result})


def chat_loop(ask, task="Save the report.", tool=save, turns=9):
    """`ask` takes a request's arguments, and gives a completion."""
    messages = opening(task)
    for _ in range(turns):
        reply = ask(model="m", messages=messages, tools=CHAT_TOOLS).choices[0].message
        if not reply.tool_calls:
            return reply.content
        answer(messages, reply, tool)
    return None


async def async_chat_loop(ask, task="Save the report.", tool=save):
    messages = opening(task)
    while (reply := (await ask(model="m", messages=messages, tools=CHAT_TOOLS)).choices[0].message).tool_calls:
        await asyncio.sleep(0)
        answer(messages, reply, tool)
    return reply.content


def outputs_of(response):
    calls = [item for item in response.output if item.type == "function_call"]
    return [
        {"type": "function_call_output", "call_id": each.call_id, "output": save(**json.loads(each.arguments))}
        for each in calls
    ]


def responses_loop(ask, *, stored=False):
    request = {"input": opening()}
    while outputs := outputs_of(response := ask(model="m", tools=RESPONSE_TOOLS, **request)):
        if stored:
            request = {"input": outputs, "previous_response_id": response.id}
        else:
            request["input"] += [*response.output, *outputs]
    return response.output[-1].content[0].text


async def async_responses_loop(ask):
    request = {"input": "Save the report."}
    while outputs := outputs_of(response := await ask(model="m", tools=RESPONSE_TOOLS, **request)):
        request = {"input": outputs, "previous_response_id": response.id}
    return response.output[-1].content[0].text


def _results(messages, reply):
    calls = [block for block in reply.content if block.type == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": each.id, "content": save(**each.input)} for each in calls]
    messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
    return results


def messages_loop(ask):
    messages = opening()
    while _results(messages, reply := ask(model="m", max_tokens=9, messages=messages, tools=CLAUDE_TOOLS)):
        pass
    return reply.content[0].text


async def async_messages_loop(ask):
    messages = opening()
    while _results(messages, reply := await ask(model="m", max_tokens=9, messages=messages, tools=CLAUDE_TOOLS)):
        pass
    return reply.content[0].text


def outcomes(telemetry):
    """The finish reason, the verdict and the number of tool calls of each run."""
    return [(run.get("finish_reason"), run["verdict"], run["tool_call.count"]) for run in telemetry.facts("run")]
