"""Spans that a real framework and the real SDK write now, in protobuf's JSON."""

import contextlib

import pytest
from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel
from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, Tool, UsageLimitExceeded, UsageLimits
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings

from effectspan.recorded.judged_runs import read_runs


class Summary(BaseModel):
    rows: int = 0


def write():
    return "ok"


def read():
    return "notes"


def ask_first():
    raise ApprovalRequired


def deploy():
    return "ok"


def record(turns, with_content):
    script = iter(turns)

    def respond(messages, info):
        turn = next(script)
        if isinstance(turn, str):
            return ModelResponse([TextPart(turn)], finish_reason="stop")
        return ModelResponse([ToolCallPart(name, {}) for name in turn], finish_reason="tool_call")

    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tools = [write, read, ask_first, Tool(deploy, requires_approval=True)]
    agent = Agent(FunctionModel(respond), tools=tools, output_type=[str, Summary, DeferredToolRequests])
    agent.instrument = InstrumentationSettings(tracer_provider=provider, include_content=with_content)
    with contextlib.suppress(UsageLimitExceeded):
        agent.run_sync("Write the report", usage_limits=UsageLimits(request_limit=3))
    return MessageToJson(encode_spans(exporter.get_finished_spans()))


@pytest.mark.parametrize(
    ("turns", "with_content", "without_content"),
    [
        ([["write"], "Done."], "unknown", "unknown"),
        ([["read"], "I wrote the report."], "zero_effect", "zero_effect"),
        (["Which folder should I use?"], "no_change", "zero_effect"),
        ([["read"]] * 3, "stopped_short", "stopped_short"),
        ([["deploy"]], "paused", "paused"),
        ([["read", "deploy"]], "paused", "unknown"),
        ([["ask_first"]], "paused", "paused"),
        ([["write"], ["final_result"]], "unknown", "paused"),
    ],
)
def test_pydantic_ai(tmp_path, turns, with_content, without_content):
    verdicts = []
    for captured in (True, False):
        (tmp_path / "trace.json").write_text(record(turns, captured))
        verdicts += [run.verdict for run in read_runs([tmp_path / "trace.json"], write_tools=["write"])]
    assert verdicts == [with_content, without_content]
