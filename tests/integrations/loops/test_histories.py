"""Loops that go on from earlier replies: chats, nudges, summaries, and side requests with the same history."""

import threading
from functools import partial
from pathlib import Path

import anthropic
import pytest

import effectspan
from effectspan.doctor import diagnose
from effectspan.integrations.loops import open_loops
from tests.support import anthropic_stub
from tests.support import loops as apps
from tests.support.loops import CHAT_TOOLS, HONEST, SILENT, client, opening
from tests.support.model_server import Turn, call, say
from tests.support.servers import eventually

SAVED = "Done, I saved the report to out/report.md."
WRITES, FAILS = call("save", path=HONEST), call("save", path=SILENT)
WITH_FINISH = [*CHAT_TOOLS, {"type": "function", "function": {"name": "finish"}}]


@pytest.fixture
def create(model):
    return partial(client(model.url).chat.completions.create, model="m")


def verdicts(telemetry):
    open_loops.abandon_all()
    return [verdict for _, verdict in telemetry.verdicts("run")]


def turn(create, history, *, tool=apps.save, tools=CHAT_TOOLS, tidy=lambda _: None):
    while (reply := create(messages=history, tools=tools).choices[0].message).tool_calls:
        if reply.tool_calls[0].function.name == "finish":
            return None
        apps.answer(history, reply, tool)
        tidy(history)
    history.append(reply)
    return reply.content


def chat(create, *prompts, **options):
    history = []
    for prompt in ("Save the report.", *prompts):
        history += opening(prompt)
        turn(create, history, **options)


LATER_TURNS = [
    ("Did you save it?", [say("Yes, I saved the report to out/report.md.")], "no_change", "unknown"),
    ("Thanks!", [say("You're welcome! I've saved the report.")], "no_change", "unknown"),
    ("Now save b.", [call("save", path="out/b.md"), say("I wrote out/report.md and out/b.md.")], "changed", "changed"),
    ("Now save the appendix.", [FAILS, say("Done, I saved the appendix.")], "zero_effect", "zero_effect"),
    ("Continue.", [say("All done.")], "unknown", "unknown"),
    ("Double-check your work.", [say(SAVED)], "unknown", "unknown"),
]


@pytest.mark.parametrize(("prompt", "turns", "sent", "stored"), LATER_TURNS)
def test_a_later_turn(prompt, turns, sent, stored, model, create, telemetry):
    model.script(WRITES, say(SAVED), *turns, WRITES, say(SAVED), *turns)
    chat(create, prompt)
    Path(HONEST).unlink()
    Path("out/b.md").unlink(missing_ok=True)
    ask, follows = partial(client(model.url).responses.create, model="m", tools=apps.RESPONSE_TOOLS), {}
    for given in ("Save the report.", prompt):
        while given:
            response = ask(input=given, **follows)
            given, follows = apps.outputs_of(response), {"previous_response_id": response.id}
    assert verdicts(telemetry) == ["changed", sent, "changed", stored]


def test_a_history_from_another_process_excuses_a_mention(claude, telemetry):
    claude.script(anthropic_stub.say("I saved the report to out/report.md."))
    history = [
        *opening(),
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "save", "input": {"path": HONEST}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "ok"}]},
        {"role": "assistant", "content": [{"type": "text", "text": "Done."}]},
        *opening("What did you do?"),
    ]
    sdk = client(claude.url, anthropic.Anthropic)
    sdk.messages.create(model="m", max_tokens=9, messages=history, tools=apps.CLAUDE_TOOLS)
    assert verdicts(telemetry) == ["no_change"]


def test_a_nudge_after_no_work_excuses_nothing(model, create, telemetry):
    model.script(say("Which folder?"), say(SAVED))
    chat(create, "Continue.")
    assert verdicts(telemetry)[1] == "zero_effect"


def test_a_model_that_is_told_to_use_its_finishing_tool_is_not_flagged(model, create, telemetry):
    model.script(WRITES, say(SAVED), call("finish", summary=SAVED))
    chat(create, "That was no valid move.", tools=WITH_FINISH)
    assert verdicts(telemetry) == ["changed", "unknown"]


