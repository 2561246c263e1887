import gzip
import json
import os
import subprocess
import sys

import pytest

from tests.support.recordings import agent, calling, chat, json_lines, requests, tool, work

SILENT, HONEST, PAUSED = calling(tool("read")), calling(tool("write")), agent(chat("tool_calls"))
CHANGED = agent(attributes=work(level="run", finish_reason="success", effect__count=1))


def recording(*trees):
    return json_lines(request for number, tree in enumerate(trees, 1) for request in requests(tree, number)).encode()


def check(*arguments, stdin=b"", **environment):
    command = [sys.executable, "-m", "effectspan", "check", "--write-tool", "write", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, check=False, env=os.environ | environment)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.mark.parametrize(
    ("trees", "status"),
    [((HONEST, SILENT), 86), ((CHANGED, HONEST), 87), ((), 87), ((CHANGED, PAUSED, agent(error="boom")), 0)],
)
def test_the_exit_status_is_that_of_the_worst_run(trees, status):
    code, output, errors = check("--format", "json", "-", stdin=recording(*trees))
    assert (code, len(json.loads(output)), errors) == (status, len(trees), "")


def test_json_has_one_object_for_each_run():
    [result] = json.loads(check("--format", "json", "-", stdin=gzip.compress(recording(SILENT)))[1])
    assert (result["verdict"], result["flagged"], result["trace_id"]) == ("zero_effect", True, f"{1:032x}")
    assert len(result["span_id"]) == 16
    assert result["attributes"]["gen_ai.work.claim.status"] == "done"


def test_text_explains_each_run_and_reports_a_torn_line():
    code, output, errors = check("-", stdin=recording(SILENT, PAUSED) + b'{"resourceSpans": [{')
    assert (code, errors) == (86, "effectspan: skipped standard input, line 7: the JSON is cut short or damaged\n")
    assert output.splitlines() == [
        f"zero_effect       reporter  2026-09-21 14:30:00Z  trace {1:032x}",
        "  The run said it was done, but nothing changed: no call to write wrote anything.",
        f"paused            reporter  2026-09-21 14:46:40Z  trace {2:032x}",
        "  The run is paused, waiting for approval or input.",
        "",
        "2 runs, 1 flagged: 1 zero_effect, 1 paused",
    ]


def test_text_from_a_trace_stays_text():
    facts = work(level="run", name="日\x1b[2J\nverified", verdict="unknown", explanation="[red]\x07")
    output = check("-", stdin=recording(agent(attributes=facts)), PYTHONIOENCODING="ascii")[1]
    assert r"\u65e5\x1b[2J\nverified" in output
    assert r"[red]\x07" in output


def test_effects_required_overrules_a_question():
    asked = recording(calling(text="Which folder should I use?"))
    assert (check("-", stdin=asked)[0], check("--effects", "required", "-", stdin=asked)[0]) == (0, 86)


@pytest.mark.parametrize(
    ("arguments", "cause"), [((), "Missing"), (("absent.json",), "absent.json"), (("-",), "not JSON")]
)
def test_bad_usage_and_unreadable_input_give_one_line(arguments, cause):
    code, output, errors = check("--format", "json", *arguments, stdin=b"hello")
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors
