"""What is a run and what is not, how loops end, and what happens when one can't be followed."""

import asyncio
import gc
import json
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx2
import openai
import pytest

import effectspan
from effectspan.context.operations import open_operations
from effectspan.integrations.loops import loop as loop_module
from effectspan.integrations.loops import open_loops, replies
from effectspan.integrations.loops.requests import ModelRequest
from tests.support import loops as apps
from tests.support import model_server
from tests.support.frameworks import DONE
from tests.support.loops import CHAT_TOOLS, HONEST, SILENT, chat_loop, client, opening, outcomes
from tests.support.model_server import INTERPRETED, SEARCHED, Turn, call, say, together
from tests.support.shared import ROOT

FORCED = {"type": "function", "function": {"name": "save"}}


@pytest.fixture
def create(model):
    return client(model.url).chat.completions.create


def verdicts(telemetry):
    return [verdict for _, verdict in telemetry.verdicts("run")]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tools": CHAT_TOOLS, "tool_choice": "none"},
        {"tools": CHAT_TOOLS, "tool_choice": FORCED},
        {"tools": CHAT_TOOLS, "tool_choice": "required"},
    ],
)
def test_a_plain_completion_or_an_extraction_is_no_run(options, model, create, telemetry):
    model.script(call("save", path=HONEST) if options.get("tool_choice", "none") != "none" else say(DONE))
    create(model="m", messages=opening(), **options)
    open_loops.abandon_all()
    assert not telemetry.spans()


def test_an_extraction_that_is_tried_again_is_no_run(model, create, telemetry):
    model.script(call("save", path=SILENT), call("save", path=SILENT))
    chat_loop(partial(create, tool_choice=FORCED), turns=2)
    open_loops.abandon_all()
    assert not telemetry.spans()


@pytest.mark.parametrize(
    ("turns", "outcome"),
    [
        ([say(DONE)], ("success", "zero_effect", 0)),
        ([say("The total is 42.")], ("success", "no_change", 0)),
        ([call("save", path=SILENT), say("")], ("success", "zero_effect", 1)),
        ([say("I will", finish="length")], ("limit", "stopped_short", 0)),
        ([Turn(refusal="No.")], ("refused", "stopped_short", 0)),
        ([together(call("save", path=SILENT), call("save", path=HONEST)), say(DONE)], ("success", "changed", 2)),
    ],
)
def test_endings(turns, outcome, model, create, telemetry):
    model.script(*turns)
    chat_loop(create)
    assert outcomes(telemetry) == [outcome]


def test_a_run_is_named_after_the_function_that_asks_the_model(model, create, telemetry):
    model.script(say(DONE))
    chat_loop(create)
    assert telemetry.verdicts("run") == [("chat_loop", "zero_effect")]


def test_the_last_request_need_not_offer_tools(model, create, telemetry):
    model.script(call("save", path=HONEST), say(DONE))
    messages = opening()
    apps.answer(messages, create(model="m", messages=messages, tools=CHAT_TOOLS).choices[0].message)
    create(model="m", messages=messages)
    assert outcomes(telemetry) == [("success", "changed", 1)]


def test_results_may_come_back_as_plain_text(model, create, telemetry):
    model.script(call("save", path=HONEST), say(DONE))
    create(model="m", messages=opening(), tools=CHAT_TOOLS)
    create(model="m", messages=opening() + opening(apps.save(HONEST)), tools=CHAT_TOOLS)
    assert outcomes(telemetry) == [("success", "changed", 1)]


def test_a_loop_that_writes_a_new_prompt_each_turn_is_not_flagged(model, create, telemetry):
    model.script(call("save", path=HONEST), say(DONE))
    for turn in range(2):
        if create(model="m", messages=opening(f"Turn {turn}"), tools=CHAT_TOOLS).choices[0].message.tool_calls:
            apps.save(HONEST)
    open_loops.abandon_all()
    assert verdicts(telemetry) == ["unknown", "unknown"]


def test_what_is_written_before_and_after_is_not_its_work(model, create, telemetry):
    model.script(call("save", path=SILENT), say(DONE))
    Path("before.txt").write_text("x")
    Path("after.txt").write_text(chat_loop(create))
    assert verdicts(telemetry) == ["zero_effect"]


