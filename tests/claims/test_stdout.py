import json
import tracemalloc

import pytest

from effectspan.claims.reader import read_claim
from effectspan.claims.stdout import KEPT_BYTES, Ending, FinalOutput

SAID = 'I saved "café" as {a}.md\\'


def ending_of(output, chunk_size=7):
    data = output.encode() if isinstance(output, str) else output
    final = FinalOutput()
    for start in range(0, len(data), chunk_size):
        final.feed(data[start : start + chunk_size])
    return final.result()


def lines(*events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("", None),
        ("\n\n", None),
        ("Saved.", "Saved."),
        ("Café.\r\n\r\n- one\r\n", "Café.\n\n- one"),
        ("\x1b]0;title\x07\x1b[1;32mSaved.\x1b[0m\n", "Saved."),
        (b"Saved \xff.\n", "Saved \ufffd."),
        ("Saved.\r\n".encode("utf-8-sig"), "Saved."),
        ("Saved.\r\n".encode("utf-16"), "Saved."),
        ("Created session 4\n2026-01-02 10:00:00,123 INFO updated cache\nIt is 42.\n", "It is 42."),
        ("INFO:httpx:POST 200\n[debug] saved state\nIt is 42.\nINFO shutting down\n", "It is 42."),
        ('{"level": "info", "msg": "saved state"}\nIt is 42.\n', "It is 42."),
        ('{"level": "info", "type": "step", "session_id": "s"}\nIt is 42.\n', "It is 42."),
        ("Loading model... done\n[3/3] Created index\n 50%|██  | 1/2\nIt is 42.\n", "It is 42."),
        ("Started\n⠋ thinking\r⠙ thinking\r\x1b[KIt is 42.\n", "It is 42."),
        ("I read it.\nWriting the report...\n", "I read it.\nWriting the report..."),
        ("I fixed this:\nERROR no such file\nIt works.\n", "I fixed this:\nERROR no such file\nIt works."),
        ("I fixed it.\n```\nINFO ok\n```\n", "I fixed it.\n```\nINFO ok\n```"),
        ("Today\n10:00 Stand-up\n", "Today\n10:00 Stand-up"),
        ("[10:00:01] starting\n[10:00:02] I saved it.\n", "I saved it."),
        ("Agent 1.0\n" + "INFO step\n" * 30 + "INFO I saved it.\n", "I saved it."),
        ('{"answer": 42}\n', '{"answer": 42}'),
    ],
)
def test_plain_text(output, message):
    assert ending_of(output) == Ending(message, None)


def test_an_event_that_a_message_shows_is_not_an_event():
    output = f"It prints:\n```json\n{lines(result(subtype='error_max_turns'))}```"
    assert ending_of(output) == Ending(output, None)


def test_claudes_turn_limit_in_plain_text():
    assert ending_of("Error: Reached max turns (3)") == Ending(None, "limit")


def result(**fields):
    return {"type": "result", "subtype": "success", "is_error": False, "session_id": "s", **fields}


INIT = {"type": "system", "subtype": "init", "session_id": "s"}
TURN = {"type": "assistant", "message": {"content": [{"type": "text", "text": "Let me look."}]}, "session_id": "s"}
DENIALS = [{"tool_name": "Write", "tool_use_id": "t", "tool_input": {}}]
CLAUDE_FORMATS = {
    "json": lines,
    "json, verbose": lambda last: json.dumps([INIT, TURN, last]),
    "stream-json": lambda last: lines(INIT, TURN, last),
    "stream-json, with a later event": lambda last: lines(INIT, last, {"type": "system", "session_id": "s"}),
    "through jq": lambda last: json.dumps(last, indent=2),
    "verbose, through jq": lambda last: json.dumps([INIT, TURN, last], indent=2),
    "inside a script": lambda last: f"starting\n{lines(last)}finished }}\n".replace("\n", "\r\n"),
}


@pytest.mark.parametrize("written", CLAUDE_FORMATS)
@pytest.mark.parametrize(
    ("event", "ending"),
    [
        (result(result=SAID, stop_reason="end_turn", terminal_reason="completed"), Ending(SAID, "success")),
        (result(result=""), Ending(None, "success")),
        (result(result="", structured_output={"a": 1}), Ending('{"a":1}', "success")),
        (result(subtype="error_max_turns", is_error=True, stop_reason="tool_use"), Ending(None, "limit")),
        (result(subtype="error_max_budget_usd"), Ending(None, "limit")),
        (result(result="It is", stop_reason="max_tokens"), Ending("It is", "limit")),
        (result(subtype="error_during_execution"), Ending(None, "error")),
        (result(subtype="error_of_a_new_kind"), Ending(None, "error")),
        (result(result="API Error: 500", is_error=True), Ending(None, "error")),
        (result(result="API Error", is_error=True, stop_reason="refusal"), Ending(None, "refused")),
        (result(subtype="error_during_execution", terminal_reason="aborted_tools"), Ending(None, "cancelled")),
        (result(result="", stop_reason="tool_deferred"), Ending(None, "paused")),
        (result(result="May I write it?", permission_denials=DENIALS), Ending("May I write it?", "refused")),
        (result(result="I saved it.", permission_denials=DENIALS), Ending("I saved it.", "success")),
    ],
)
def test_claude(written, event, ending):
    assert ending_of(CLAUDE_FORMATS[written](event)) == ending


def test_a_claude_stream_that_is_cut_off_tells_nothing():
    assert ending_of(lines(INIT, result(result="Saved."), TURN) + '{"type":"resu') == Ending()


def item(kind, text):
    return {"type": "item.completed", "item": {"id": "item_0", "type": kind, "text": text}}


STARTED = [{"type": "thread.started", "thread_id": "t"}, {"type": "turn.started"}]
COMPLETED = {"type": "turn.completed", "usage": {"input_tokens": 1}}
ERROR = {"type": "error", "message": "Reconnecting... 1/5"}
ANSWER = item("agent_message", SAID)


@pytest.mark.parametrize(
    ("events", "ending"),
    [
        ([item("agent_message", "Looking."), ANSWER, item("reasoning", "Hm."), COMPLETED], Ending(SAID, "success")),
        ([ERROR, ANSWER, COMPLETED], Ending(SAID, "success")),
        ([ANSWER, COMPLETED, STARTED[1], COMPLETED], Ending(None, "success")),
        ([ANSWER, {"type": "turn.failed", "error": {"message": "quota"}}], Ending(None, "error")),
        ([ANSWER, ERROR], Ending(None, "error")),
        ([ERROR, ANSWER], Ending()),
        ([], Ending()),
    ],
)
def test_codex(events, ending):
    assert ending_of(lines(*STARTED, *events)) == ending


def test_the_result_is_found_at_the_end_of_one_huge_line():
    output = json.dumps([{**TURN, "text": '}"{' * KEPT_BYTES}, result(result=SAID)])
    assert ending_of(output, chunk_size=65_536) == Ending(SAID, "success")


@pytest.mark.parametrize("filler", [b"x" * 65_536, b"compiling a module\n" * 3_000], ids=["one line", "many lines"])
def test_memory_stays_bounded(filler):
    final = FinalOutput()
    tracemalloc.start()
    try:
        for _ in range(2_000):
            final.feed(filler)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    final.feed(b"\nI could not finish.\n")
    assert peak < 4 * KEPT_BYTES
    assert read_claim(final.result().message) == "gave_up"
