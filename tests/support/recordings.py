"""Small recorded traces, written as stock instrumentations write them."""

import itertools
import json

from effectspan.otlp.spans import SpanRecord, to_json

SECOND = 10**9
EPOCH = 1_790_000_000 * SECOND
LANGCHAIN = "opentelemetry.instrumentation.genai.langchain"


def span(name, attributes, *children, error=None, events=(), scope=None):
    return {
        "name": name,
        "attributes": attributes,
        "children": children,
        "error": error,
        "events": events,
        "scope": scope,
    }


def agent(*children, name="reporter", attributes=None, **more):
    own = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    return span(f"invoke_agent {name}", own | (attributes or {}), *children, **more)


def chat(reason="stop", text=None, attributes=None, **more):
    own = {"gen_ai.operation.name": "chat", "gen_ai.response.finish_reasons": [reason]}
    if text is not None:
        own["gen_ai.output.messages"] = json.dumps(
            [{"role": "assistant", "parts": [{"type": "text", "content": text}]}]
        )
    return span("chat model", own | (attributes or {}), **more)


def tool(name, *children, attributes=None, **more):
    own = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return span(f"execute_tool {name}", own | (attributes or {}), *children, **more)


def calling(*tools, text="Done, I wrote the report.", **more):
    """An agent that calls each tool in a turn of its own, and then answers."""
    return agent(*(step for call in tools for step in (chat("tool_calls"), call)), chat("stop", text), **more)


def work(**facts):
    """`gen_ai.work.*` attributes, with `__` for a dot."""
    return {f"gen_ai.work.{name.replace('__', '.')}": value for name, value in facts.items()}


def requests(root, trace=1, scope=LANGCHAIN):
    """One export request for each span, in the order in which they end. Siblings run one after another."""
    clock, ids = itertools.count(EPOCH + trace * 1000 * SECOND, SECOND), itertools.count(0xAB0000000000 + trace * 1000)

    def export(node, parent):
        record = SpanRecord(f"{trace:032x}", f"{next(ids):016x}", parent, node["name"], next(clock))
        for child in node["children"]:
            yield from export(child, record.span_id)
        record.end_time, record.attributes, record.resource = next(clock), node["attributes"], {"service.name": "shop"}
        request = json.loads(to_json(record))
        request["resourceSpans"][0]["scopeSpans"][0]["scope"] = {"name": node["scope"] or scope}
        if node["error"] is not None:
            span_of(request)["status"] = {"code": 2, "message": node["error"]}
        if node["events"]:
            span_of(request)["events"] = [{"name": name, "attributes": encoded(each)} for name, each in node["events"]]
        yield request

    return list(export(root, ""))


def span_of(request):
    return request["resourceSpans"][0]["scopeSpans"][0]["spans"][0]


def encoded(attributes):
    return span_of(json.loads(to_json(SpanRecord("", "", attributes=attributes))))["attributes"]


def json_lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)
