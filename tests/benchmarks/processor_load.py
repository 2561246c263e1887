"""One load through a Collector with no processor, with gen_ai_work, and with groupbytrace. Linux only.

Run: make bench-processor

Each Collector receives OTLP over HTTP, batches, and exports over gRPC with gzip to another on loopback. A trace is
eight spans from two processes. Half of the agents' runs are chosen by a selector, and three in four are held, for 5
seconds and with no storage. Every span has to arrive. The loads are 100,000 traces at 5,000 a second with 320 bytes a
span, 50,000 with messages at 2,500 a second with 730 bytes a span, and 100,000 mixed ones. Figures are medians of three
interleaved pairs, but groupbytrace and the million traces run once.
"""

import argparse
import http.client
import json
import os
import random
import re
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.collector import Collector
from tests.support.processor import GATEWAY, own_metric
from tests.support.servers import eventually

TRACES_IN_A_BATCH, SPANS_IN_A_TRACE = 64, 8
WAIT = "5s"
RULE = {
    "conditions": ['span.attributes["gen_ai.operation.name"] == "invoke_agent"'],
    "expectation": "required",
    "acknowledged": ['span.attributes["http.request.method"] == "PUT"'],
}
PROCESSORS = {
    "none": {},
    "gen_ai_work": {"gen_ai_work": {"grace_period": WAIT, "runs": [RULE]}},
    "groupbytrace": {"groupbytrace": {"wait_duration": WAIT}},
}
INTERNAL, SERVER, CLIENT = 1, 2, 3
WORDS = [f"word{number}" for number in range(200)]


class Load(NamedTuple):
    title: str
    with_messages: bool = False
    one_agent_in: int = 1
    share: float = 1
    """Of the traces and of the rate, so that the machine keeps up."""


LOADS = (
    Load("agents, with no messages"),
    Load("agents, with messages", with_messages=True, share=0.5),
    Load("one agent's trace in eight, among those of web services", one_agent_in=8),
)


def spans_of_a_service(number):
    web = {"http.request.method": "GET", "http.route": "/orders/{id}", "url.path": f"/orders/{number}"}
    web |= {"server.address": "orders.internal", "server.port": 443, "http.response.status_code": 200}
    query = {"db.system.name": "postgresql", "db.namespace": "shop", "db.collection.name": "orders"}
    query |= {"db.query.text": "SELECT id, total FROM orders WHERE id = $1", "server.address": "db.internal"}
    served = [("server", own, 3, CLIENT, query) for own in (4, 5, 6)] + [("server", 3, 2, SERVER, web)]
    asking = [("agent", own, 1, CLIENT, query) for own in (7, 8)] + [("agent", 2, 1, CLIENT, web)]
    return [*served, *asking, ("agent", 1, 0, SERVER, web)]


def spans_of(number):
    """(process, id, parent, kind, attributes). Half of the agents have effectspan, and half of all runs are silent."""
    has_sdk, is_honest = number % 2, number // 2 % 2
    model = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "gpt-4o-mini",
        "gen_ai.response.id": f"chatcmpl-{number:024x}",
        "gen_ai.usage.input_tokens": 1000 + number,
        "gen_ai.usage.output_tokens": 50 + number,
    }
    web = {"server.address": "reports.internal", "server.port": 443, "http.response.status_code": 200}
    post = web | {"http.request.method": "POST", "url.full": "https://reports.internal/rpc"}
    run = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "reporter"}
    call = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "save"}
    served = post | {"http.request.method": "PUT"} if is_honest and not has_sdk else post
    if has_sdk:
        gap = {"observation.status": "partial", "observation.gaps": ["save used an unknown network client"]}
        wrote = {"effect.count": 1, "artifact.uris": [f"file:///reports/{number}.md"], "effect.kinds": ["file"]}
        run |= facts("run", "reporter", gap | {"tool_call.count": 1})
        served = call | facts("tool", "save", wrote if is_honest else {})
        call |= facts("tool", "save", gap)
    return [
        ("server", 8, 7, SERVER, served),
        ("agent", 3, 2, CLIENT, post),
        ("agent", 2, 1, CLIENT, model | {"gen_ai.response.finish_reasons": ["tool_calls"]}),
        ("agent", 7, 4, CLIENT, post),
        ("agent", 4, 1, INTERNAL, call),
        ("agent", 6, 5, CLIENT, post),
        ("agent", 5, 1, CLIENT, model | {"gen_ai.response.finish_reasons": ["stop"]}),
        ("agent", 1, 0, INTERNAL, run),
    ]


def facts(level, name, more):
    seen = {"observation.scopes": ["tool calls"], "observation.status": "complete", "effect.count": 0}
    judged = {"verdict": "unknown", "flagged": False, "verdict_source": "sdk", "explanation": "No effect was seen."}
    ours = {"level": level, "name": name, "finish_reason": "success"} | seen | judged | more
    return {f"gen_ai.work.{key}": value for key, value in ours.items()}


def put(pairs, attributes):
    for key, value in attributes.items():
        target = pairs.add(key=key).value
        if isinstance(value, list):
            target.array_value.values.add(string_value=value[0])
        else:
            setattr(target, {str: "string_value", int: "int_value", bool: "bool_value"}[type(value)], value)


