"""Langfuse's downloads, and what Python's console exporter prints."""

import io
import json

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

import effectspan
from effectspan.recorded.judged_runs import read_runs

DONE = "I have closed ticket 7."
ASKS = {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "close_ticket"}}]}


@pytest.fixture
def judged(tmp_path):
    def read(content, damage=None):
        (tmp_path / "t").write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
        on_damage = (lambda each: pytest.fail(str(each))) if damage is None else damage.append
        return [run.verdict for run in read_runs([tmp_path / "t"], write_tools=["close_ticket"], on_damage=on_damage)]

    return read


def observations(*steps, root="AGENT", output=DONE, **of_root):
    """Each step is a type, a name and an output, and perhaps more fields."""
    rows = []
    for number, (kind, name, said, *more) in enumerate([(root, "triage", output, of_root), *steps]):
        row = {"id": f"step-{number}", "traceId": "ticket-7", "type": kind, "name": name, "output": said}
        row |= {"startTime": f"2026-01-05T09:00:0{number}.000Z", "endTime": f"2026-01-05T09:00:0{number or 9}.500Z"}
        rows.append(row | {"parentObservationId": "step-0" if number else None} | (more[0] if more else {}))
    return rows


LOOKS, CLOSES = ("TOOL", "find_ticket", "open"), ("TOOL", "close_ticket", "ok")
SAYS = ("GENERATION", "chat", {"role": "assistant", "content": DONE})
FORMS = {
    "trace page": lambda rows: {"trace": {"id": "ticket-7"}, "observations": rows},
    "newer trace page": lambda rows: {"observations": rows, "scores": []},
    "trace API": lambda rows: {"id": "ticket-7", "observations": rows},
    "observations API": lambda rows: {"data": rows, "meta": {}},
    "table as JSON": lambda rows: rows,
    "table as JSON Lines": lambda rows: "".join(json.dumps(row) + "\n" for row in rows),
    "encoded outputs": lambda rows: [row | {"output": json.dumps(json.dumps(row["output"]))} for row in rows],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_of_langfuses(form, judged):
    assert judged(form(observations(LOOKS, SAYS))) == ["zero_effect"]
    assert judged(form(observations(CLOSES, SAYS))) == ["unknown"]


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        (observations((*CLOSES, {"level": "ERROR"}), SAYS), "zero_effect"),
        (observations(SAYS, root="SPAN", output=None), "zero_effect"),
        (observations(LOOKS, output={"messages": [{"type": "ai", "content": "It is open."}]}), "no_change"),
        (observations(LOOKS, ("SPAN", "close_ticket", "ok"), SAYS), "unknown"),
        (observations(("GENERATION", "chat", ASKS), SAYS), "unknown"),
        (observations(("GENERATION", "chat", None)), "unknown"),
        (observations(("GENERATION", "chat", ASKS), output=None), "paused"),
        (observations(LOOKS, endTime=None), "paused"),
        (observations(LOOKS, level="ERROR"), "failed"),
    ],
)
def test_what_langfuses_observations_show(rows, verdict, judged):
    assert judged(rows) == [verdict]


@pytest.mark.parametrize(
    "nest",
    [lambda facts: json.dumps({"attributes": facts}), lambda facts: {f"attributes.{key}": facts[key] for key in facts}],
)
def test_facts_survive_langfuses_metadata(nest, judged):
    facts = {"level": "run", "finish_reason": "success", "effect.count": "2", "observation.status": "complete"}
    metadata = nest({f"gen_ai.work.{key}": value for key, value in facts.items()})
    assert judged(observations(metadata=metadata)) == ["changed"]


def printed(tool, chatter=""):
    console = io.StringIO()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=console)))
    tracer = provider.get_tracer("app")
    with tracer.start_as_current_span("triage", attributes={"openinference.span.kind": "AGENT", "output.value": DONE}):
        for name in ("find_ticket", tool):
            console.write(chatter)
            tracer.start_span(name, attributes={"openinference.span.kind": "TOOL"}).end()
    return console.getvalue()


@pytest.mark.parametrize(
    "chatter", ["", "Looking.\n", '{"level": "info"}\n', "[12:00] no newline ", '{\n  "a": 1\n}\n']
)
def test_printed_spans_are_found_among_other_output(chatter, judged):
    assert judged(printed("find_ticket", chatter)) == ["zero_effect"]
    assert judged(printed("close_ticket", chatter)) == ["unknown"]


def test_a_printed_span_that_is_torn_is_reported_and_may_be_the_write(judged):
    damage = []
    assert judged(printed("close_ticket").replace('"kind"', 'Working.\n"kind"', 2), damage) == ["unknown"]
    assert len(damage) == 2


def test_our_own_printed_run_keeps_its_verdict(judged, work):
    console, provider = io.StringIO(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=console)))
    effectspan.instrument(tracer_provider=provider)
    with effectspan.run("job", expect=["out/a.md"]):
        (work / "out/a.md").write_text("x")
    assert judged(console.getvalue()) == ["verified"]
