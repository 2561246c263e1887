"""`effectspan check` on a large file, beside parsing the same file with orjson.

python -m tests.benchmarks.check_speed [--spans N] [--rounds N] [SHAPE...]

Times are CPU seconds, the lower of two interleaved rounds. The target is 4x. What `messages` takes beyond `repeated` is
the cost of reading each run's claim.
"""

import argparse
import itertools
import json
import random
import tempfile
from pathlib import Path

import orjson

from effectspan.model.effects import Effect, Observation
from effectspan.model.facts import Facts
from tests.benchmarks.child_cost import measure
from tests.support.recordings import EPOCH, LANGCHAIN, SECOND, encoded

BATCH = 512  # spans in a line, as the SDK's batch processor exports them
PARSE = "import orjson, sys\nfor line in open(sys.argv[1], 'rb'): orjson.loads(line)"
SHAPES = {
    "stock": "upstream's conventions, with message capture off",
    "messages": "the same with messages, and a different final message in each run",
    "repeated": "the same with one final message in all runs, which is read once",
    "judged": "the first, with effectspan's facts on each run and tool call",
}
MODEL = {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "openai",
    "gen_ai.request.model": "gpt-4o-mini",
    "gen_ai.response.model": "gpt-4o-mini-2024-07-18",
    "gen_ai.response.id": "chatcmpl-9f2c41d07be34a6f",
    "gen_ai.usage.input_tokens": 812,
    "gen_ai.usage.output_tokens": 64,
    "server.address": "models.example",
    "server.port": 443,
}


def messages(role, part):
    return json.dumps([{"role": role, "parts": [part]}])


def facts(level, name, wrote):
    effects = [Effect("file", "file:///srv/out/report.md", "created", digest="ab" * 32)] * wrote
    return Facts(level, name, "success", None, None, Observation(["file:///srv/out"], effects)).attributes()


def run_template(shape, writes):
    """The names and attributes of one run's spans: three tool calls, four model calls, and the agent."""
    prompt = messages("user", {"type": "text", "content": "Summarise this week's orders in the report. " * 12})
    answer = messages("assistant", {"type": "text", "content": "I wrote the report. It covers @ orders, by region."})
    answer = answer.replace("@", "1234") if shape == "repeated" else answer
    has_messages, spans = shape in ("messages", "repeated"), []
    for name in ("list_orders", "read_notes", "write_report" if writes else "read_notes", None):
        model = MODEL | {"gen_ai.response.finish_reasons": ["tool_calls" if name else "stop"]}
        call = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.type": "function"}
        call |= {"gen_ai.tool.call.id": "call_4be1f09c", "gen_ai.tool.description": "Works on the weekly report."}
        if has_messages:
            request = messages("assistant", {"type": "tool_call", "name": name, "arguments": {"path": "report.md"}})
            model |= {"gen_ai.input.messages": prompt, "gen_ai.output.messages": request if name else answer}
            call |= {"gen_ai.tool.call.arguments": '{"path": "report.md"}', "gen_ai.tool.call.result": "ok"}
        if shape == "judged" and name:
            call |= facts("tool", name, name == "write_report")
        spans += [("chat gpt-4o-mini", model)] + [(f"execute_tool {name}", call)] * bool(name)
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "reporter", "gen_ai.provider.name": "openai"}
    if has_messages:
        agent |= {"gen_ai.input.messages": prompt, "gen_ai.output.messages": answer}
    if shape == "judged":
        agent |= facts("run", "reporter", writes)
    return [
        (name, orjson.dumps(encoded(attributes))) for name, attributes in [*spans, ("invoke_agent reporter", agent)]
    ]


def spans(shape):
    """One run in ten calls no write tool."""
    bits = random.Random(0).getrandbits
    templates = {writes: run_template(shape, writes) for writes in (True, False)}
    for run in itertools.count():
        trace, root, start = f"{bits(128):032x}", f"{bits(64):016x}", EPOCH + run * SECOND
        template = templates[run % 10 > 0]
        for step, (name, attributes) in enumerate(template, 1):
            is_root = step == len(template)
            yield {
                "traceId": trace,
                "spanId": root if is_root else f"{bits(64):016x}",
                "parentSpanId": "" if is_root else root,
                "name": name,
                "kind": 1,
                "startTimeUnixNano": str(start if is_root else start + step * 1000),
                "endTimeUnixNano": str(start + step * 1000 + 900),
                "attributes": orjson.Fragment(attributes.replace(b"@", b"%d" % run)),
                "status": {},
            }


def write(path, shape, count):
    source = itertools.islice(spans(shape), count)
    resource = {"attributes": encoded({"service.name": "shop", "telemetry.sdk.language": "python"})}
    with path.open("wb") as file:
        while batch := list(itertools.islice(source, BATCH)):
            scopes = [{"scope": {"name": LANGCHAIN}, "spans": batch}]
            file.write(orjson.dumps({"resourceSpans": [{"resource": resource, "scopeSpans": scopes}]}) + b"\n")


def compare(shape, count, rounds, folder):
    path, output = folder / "spans.jsonl", folder / "output"
    write(path, shape, count)
    check = ["-m", "effectspan", "check", "--write-tool", "write_report", "--format", "json", str(path)]
    pairs = [(measure(["-c", PARSE, str(path)], output), measure(check, output)) for _ in range(rounds)]
    with output.open("rb") as results:
        flagged = sum(b'"verdict":"zero_effect"' in line for line in results)
    if flagged != (expected := (count // 8 + 9) // 10):
        raise SystemExit(f"{shape}: {flagged} runs were flagged, and not {expected}")
    parsing, checking = (min(pair[side][0] for pair in pairs) for side in (0, 1))
    memory, size = max(checked[1] for _, checked in pairs), path.stat().st_size / 2**20
    print(f"{shape:9} {size:7.0f} {parsing:9.1f} {checking:8.1f} {checking / parsing:6.1f}x {memory:8.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help="; ".join(f"{name}: {text}" for name, text in SHAPES.items()))
    parser.add_argument("--spans", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"unknown shape: {', '.join(unknown)}")
    print("shape     file MB  orjson s  check s   ratio  peak MB")
    for shape in options.shapes or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            compare(shape, options.spans, options.rounds, Path(folder))


if __name__ == "__main__":
    main()