def test_an_error_of_the_api_reaches_the_caller_and_ends_the_run(model, create, telemetry):
    model.script(call("save", path=HONEST), Turn(status=400))
    with pytest.raises(openai.BadRequestError):
        chat_loop(create)
    assert outcomes(telemetry) == [("error", "incomplete", 1)]


def test_a_request_that_is_tried_again_stays_in_its_run(model, create, telemetry):
    def patiently(**request):
        while True:
            try:
                return create(**request)
            except openai.RateLimitError:
                pass

    model.script(Turn(status=429), call("save", path=HONEST), Turn(status=429), say(DONE))
    chat_loop(patiently)
    assert outcomes(telemetry) == [("success", "changed", 1)]


def test_a_request_that_is_not_tried_again_has_failed(model, create, telemetry):
    model.script(Turn(status=500))
    with pytest.raises(openai.InternalServerError):
        chat_loop(create)
    open_loops.abandon_all()
    assert outcomes(telemetry) == [("error", "failed", 0)]


def test_a_loop_that_is_left_is_unknown_and_the_next_job_has_its_own_verdict(model, create, telemetry):
    model.script(call("save", path=SILENT), call("save", path=SILENT), say(DONE))
    for task, turns in (("one", 1), ("two", 2)):
        chat_loop(create, task, turns=turns)
    open_loops.abandon_all()
    assert verdicts(telemetry) == ["zero_effect", "unknown"]
    assert "unfollowed_loop" in telemetry.facts("run")[1]["observation.gap_causes"]


def test_a_loop_that_is_left_does_not_swallow_a_later_run(model, create, telemetry):
    model.script(call("save", path=SILENT))
    chat_loop(create, turns=1)
    with effectspan.run("later", watch=["out"]) as later:
        later.claim("done")
    open_loops.abandon_all()
    assert telemetry.verdicts("run") == [("later", "zero_effect"), ("chat_loop", "unknown")]


def test_a_loop_that_has_been_silent_for_long_observes_no_more(model, create, telemetry, monkeypatch):
    model.script(call("save", path=SILENT), say(DONE))
    chat_loop(create, turns=1)
    (left,) = open_loops._loops
    left.heard_at -= loop_module.PATIENCE
    apps.save(HONEST)
    chat_loop(lambda **request: create(**request), "Another task")
    assert [(run["verdict"], run["effect.count"]) for run in telemetry.facts("run")] == [
        ("unknown", 0),
        ("zero_effect", 0),
    ]


def test_loops_that_are_left_do_not_pile_up(model, create, telemetry, monkeypatch):
    monkeypatch.setattr(open_loops, "MAX_ORPHANS", 3)
    model.script(*[call("save", path=SILENT)] * 20)
    for number in range(20):
        chat_loop(create, f"Task {number}", turns=1)
    assert len(open_operations) <= 2 * (3 + 1)
    effectspan.uninstrument()
    assert verdicts(telemetry) == ["unknown"] * 20


@pytest.mark.parametrize(("path", "verdict"), [(HONEST, "changed"), (SILENT, "zero_effect")])
def test_a_loop_may_end_on_a_tool_that_carries_its_answer(path, verdict, model, create, telemetry):
    model.script(call("save", path=path), call("final_answer", answer=DONE))
    chat_loop(create, tool=lambda path=SILENT, **_: apps.save(path), turns=2)
    open_loops.abandon_all()
    assert outcomes(telemetry) == [("success", verdict, 1)]


def test_results_of_calls_that_were_asked_for_elsewhere_prove_nothing(model, create, telemetry):
    model.script(say(DONE))
    create(model="m", messages=[*opening(), {"role": "tool", "tool_call_id": "c", "content": "ok"}], tools=CHAT_TOOLS)
    assert verdicts(telemetry) == ["unknown"]