def messages(chance):
    """About 1 KB, as when content is captured. Most of it is the same each time, as a system prompt is."""

    def said(role, words):
        return {"role": role, "parts": [{"type": "text", "content": " ".join(words)}]}

    asked = [said("system", WORDS[:90]), said("user", chance.choices(WORDS, k=10))]
    answered = [said("assistant", chance.choices(WORDS, k=20))]
    return {"gen_ai.input.messages": json.dumps(asked), "gen_ai.output.messages": json.dumps(answered)}


def batches(count, load):
    """One request, whose trace ids are made new each time by replacing their first half."""
    chance, request, scopes = random.Random(0), ExportTraceServiceRequest(), {}
    for process in ("server", "agent"):
        resource = request.resource_spans.add()
        put(resource.resource.attributes, {"service.name": process, "telemetry.sdk.language": "python"})
        scopes[process] = resource.scope_spans.add()
    half, began = chance.randbytes(8), time.time_ns()
    for number in range(TRACES_IN_A_BATCH):
        trace, ids = half + chance.randbytes(8), [b"", *(chance.randbytes(8) for _ in range(SPANS_IN_A_TRACE))]
        agent, is_a_service = divmod(number, load.one_agent_in)
        for process, own, parent, kind, attributes in spans_of_a_service(number) if is_a_service else spans_of(agent):
            span = scopes[process].spans.add(trace_id=trace, span_id=ids[own], parent_span_id=ids[parent], kind=kind)
            span.name = attributes.get("gen_ai.operation.name", "POST")
            span.start_time_unix_nano, span.end_time_unix_nano = began + own * 1000, began + 10**6 + own
            put(span.attributes, attributes)
            if load.with_messages and span.name in ("chat", "invoke_agent"):
                put(span.attributes, messages(chance))
    template = request.SerializeToString()
    return (template.replace(half, chance.randbytes(8)) for _ in range(count))


class Result(NamedTuple):
    spans_per_cpu_second: float
    peak_mib: float


def collector(folder, processors, exporters):
    folder.mkdir()
    pipeline = {"processors": list(processors), "exporters": list(exporters)}
    config = {"processors": processors, "exporters": exporters, "service": {"pipelines": {"traces": pipeline}}}
    server = Collector(folder, [GATEWAY, config], traces_port=1)
    server.ports = [server.port[name] for name in ("otlp_http", "otlp_grpc", "telemetry")]
    return server


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def send(port, bodies, rate):
    connection, start = http.client.HTTPConnection("127.0.0.1", port, timeout=60), time.monotonic()
    for number, body in enumerate(bodies):
        time.sleep(max(0, start + number * TRACES_IN_A_BATCH / rate - time.monotonic()))
        connection.request("POST", "/v1/traces", body, {"Content-Type": "application/x-protobuf"})
        reply = connection.getresponse()
        answer = reply.read()
        assert reply.status == 200, answer
    connection.close()


def measure(name, traces, rate, load):
    traces, rate = int(traces * load.share), rate * load.share
    count = traces // TRACES_IN_A_BATCH
    spans = count * TRACES_IN_A_BATCH * SPANS_IN_A_TRACE
    with tempfile.TemporaryDirectory() as scratch, collector(Path(scratch, "sink"), {}, {"nop": {}}) as sink:
        onward = {
            "endpoint": f"127.0.0.1:{sink.port['otlp_grpc']}",
            "tls": {"insecure": True},
            "sending_queue": {"block_on_overflow": True},
        }
        # Without batch, groupbytrace would be charged for a request for each trace. The sink takes 4 MiB in one.
        batch = {"send_batch_size": 2048, "send_batch_max_size": 2048} if load.with_messages else {}
        processors = PROCESSORS[name] | {"batch": batch}
        with collector(Path(scratch, "tested"), processors, {"otlp_grpc": onward}) as tested:
            before = cpu_seconds(tested.process)
            send(tested.port["otlp_http"], batches(count, load), rate)
            eventually(lambda: own_metric(sink, "receiver_accepted_spans"), lambda arrived: arrived == spans)
            spent = cpu_seconds(tested.process) - before
            peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{tested.process.pid}/status").read_text())
            assert own_metric(tested, "processor_gen_ai_work_early_releases") == 0, "it saved work by overloading"
    result = Result(spans / spent, int(peak[1]) / 1024)
    print(f"{name:13}{traces:>10,} traces {result[0]:>9,.0f} spans a CPU second {result[1]:>6.0f} MiB", flush=True)
    return result


def compare(rounds, *load):
    """The median ratio of the processor's throughput to that of none, and the processor's median peak."""
    pairs = [(measure("none", *load), measure("gen_ai_work", *load)) for _ in range(rounds)]
    ratios = (ours.spans_per_cpu_second / none.spans_per_cpu_second for none, ours in pairs)
    return statistics.median(ratios), statistics.median(ours.peak_mib for _, ours in pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traces", type=int, default=100_000, help="enough to fill max_evidence_mib")
    parser.add_argument("--rate", type=int, default=5000, help="traces a second")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    traces, rate = options.traces, options.rate

    for load in LOADS:
        print(f"{load.title}:")
        speed, peak = compare(options.rounds, traces, rate, load)
        grouped = measure("groupbytrace", traces, rate, load)
        print(f"  throughput, of that with no processor: {speed:.0%} (aim: 85%)")
        print(f"  memory, of groupbytrace's: {peak / grouped.peak_mib:.0%}")
        if load is LOADS[0]:
            tenfold = measure("gen_ai_work", 10 * traces, rate, load)
            print(f"  memory at ten times the traces: {tenfold.peak_mib / peak:.0%}")


if __name__ == "__main__":
    main()
