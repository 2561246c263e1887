import asyncio
import hashlib
import pickle
import random
import sys
from pathlib import Path

import pytest
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF
from opentelemetry.trace import StatusCode

import effectspan
from effectspan.observers.files.tree import Tree
from effectspan.settings import settings
from tests.support.commands import sh
from tests.support.telemetry import Telemetry, facts

pytestmark = pytest.mark.usefixtures("work")


def test_the_whole_span_of_an_honest_run(telemetry, work):
    @effectspan.tool(effects="required")
    def write_report():
        Path("out/report.md").write_text("Total")

    expected = effectspan.File("out/report.md", contains="Total")
    with effectspan.run("nightly-report", watch=["out"], expect=[expected], forbid=["tests/**"]) as run:
        write_report()
        run.claim(message="Done, I wrote the secret report.")

    call, span = telemetry.spans()
    assert (span.name, call.name) == ("invoke_agent nightly-report", "execute_tool write_report")
    assert call.parent.span_id == span.context.span_id
    assert span.status.status_code is StatusCode.UNSET
    assert dict(span.attributes) == run.attributes
    assert facts(span.attributes) == {
        "level": "run",
        "name": "nightly-report",
        "finish_reason": "success",
        "claim.status": "done",
        "claim.source": "message",
        "expectation": "required",
        "tool_call.count": 1,
        "observation.status": "complete",
        "observation.scopes": ((work / "out").as_uri(), "out/report.md"),
        "effect.count": 1,
        "effect.kinds": ("file",),
        "effect.evidence": "read_back",
        "artifact.uris": ((work / "out/report.md").as_uri(),),
        "artifact.changes": ("created",),
        "artifact.digests": (hashlib.sha256(b"Total").hexdigest(),),
        "artifact.dropped_count": 0,
        "check.passed_count": 1,
        "check.failed_count": 0,
        "check.unknown_count": 0,
        "check.names": ("out/report.md",),
        "check.statuses": ("passed",),
        "check.details": ("1 file written",),
        "verdict": "verified",
        "flagged": False,
        "verdict_source": "sdk",
        "explanation": "The run said it was done, and 1 check passed.",
    }


@pytest.mark.parametrize("provider", [None, Telemetry(sampler=ALWAYS_OFF).provider], ids=["no SDK", "sampled out"])
def test_there_is_a_verdict_without_a_span(provider):
    settings.tracer_provider = provider
    with effectspan.run("job", watch="out") as run:
        assert run.verdict is effectspan.Verdict.UNKNOWN
    assert run.verdict is effectspan.Verdict.ZERO_EFFECT
    assert run.flagged is True
    assert effectspan.judge(run.attributes) is run.verdict


def test_a_write_outside_the_scope_is_named_and_not_counted(work):
    with effectspan.run("job", expect="out/report.md") as run:
        effectspan.tool(Path("report.md").write_text)("Total")
    assert run.verdict == "zero_effect"
    assert f"seen but not counted: {work}/report.md" in run.attributes["gen_ai.work.explanation"]


@pytest.mark.parametrize(
    ("claim", "verdict", "statuses"),
    [
        ({"status": "nothing_to_do", "reason": "queue empty"}, "no_change", ("skipped",)),
        ({"message": "There was nothing to do."}, "zero_effect", ("failed",)),
        ({"status": "gave_up"}, "zero_effect", ("failed",)),
    ],
)
def test_only_an_explicit_claim_excuses_required_work(claim, verdict, statuses):
    with effectspan.run("job", expect="out/report.md") as run:
        run.claim(**claim)
    assert (run.verdict, facts(run.attributes)["check.statuses"]) == (verdict, statuses)


def test_a_reader_of_ones_own(guarded):
    verdicts = []
    for reader in (lambda message: "answered", lambda message: "nonsense"):
        with effectspan.run("job", watch=".", claim_reader=reader) as run:
            run.claim(message="Fertig.")
        verdicts.append(run.verdict)
    assert verdicts == ["no_change", "unknown"]


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (KeyError("secret"), "error"),
        (KeyboardInterrupt(), "cancelled"),
        (SystemExit(0), "success"),
        (SystemExit(3), "error"),
    ],
)
def test_an_exception_passes_through_and_says_how_it_ended(telemetry, error, reason):
    with pytest.raises(type(error)) as raised, effectspan.run("job", watch="."):
        raise error
    assert raised.value is error
    assert telemetry.facts("run")[0]["finish_reason"] == reason
    assert "secret" not in telemetry.spans()[0].to_json()


@pytest.mark.parametrize(("reason", "verdict"), [("paused", "paused"), ("limit", "stopped_short")])
def test_a_loop_can_say_how_it_ended(reason, verdict):
    with effectspan.run("job", watch=".") as run:
        run.set_finish_reason(reason)
    assert run.verdict == verdict


def test_strict_raises_after_the_span_is_exported(telemetry):
    with pytest.raises(effectspan.WorkNotDone, match="nothing changed") as raised:  # noqa: SIM117
        with effectspan.run("job", watch=".", strict=True):
            pass
    assert pickle.loads(pickle.dumps(raised.value)).verdict == "zero_effect"
    assert telemetry.verdicts("run") == [("job", "zero_effect")]


def test_strict_never_hides_the_agents_own_exception():
    def crash():
        sh("rm notes.txt")
        raise KeyError

    with pytest.raises(KeyError):
        effectspan.run("job", forbid="notes.txt", strict=True)(crash)()