def test_a_stream_that_is_dropped_is_cancelled():
    def events():
        yield b'data: {"choices": [{"index": 0, "delta": {"content": "Done"}}]}\n\n'
        raise AssertionError("it was read too far")

    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, content=events()))
    sdk = openai.OpenAI(api_key="scripted", http_client=httpx2.Client(transport=transport))
    stream = sdk.chat.completions.create(model="m", messages=opening(), tools=CHAT_TOOLS, stream=True)
    next(stream)
    (run,) = open_loops._loops
    del stream
    gc.collect()
    assert run.recorder.attributes["gen_ai.work.finish_reason"] == "cancelled"


@pytest.mark.parametrize(("item", "verdict"), [(INTERPRETED, "unknown"), (SEARCHED, "zero_effect")])
def test_a_tool_that_the_provider_ran(item, verdict, model, telemetry):
    model.script(say(DONE, items=[item]))
    apps.responses_loop(client(model.url).responses.create)
    assert outcomes(telemetry) == [("success", verdict, 1)]


@pytest.mark.parametrize("how", ["task", "pool"])
def test_tools_that_run_outside_the_requests_context_are_unknown(how, model, create, telemetry):
    async def main():
        sdk, pool = client(model.url, openai.AsyncOpenAI), ThreadPoolExecutor(1)
        asks = {
            "task": lambda **request: asyncio.create_task(sdk.chat.completions.create(**request)),
            "pool": lambda **request: asyncio.get_running_loop().run_in_executor(pool, partial(create, **request)),
        }
        await apps.async_chat_loop(asks[how])

    model.script(call("save", path=SILENT), say(DONE))
    asyncio.run(main())
    assert outcomes(telemetry) == [("success", "unknown", 1)]


def test_tools_in_a_pool_are_followed(model, create, telemetry):
    model.script(call("save", path=HONEST), say(DONE))
    with ThreadPoolExecutor(1) as pool:
        chat_loop(create, tool=lambda path: pool.submit(apps.save, path).result())
    assert verdicts(telemetry) == ["changed"]


def test_two_loops_that_take_turns_in_one_thread_get_no_wrong_verdict(model, create, telemetry):
    model.script(call("save", path=HONEST), call("save", path=SILENT), say(DONE), say(DONE))
    histories = [opening("one"), opening("two")]
    answers = [create(model="m", messages=each, tools=CHAT_TOOLS).choices[0].message for each in histories]
    for history, reply in zip(histories, answers, strict=True):
        apps.answer(history, reply)
    for history in histories:
        create(model="m", messages=history, tools=CHAT_TOOLS)
    assert verdicts(telemetry) == ["unknown", "unknown"]


def test_a_loop_or_a_completion_inside_a_tool_is_part_of_the_run(model, create, telemetry):
    def save(path):
        create(model="m", messages=opening("Think."))
        return chat_loop(create, "Help.")

    model.script(call("save", path=""), say("Hm."), call("save", path=HONEST), say(DONE), say(DONE))
    chat_loop(create, tool=save)
    assert outcomes(telemetry) == [("success", "changed", 1)]


def test_a_loop_that_may_be_a_sub_agent_is_not_flagged(model, create, telemetry):
    model.script(call("save", path=""), say(DONE), say(DONE))
    chat_loop(create, tool=lambda path: chat_loop(create, "Help."))
    assert verdicts(telemetry) == ["unknown", "unknown"]


@pytest.mark.parametrize(("path", "verdict"), [(HONEST, "changed"), (SILENT, "zero_effect")])
@pytest.mark.parametrize("marks_tools", [False, True])
def test_inside_an_explicit_run_it_is_no_second_run(path, verdict, marks_tools, model, create, telemetry, monkeypatch):
    monkeypatch.setattr("effectspan.settings.settings.wraps_tools", False)
    model.script(call("save", path=path), say(DONE))
    with effectspan.run("job"):
        chat_loop(create, tool=effectspan.tool(apps.save) if marks_tools else apps.save)
    assert outcomes(telemetry) == [("success", verdict, 1)]
    assert len(telemetry.spans("tool")) == 1


