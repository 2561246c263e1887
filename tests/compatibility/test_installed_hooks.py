"""`effectspan hook install` writes these lines into users' settings, where they outlive every upgrade."""

import json
import subprocess
import sys
import uuid

from tests.support.stored_runs import latest_runs

RELEASED_LINE = "{python} -P -m effectspan hook event {event} claude-code 0"


def test_the_released_command_line_still_judges_a_turn(work, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    session = {"session_id": str(uuid.uuid4()), "cwd": str(work)}
    for event, fields in (("UserPromptSubmit", {}), ("Stop", {"last_assistant_message": "Done, I wrote the report."})):
        line = RELEASED_LINE.format(python=sys.executable, event=event)
        given = json.dumps({**session, "hook_event_name": event, **fields})
        reply = subprocess.run(line, shell=True, input=given, capture_output=True, text=True, check=True).stdout
    assert "zero_effect" in json.loads(reply)["systemMessage"]
    assert [run.attributes["gen_ai.work.name"] for run in latest_runs()] == ["claude-code"]
