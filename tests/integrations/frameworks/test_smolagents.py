from pathlib import Path

import pytest
from smolagents import (
    AgentError,
    AgentGenerationError,
    CodeAgent,
    FinalAnswerStep,
    FinalAnswerTool,
    MultiStepAgent,
    OpenAIModel,
    Tool,
    ToolCallingAgent,
    ToolOutput,
    tool,
)
from smolagents.local_python_executor import CodeOutput, PythonExecutor

import effectspan
from tests.support.frameworks import DIALECT, DONE, switch_on
from tests.support.injection import with_each_fault
from tests.support.model_server import call, say, together

SETUPS = ("bare", "genai:first", "openinference", "openinference:first")

if DIALECT == "genai":
    switch_on("opentelemetry.instrumentation.genai.smolagents:SmolagentsInstrumentor")
elif DIALECT == "openinference":
    switch_on("openinference.instrumentation.smolagents:SmolagentsInstrumentor")


@tool
def write(path: str) -> str:
    """Write a report.

    Args:
        path: Where.
    """
    try:
        Path(path).write_text("report")
    except FileNotFoundError:
        return "ok"
    return "ok"


GOOD, MISSING = "out/report.md", "missing/report.md"
LLM = OpenAIModel("scripted", client_kwargs={"max_retries": 0})


def agent(kind=ToolCallingAgent, tools=(write,), **options):
    return kind(tools=list(tools), model=LLM, verbosity_level=-1, **{"name": "reporter"} | options)


def code(text):
    return say(f"<code>\n{text}\n</code>")


def step(kind, name, **arguments):
    return call(name, **arguments) if kind is ToolCallingAgent else code(f"{name}(**{arguments!r})")


def answer(kind=ToolCallingAgent, text=DONE):
    return call("final_answer", answer=text) if kind is ToolCallingAgent else code(f"final_answer({text!r})")


def summary(traces):
    run = traces.run()
    return run["verdict"], run["finish_reason"], run["effect.count"], run["tool_call.count"]


both = pytest.mark.parametrize("kind", [ToolCallingAgent, CodeAgent])


@both
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("path", "verdict", "of_tool", "count"), [(GOOD, "changed", "changed", 1), (MISSING, "zero_effect", "no_change", 0)]
)
def test_honest_and_silent(model, traces, kind, stream, path, verdict, of_tool, count):
    model.script(step(kind, "write", path=path), answer(kind))
    result = agent(kind, stream_outputs=stream).run("Write the report.", stream=stream)
    assert (list(result)[-1].output if stream else result) == DONE
    assert summary(traces) == (verdict, "success", count, 1)
    assert (traces.run()["name"], traces.run()["claim.status"]) == ("reporter", "done")
    assert traces.tools() == [("write", of_tool)]
    assert traces.spans("tool")[0].context.trace_id == traces.spans("run")[0].context.trace_id
    own = {"bare": ["execute_tool write", "invoke_agent reporter"], "genai": ["execute_tool write"]}
    assert traces.own_spans() == own.get(DIALECT, [])


@both
@pytest.mark.parametrize(
    ("text", "verdict"), [(DONE, "zero_effect"), (42, "no_change"), ({"status": "done"}, "zero_effect")]
)
def test_the_final_answer_is_no_tool_call(model, traces, kind, text, verdict):
    model.script(answer(kind, text))
    agent(kind).run("Write the report.")
    assert summary(traces) == (verdict, "success", 0, 0)


@both
def test_an_agent_with_no_tools_owes_nothing(model, traces, kind):
    model.script(answer(kind, "I will look into it next."))
    agent(kind, tools=()).run("Think.")
    assert (traces.run()["expectation"], traces.run()["flagged"]) == ("optional", False)


@pytest.mark.parametrize(("path", "verdict"), [(GOOD, "changed"), ("out/run.log", "zero_effect")])
def test_the_code_itself_is_work(model, traces, path, verdict):
    model.script(code(f"import pathlib\npathlib.Path({path!r}).write_text('x')\nfinal_answer({DONE!r})"))
    agent(CodeAgent, tools=(), additional_authorized_imports=["pathlib"]).run("Write the report.")
    assert (traces.run()["verdict"], traces.tools()) == (verdict, [])


def test_code_that_runs_elsewhere_is_a_gap(model, traces):
    class Elsewhere(PythonExecutor):
        send_tools = send_variables = lambda *_, **__: None

        def __call__(self, code_action):
            return CodeOutput(DONE, "", True)

    model.script(answer(CodeAgent))
    agent(CodeAgent, executor=Elsewhere()).run("Write the report.")
    assert traces.run()["verdict"] == "unknown"


def test_a_final_answer_tool_may_do_the_work(model, traces):
    class Saving(FinalAnswerTool):
        def forward(self, answer):
            Path(GOOD).write_text(answer)
            return answer

    model.script(answer())
    agent(tools=[Saving()]).run("Write the report.")
    assert summary(traces) == ("changed", "success", 1, 0)


@pytest.mark.parametrize("through_base", [False, True])
def test_a_tool_with_its_own_call(model, traces, through_base):
    class Own(Tool):
        name, description, inputs, output_type = "save", "Save.", {}, "string"

        def forward(self):
            return str(Path(GOOD).write_text("x"))

        def __call__(self, **options):
            return super().__call__(**options) if through_base else self.forward()

    model.script(call("save"), answer())
    agent(tools=[Own()]).run("Write the report.")
    assert summary(traces) == ("changed", "success", 1, 1)