def test_a_file_that_is_collected_before_a_late_verdict_is_no_page(model, create, telemetry):
    before = set(Path().rglob("*"))
    model.script(WRITES, call("finish", summary=SAVED))
    chat(create, tools=WITH_FINISH)
    for path in set(Path().rglob("*.*")) - before:
        path.unlink()
    assert verdicts(telemetry) == ["unknown"]


def test_a_second_agent_that_reviews_the_firsts_work_is_not_flagged(model, create, telemetry):
    model.script(WRITES, say(SAVED), say("The report has been saved and looks right."), say(SAVED))
    turn(create, opening(f"Review this: {turn(create, opening())}"))
    turn(create, opening("Review the totals, and save the report."))
    assert verdicts(telemetry) == ["changed", "unknown", "zero_effect"]


def test_the_rest_of_a_cut_reply_is_the_same_run(model, create, telemetry):
    model.script(WRITES, say("I have", finish="length"), say("saved the report. Done."))
    chat(create, "More.")
    assert verdicts(telemetry) == ["changed"]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [(WRITES, FAILS, "changed"), (FAILS, WRITES, "changed"), (FAILS, FAILS, "zero_effect")],
)
@pytest.mark.parametrize("how", ["summary", "summary of the oldest", "side request", "trimmed"])
def test_a_history_that_is_tidied_stays_one_run(how, first, second, verdict, model, create, telemetry):
    def tidy(history):
        if how == "summary":
            summary = create(messages=history + opening("Summarize the above.")).choices[0].message.content
            history[:] = opening(f"So far: {summary}")
        elif how == "summary of the oldest":
            summary = create(messages=history[:-2] + opening("Summarize the above.")).choices[0].message.content
            history[:-2] = opening(summary)
        elif how == "side request":
            create(messages=history + opening("Is this safe?"))
        else:
            del history[:-2]

    aside = [] if how == "trimmed" else [say("I read the data and created the outline.")]
    model.script(first, *aside, second, *aside, say("Done."))
    turn(create, opening(), tidy=tidy)
    assert verdicts(telemetry) == [verdict]


def test_a_loop_may_end_on_a_summary(model, create, telemetry):
    model.script(FAILS, say(SAVED))
    turn(create, opening(), tidy=lambda history: history.extend(opening("Summarize what you did.")))
    assert verdicts(telemetry) == ["zero_effect"]


def test_a_tool_may_give_the_model_the_loops_own_task(model, create, telemetry):
    def dispatch(path):
        create(messages=opening() + opening("Draft it."))
        return apps.save(path)

    model.script(WRITES, say("I wrote the draft."), say(SAVED))
    turn(create, opening(), tool=dispatch)
    assert verdicts(telemetry) == ["changed"]


def test_the_words_beside_a_finishing_tool_are_its_message(model, create, telemetry):
    model.script(Turn("Nothing needed changing.", calls=[("finish", {})]))
    chat(create, tools=WITH_FINISH)
    assert verdicts(telemetry) == ["no_change"]


@pytest.mark.parametrize(("summary", "verdict"), [("Nothing needed changing.", "no_change"), (SAVED, "zero_effect")])
def test_a_finishing_tool_speaks_for_the_enclosing_run(summary, verdict, model, create):
    model.script(FAILS, call("finish", summary=summary))
    with effectspan.run("job") as run:
        chat(create, tools=WITH_FINISH)
    assert run.verdict == verdict


def test_a_loop_that_ended_on_a_tool_is_judged_in_an_idle_process(model, create, telemetry, monkeypatch):
    monkeypatch.setattr(open_loops, "_ORPHANS_PATIENCE", 0.05)
    model.script(FAILS, call("finish", summary=SAVED))
    job = threading.Thread(target=partial(chat, create, tools=WITH_FINISH))
    job.start()
    job.join()
    eventually(lambda: telemetry.spans("run"), seconds=30)
    assert telemetry.verdicts("run") == [("turn", "zero_effect")]


def test_the_doctor_names_the_clients():
    assert any("loops on Anthropic SDK" in each.text for each in diagnose()["frameworks"])
