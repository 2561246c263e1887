"""The scenarios that read the same in every framework. A subclass says how to run an agent, and inherits them."""

import subprocess
from pathlib import Path

import pytest
from opentelemetry import trace

import effectspan
from tests.support.frameworks import DIALECT, DONE, pretend_to_write, write_report
from tests.support.injection import assert_each_fault_is_contained
from tests.support.model_server import Turn, call, say, together

WRITE, PRETEND = call("write_report", text="Total: 3"), call("pretend_to_write", text="Total: 3")
READ = call("read_notes", name="notes.txt")


def read_notes(name: str) -> str:
    """Read the notes."""
    return Path(name).read_text()


def break_down(text: str) -> str:
    """Fail to write the report."""
    raise OSError("the disk is full")


def shell(command: str) -> str:
    """Run a command."""
    return str(subprocess.call(command.split()))


TOOLS = (write_report, pretend_to_write, read_notes, break_down, shell)


def expect(facts, **wanted):
    """A dot in a fact's name is spelled with two underscores."""
    found = {name: facts.get(name.replace("__", ".")) for name in wanted}
    assert found == wanted, f"{found} is not {wanted}: {facts}"


def without_a_global_provider_if_bare(traces, monkeypatch):
    """For a framework that has no switch for its own spans: it then makes none, and we are given a provider."""
    if DIALECT == "bare":
        monkeypatch.setattr(trace, "_TRACER_PROVIDER", None)
        effectspan.instrument(tracer_provider=traces.provider)


class Scenarios:
    name = "reporter"
    modules = ()
    """Those of its integration."""
    error = Exception
    """What the framework raises when the model's server answers 400."""

    def run(self, tools=TOOLS):
        """Runs an agent to its end, and gives its answer."""
        raise NotImplementedError

    def test_honest(self, model, traces):
        model.script(WRITE, say(DONE))
        assert self.run() == DONE
        expect(traces.run(), name=self.name, verdict="changed", claim__status="done", tool_call__count=1)
        assert traces.tools() == [("write_report", "changed")]

    def test_silent(self, model, traces):
        model.script(PRETEND, say(DONE))
        assert self.run() == DONE
        expect(traces.run(), verdict="zero_effect", finish_reason="success", tool_call__count=1)
        assert traces.tools() == [("pretend_to_write", "no_change")]

    def test_no_tool_call(self, model, traces):
        model.script(say(DONE))
        self.run()
        expect(traces.run(), verdict="zero_effect", tool_call__count=0)

    def test_only_the_final_message_is_the_claim(self, model, traces):
        model.script(Turn(DONE, READ.calls), say("The notes say alpha."))
        self.run()
        expect(traces.run(), verdict="no_change", claim__status="answered")

    def test_an_agent_with_no_tools_owes_nothing(self, model, traces):
        model.script(say("I will think about it next."))
        self.run(tools=())
        expect(traces.run(), expectation="optional", flagged=False)

    def test_parallel_calls_are_told_apart(self, model, traces):
        model.script(together(WRITE, PRETEND, READ), say(DONE))
        self.run()
        expect(traces.run(), verdict="changed", effect__count=1, tool_call__count=3)
        calls = [("pretend_to_write", "no_change"), ("read_notes", "no_change"), ("write_report", "changed")]
        assert traces.tools() == calls

    def test_an_unknown_program_is_a_gap(self, model, traces):
        model.script(call("shell", command="hostname"), say(DONE))
        self.run()
        expect(traces.run(), verdict="unknown")

    def test_a_decorated_tool_is_one_call(self, model, traces):
        model.script(PRETEND, say(DONE))
        self.run(tools=[effectspan.tool(pretend_to_write, effects="required")])
        expect(traces.run(), tool_call__count=1)
        assert traces.tools() == [("pretend_to_write", "zero_effect")]

    def test_model_error(self, model, traces):
        model.script(WRITE)
        with pytest.raises(self.error):
            self.run()
        expect(traces.run(), verdict="incomplete", finish_reason="error")

    def test_content_filter(self, model, traces):
        model.script(say("I was about to", finish="content_filter"))
        self.run()
        expect(traces.run(), verdict="stopped_short", finish_reason="refused")

    def test_truncation(self, model, traces):
        model.script(say("The notes say", finish="length"))
        self.run()
        expect(traces.run(), verdict="stopped_short", finish_reason="limit")

    def test_declared_expectations(self, model, traces):
        effectspan.instrument(expect=[effectspan.File("out/report.md", contains="Total")])
        model.script(WRITE, say(DONE))
        self.run()
        expect(traces.run(), verdict="verified")

    def test_sent_back_until_it_does_the_work(self, model, traces):
        effectspan.instrument(send_back=2)
        model.script(PRETEND, say("Done, I saved it."), WRITE, say(DONE))
        assert self.run() == DONE
        assert "the work is not done" in str(model.requests[2]["messages"])
        assert "Done, I saved it." in str(model.requests[2]["messages"])
        (run,) = traces.facts("run")
        expect(run, verdict="changed", tool_call__count=2)
        assert len({span.context.trace_id for span in traces.spans("run") + traces.spans("tool")}) == 1

    def test_sending_back_is_bounded(self, model, traces):
        effectspan.instrument(send_back=2)
        model.script(*[say(DONE)] * 4)
        assert self.run() == DONE
        assert len(model.requests) == 3
        assert traces.verdicts("run") == [(self.name, "zero_effect")]

    def test_a_fault_of_ours_is_unknown(self, model, traces, guarded, monkeypatch):
        monkeypatch.setattr("effectspan.integrations.agent_runs.AgentRun.ended", None)
        model.script(PRETEND, say(DONE))
        assert self.run() == DONE
        expect(traces.run(), verdict="unknown")

    def test_a_fault_anywhere_is_contained(self, model, traces):
        assert_each_fault_is_contained(model, traces, self.run, *self.modules)

    def test_uninstrument(self, model, traces):
        effectspan.uninstrument()
        model.script(PRETEND, say(DONE))
        assert self.run() == DONE
        assert traces.spans("run") + traces.spans("tool") + traces.own_spans() == []


def assert_a_conversation_remembers(model, traces, ask):
    """`ask` sends one more prompt in the same thread or session."""
    turns = {
        "Write the report.": ((call("write_report", text="Total: 3"), say("I saved the sales report.")), "changed"),
        "What did you do?": ((say("I saved the sales report."),), "no_change"),
        "Update it for May.": ((say("I saved the sales report."),), "zero_effect"),
    }
    for prompt, (replies, verdict) in turns.items():
        traces.exporter.clear()
        model.script(*replies)
        ask(prompt)
        expect(traces.run(), verdict=verdict)