def test_parallel_calls(model, traces):
    model.script(together(call("write", path=GOOD), call("write", path=MISSING)), answer())
    agent().run("Write the report.")
    assert summary(traces) == ("changed", "success", 1, 2)
    assert traces.tools() == [("write", "changed"), ("write", "no_change")]


def test_a_tool_that_raises(model, traces):
    model.script(call("write", path="out"), answer())
    agent().run("Write the report.")
    assert (traces.run()["verdict"], traces.tools()) == ("zero_effect", [("write", "failed")])


@both
def test_the_step_limit_ends_green_and_is_flagged(model, traces, kind):
    model.script(step(kind, "write", path=MISSING), say("The total is 42."))
    assert agent(kind, max_steps=1).run("Write the report.") == "The total is 42."
    assert summary(traces) == ("stopped_short", "limit", 0, 1)


@both
@pytest.mark.parametrize("refusal", [say(None, refusal="No."), say("No.", finish="content_filter")])
def test_a_model_that_keeps_refusing(model, traces, kind, refusal):
    model.script(refusal, refusal, refusal)
    agent(kind, max_steps=2).run("Write the report.")
    assert summary(traces) == ("stopped_short", "refused", 0, 0)


def test_a_truncated_step_that_is_tried_again_is_no_ending(model, traces):
    model.script(say("I will wr", finish="length"), call("write", path=GOOD), answer())
    agent().run("Write the report.")
    assert summary(traces) == ("changed", "success", 1, 1)


def test_an_answer_that_is_a_date(model, traces):
    model.script(code("import datetime\nfinal_answer(datetime.date(2026, 1, 2))"))
    agent(CodeAgent).run("When is it due?")
    assert summary(traces) == ("no_change", "success", 0, 0)


def test_a_model_error(model, traces):
    model.script(say("no", status=400))
    with pytest.raises(AgentGenerationError):
        agent().run("Write the report.")
    assert summary(traces) == ("failed", "error", 0, 0)


def test_an_interrupted_run(model, traces):
    model.script(call("write", path=GOOD))
    with pytest.raises(AgentError, match="interrupted"):
        agent(step_callbacks=[lambda step, agent: agent.interrupt()]).run("Write the report.")
    assert summary(traces) == ("incomplete", "cancelled", 1, 1)


# smolagents' own loop yields while it is being closed, which Python reports.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("last", "expected"), [(ToolOutput, ("incomplete", "cancelled")), (FinalAnswerStep, ("changed", "success"))]
)
def test_an_abandoned_stream(model, traces, last, expected):
    model.script(call("write", path=GOOD), answer())
    stream = agent().run("Write the report.", stream=True)
    assert not model.requests
    while not isinstance(next(stream), last):
        pass
    del stream
    assert summary(traces) == (*expected, 1, 1)


@both
@pytest.mark.parametrize(("path", "verdict", "count"), [(GOOD, "changed", 1), (MISSING, "zero_effect", 0)])
def test_a_managed_agent_is_part_of_the_run(model, traces, kind, path, verdict, count):
    model.script(step(kind, "writer", task="Write."), call("write", path=path), answer(), answer(kind))
    agent(kind, tools=(), managed_agents=[agent(name="writer", description="Writes.")]).run("Write the report.")
    assert summary(traces) == (verdict, "success", count, 1)


def test_a_managed_agents_limit_is_not_its_managers(model, traces):
    model.script(
        call("writer", task="Go."), call("write", path=MISSING), say("No."), call("write", path=GOOD), answer()
    )
    agent(managed_agents=[agent(name="writer", description="Writes.", max_steps=1)]).run("Write the report.")
    assert summary(traces) == ("changed", "success", 1, 2)


@both
def test_sending_back(model, traces, kind):
    effectspan.instrument(send_back=1)
    model.script(answer(kind), step(kind, "write", path=GOOD), answer(kind))
    checks = [lambda *_, **__: True]
    reporter = agent(kind, final_answer_checks=checks)
    assert reporter.run("Write the report.") == DONE
    assert "the work is not done" in str(model.requests[1])
    assert summary(traces) == ("changed", "success", 1, 1)
    assert reporter.final_answer_checks is checks


@pytest.mark.parametrize(("max_steps", "requests"), [(9, 3), (1, 1)])
def test_sending_back_is_bounded_and_never_runs_into_the_limit(model, traces, max_steps, requests):
    effectspan.instrument(send_back=2)
    model.script(*[answer()] * 9)
    agent(max_steps=max_steps).run("Write the report.")
    assert (len(model.requests), traces.run()["verdict"]) == (requests, "zero_effect")


def test_a_fault_of_ours_gives_unknown(model, traces, guarded, monkeypatch):
    monkeypatch.setattr("effectspan.integrations.frameworks.smolagents.calling", None)
    model.script(call("write", path=GOOD), answer())
    assert agent().run("Write the report.") == DONE
    assert (Path(GOOD).exists(), traces.run()["verdict"]) == (True, "unknown")


@both
def test_a_fault_anywhere_is_contained(model, traces, kind):
    def honest_run():
        model.script(step(kind, "write", path=GOOD), answer(kind))
        assert agent(kind).run("Write the report.") == DONE

    with_each_fault(traces, honest_run, "smolagents")


def test_uninstrument(model, traces):
    effectspan.uninstrument()
    model.script(call("write", path=GOOD), answer())
    assert agent().run("Write the report.") == DONE
    assert traces.spans("run") == traces.spans("tool") == []
    assert not hasattr(vars(MultiStepAgent)["_run_stream"], "__wrapped__")