def test_an_explicit_run_that_ends_while_its_loop_waits_is_not_flagged(model, create, telemetry):
    model.script(call("save", path=HONEST))
    with effectspan.run("job") as run:
        create(model="m", messages=opening(), tools=CHAT_TOOLS)
    open_loops.abandon_all()
    assert (run.verdict, verdicts(telemetry)) == ("unknown", ["unknown"])


def test_declarations_apply(model, create, telemetry):
    effectspan.instrument(write_tools=["save"], expect=["out/report.md"])
    model.script(call("save", path=SILENT), call("save", path=HONEST), say(DONE))
    chat_loop(create)
    assert verdicts(telemetry) == ["verified"]
    assert telemetry.verdicts("tool") == [("save", "zero_effect"), ("save", "changed")]


@pytest.mark.parametrize("broken", [(ModelRequest, "read"), (replies.ModelReply, "add"), (loop_module.Loop, "asking")])
@pytest.mark.usefixtures("guarded")
def test_a_fault_of_ours_neither_harms_nor_pages(broken, model, create, telemetry, monkeypatch):
    monkeypatch.setattr(*broken, lambda *_: 1 / 0)
    model.script(call("save", path=HONEST), say(DONE))
    assert chat_loop(create) == DONE
    open_loops.abandon_all()
    assert set(verdicts(telemetry)) <= {"unknown"}


def test_a_waiting_loop_keeps_nothing_of_the_applications(model, create):
    model.script(call("save", path=SILENT))
    reply = weakref.ref(create(model="m", messages=opening(), tools=CHAT_TOOLS))
    gc.collect()
    assert reply() is None
    open_loops.abandon_all()


def test_a_loop_that_is_left_is_stored_when_the_process_ends(model, tmp_path):
    model.script(call("save", path=SILENT))
    program = f"""
import sys, effectspan
effectspan.instrument(store={str(tmp_path / "store")!r})
sys.path.append({str(ROOT)!r})
from tests.support import loops
loops.chat_loop(loops.client({model.url!r}).chat.completions.create, turns=1)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    (stored,) = (tmp_path / "store").glob("spans-*.jsonl")
    assert "unfollowed_loop" in stored.read_text()


def stateless_model(request):
    """Saves the file that the task names, with the same id for every call, and then says that it is done."""
    messages = json.loads(request.content)["messages"]
    completion = model_server._completion(say(DONE) if messages[1:] else call("save", path=messages[0]["content"]), "m")
    for each in completion["choices"][0]["message"].get("tool_calls", ()):
        each["id"] = "call_0"
    return httpx2.Response(200, json=completion)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["threads", "tasks", "tasks with time limits"])
def test_200_loops_at_once(how, telemetry):
    paths = [f"{'out' if number % 2 else 'missing'}/{number}.md" for number in range(200)]
    transport = httpx2.MockTransport(stateless_model)

    def in_threads():
        sdk, everyone = (
            openai.OpenAI(api_key="k", http_client=httpx2.Client(transport=transport)),
            threading.Barrier(200),
        )

        def tool(path):
            everyone.wait(120)
            apps.save(path)
            everyone.wait(120)
            return "ok"

        with ThreadPoolExecutor(200) as pool:
            list(pool.map(lambda path: chat_loop(sdk.chat.completions.create, path, tool), paths))

    async def in_tasks():
        sdk = openai.AsyncOpenAI(api_key="k", http_client=httpx2.AsyncClient(transport=transport))
        everyone = asyncio.Barrier(200)

        async def ask(**request):
            asked = sdk.chat.completions.create(**request)
            reply = await (asyncio.wait_for(asked, 120) if "limits" in how else asked)
            await everyone.wait()
            return reply

        await asyncio.gather(*(apps.async_chat_loop(ask, path) for path in paths))

    in_threads() if how == "threads" else asyncio.run(in_tasks())
    runs = telemetry.facts("run")
    assert not {gap for run in runs for gap in run.get("observation.gaps", ())}
    assert sorted(run["verdict"] for run in runs) == ["changed"] * 100 + ["zero_effect"] * 100
    assert sorted(run["artifact.uris"] for run in runs if run["verdict"] == "changed") == sorted(
        (Path(path).absolute().as_uri(),) for path in paths[1::2]
    )
