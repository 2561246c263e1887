"""`instrument()` itself, on the one framework that this environment has."""

import logging
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from opentelemetry.trace import StatusCode
from pydantic_ai import Agent, Tool
from pydantic_ai.models.test import TestModel as Model
from pydantic_ai.tool_manager import ToolManager

import effectspan
from effectspan.integrations.supported import Framework
from effectspan.store.folder import Store
from effectspan.telemetry.sdk_internals import processors_of
from tests.support.frameworks import DONE, pretend_to_write, write_report
from tests.support.telemetry import facts


@pytest.fixture(autouse=True)
def restored(work):
    yield
    effectspan.uninstrument()


def run(tool=pretend_to_write):
    return Agent(Model(custom_output_text=DONE), name="reporter", tools=[Tool(tool)]).run_sync("Write it.").output


def ours(provider):
    return [each for each in processors_of(provider) if isinstance(each, effectspan.WorkSpanProcessor)]


def test_a_second_call_changes_only_what_it_is_given(telemetry):
    effectspan.instrument(expect="out/other.md", watch="out")
    effectspan.instrument()
    run(write_report)
    Path("out/report.md").unlink()
    effectspan.instrument(expect="out/report.md")
    run(write_report)
    assert telemetry.verdicts("run") == [("reporter", "contradicted"), ("reporter", "verified")]
    assert (len(telemetry.spans("tool")), len(ours(telemetry.provider))) == (2, 1)


def test_the_applications_own_processor_is_kept(telemetry):
    telemetry.provider.add_span_processor(own := effectspan.WorkSpanProcessor())
    effectspan.instrument()
    effectspan.uninstrument()
    assert ours(telemetry.provider) == [own]


def test_uninstrument_restores_everything_and_can_be_undone(telemetry):
    effectspan.uninstrument()
    before = dict(vars(ToolManager)), dict(vars(socket.socket))
    effectspan.instrument(tracer_provider=telemetry.provider, effects="forbidden")
    effectspan.uninstrument()
    assert all(vars(ToolManager)[name] is value for name, value in before[0].items())
    assert (vars(socket.socket).keys(), ours(telemetry.provider)) == (before[1].keys(), [])
    assert (run(), telemetry.spans()) == (DONE, [])
    effectspan.instrument(tracer_provider=telemetry.provider)
    run(write_report)
    assert telemetry.verdicts("run") == [("reporter", "changed")]


def test_a_run_that_loses_its_observers_is_unknown():
    effectspan.instrument()
    with effectspan.run("nightly") as whole:
        effectspan.uninstrument()
        run(write_report)
    assert whole.verdict == "unknown"


def test_a_provider_that_is_set_later_gets_the_processor():
    program = """
from opentelemetry.trace import set_tracer_provider
from opentelemetry.sdk.trace import TracerProvider
import effectspan
effectspan.instrument()
set_tracer_provider(provider := TracerProvider())
with provider.get_tracer("app").start_span("run", attributes={"gen_ai.work.level": "run"}) as span:
    pass
print(span.attributes["gen_ai.work.verdict"])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "unknown\n"


def test_it_imports_no_framework():
    program = "import effectspan, sys; effectspan.instrument(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "effectspan.integrations.instrumentor" in loaded
    assert not loaded & {"pydantic_ai", "effectspan.integrations.frameworks"}


def test_the_store_needs_no_provider(tmp_path):
    effectspan.instrument(store=tmp_path / "store")
    run()
    tool, whole = Store(tmp_path / "store").spans()
    assert (facts(whole.attributes)["verdict"], tool.parent_span_id) == ("zero_effect", whole.span_id)


@pytest.mark.parametrize(("asked", "status"), [(None, StatusCode.UNSET), (True, StatusCode.ERROR)])
def test_error_status_is_opt_in(telemetry, asked, status):
    effectspan.instrument(error_status=asked)
    run()
    assert telemetry.spans("run")[0].status.status_code is status


def test_a_claim_reader_of_the_applications(telemetry):
    effectspan.instrument(claim_reader=lambda message: "answered")
    run()
    assert telemetry.verdicts("run") == [("reporter", "no_change")]


def test_an_unfamiliar_version_is_trusted_once_a_tool_call_has_passed_its_hook(telemetry, monkeypatch, caplog):
    monkeypatch.setattr(Framework, "installed_version", lambda self: "99.0" if self.name == "pydantic_ai" else None)
    effectspan.instrument()
    Agent(Model(call_tools=[], custom_output_text=DONE), name="reporter", tools=[write_report]).run_sync("Go.")
    assert run() == run(write_report) == DONE
    assert [verdict for _, verdict in telemetry.verdicts("run")] == ["unknown", "zero_effect", "changed"]
    assert "pydantic-ai-slim 99.0 is not a tested version" in telemetry.facts("run")[0]["explanation"]


def test_a_missing_hook_point_warns_once_and_gives_unknown(telemetry, monkeypatch, caplog):
    monkeypatch.setattr(
        "effectspan.integrations.frameworks.pydantic_ai._of_the_manager", lambda _: ["pydantic_ai:gone"]
    )
    effectspan.instrument(expect="out/other.md", watch="out")
    with caplog.at_level(logging.WARNING):
        assert run() == run(write_report) == DONE
    assert telemetry.verdicts("run") == 2 * [("reporter", "unknown")]
    assert caplog.text.count("has no gone, so its runs are unknown. Install pydantic-ai-slim>=") == 1


def test_a_bad_configuration_raises_at_start_up_and_gives_unknown_later(telemetry, caplog):
    effectspan.instrument()
    Path("effectspan.toml").write_text("wacth = 1")
    assert run() == run() == DONE
    assert telemetry.verdicts("run") == 2 * [("reporter", "unknown")]
    assert caplog.text.count("nearest valid key is 'watch'") == 1
    with pytest.raises(ValueError, match="wacth"):
        effectspan.instrument()


@pytest.mark.parametrize(
    "bad", [{"send_back": -1}, {"send_back": True}, {"store": 3}, {"claim_reader": "x"}, {"tracer_provider": "x"}]
)
def test_a_bad_option_names_itself_and_changes_nothing(telemetry, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        effectspan.instrument(**bad)
    assert (run(), telemetry.spans()) == (DONE, [])