def test_forbid_alone_does_not_define_the_scope():
    write = effectspan.tool(lambda path: Path(path).write_text("x"))
    with effectspan.run("job", forbid="out") as allowed:
        write("../elsewhere")
    with effectspan.run("job", forbid="out") as caught:
        write("out/old.md")
    assert (allowed.verdict, caught.verdict) == ("changed", "forbidden_effect")
    assert facts(caught.attributes)["effect.count"] == 1


def test_artifacts_are_bounded_with_forbidden_ones_first():
    with effectspan.run("job", watch=".", forbid="z") as run:
        sh("for n in $(seq 99) z; do echo x > $n; done")
    seen = facts(run.attributes)
    assert (seen["effect.count"], len(seen["artifact.uris"]), seen["artifact.dropped_count"]) == (100, 64, 36)
    assert seen["artifact.uris"][0].endswith("/z")


@pytest.mark.parametrize("failing", ["_scan_first", "poll"])
@pytest.mark.parametrize("declared", [{"watch": "."}, {"expect": "out/*"}, {"forbid": "out"}])
def test_a_failing_observer_gives_unknown_and_harms_nothing(guarded, monkeypatch, caplog, failing, declared):
    def break_it():
        monkeypatch.setattr(Tree, failing, lambda *args, **kwargs: 1 / 0)

    if failing == "_scan_first":
        break_it()
    with effectspan.run("job", **declared) as run:
        break_it()
        assert [effectspan.tool(lambda: 42)() for _ in range(3)] == [42] * 3
    assert run.verdict == "unknown"
    assert caplog.text.count("ZeroDivisionError") == 1


def test_async_with_and_decorators(telemetry):
    @effectspan.run("decorated", watch="out")
    async def job(status):
        effectspan.current_run().claim(status)
        return status

    async def main():
        async with effectspan.run("block", watch="out"):
            Path("out/a").write_text("x")
        return [await job("nothing_to_do"), await job("done")]

    assert asyncio.run(main()) == ["nothing_to_do", "done"]
    assert telemetry.verdicts("run") == [("block", "changed"), ("decorated", "no_change"), ("decorated", "zero_effect")]
    assert effectspan.current_run() is None


@pytest.mark.parametrize("yields", [1, 50], ids=["while starting", "while running"])
def test_a_cancelled_task_is_cancelled_and_closed(telemetry, yields):
    async def job():
        async with effectspan.run("job", watch="."):
            await asyncio.Event().wait()

    async def main():
        task = asyncio.create_task(job())
        for _ in range(yields):
            await asyncio.sleep(0 if yields == 1 else 0.002)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        while not telemetry.spans():
            await asyncio.sleep(0.01)

    asyncio.run(main())
    assert telemetry.facts("run")[0]["finish_reason"] == "cancelled"


def test_an_inner_run_is_a_subrun_only_with_a_declaration(telemetry):
    write = effectspan.tool(Path("out/a").write_text)
    with effectspan.run("outer"):
        with effectspan.run("research"):
            pass
        with effectspan.run("writer", expect="out/a"):
            write("x")
    assert telemetry.verdicts("subrun") == [("writer", "verified")]
    assert [(run["verdict"], run["effect.count"]) for run in telemetry.facts("run")] == [("changed", 1)]
    assert facts(telemetry.spans()[0].attributes) == {}


def test_a_run_takes_the_ending_of_the_agent_inside_it():
    with effectspan.run("outer", watch=".") as outer, effectspan.run("agent") as agent:
        agent.set_finish_reason("paused")
    assert outer.verdict == "paused"


def test_a_run_that_can_see_nothing_is_unknown(monkeypatch):
    monkeypatch.setattr(settings, "sees_tools", False)
    with effectspan.run("job") as run:
        Path("report.md").write_text("written by a tool that nobody wrapped")
    assert run.verdict == "unknown"
    assert "no tool is instrumented" in run.attributes["gen_ai.work.explanation"]


def test_the_hosts_random_numbers_are_its_own():
    random.seed(1)
    wanted = random.random()
    random.seed(1)
    with effectspan.run("job"):
        effectspan.tool(sys.getrecursionlimit)()
    assert random.random() == wanted


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effects": "Required"}, "effects must be one of required, optional, forbidden"),
        ({"expect": "out/[a"}, "never closed"),
        ({"expect": [3]}, "must be text"),
        ({"forbid": ""}, "empty"),
        ({"watch": "out/*"}, "is a glob"),
    ],
)
def test_a_bad_declaration_is_refused_before_the_agent_starts(options, message):
    with pytest.raises(ValueError, match=message):
        effectspan.run("job", **options)


def test_a_subruns_claim_does_not_excuse_the_outer_job():
    with effectspan.run("outer", expect="report.md") as outer, effectspan.run("triage", watch="out") as triage:
        triage.claim("nothing_to_do")
    assert (triage.verdict, outer.verdict) == ("no_change", "zero_effect")


@pytest.mark.parametrize("ending", ["limit", "paused"])
def test_an_explicit_claim_beats_how_a_helper_ended(ending):
    with effectspan.run("outer", watch=".") as outer:
        with effectspan.run("helper") as helper:
            helper.set_finish_reason(ending)
        outer.claim("done")
    assert outer.verdict == "zero_effect"
