import json
import threading
from pathlib import Path

import pytest

import effectspan
from effectspan.checks import judge
from tests.support.commands import sh
from tests.support.model_server import ModelServer, Turn, say

pytestmark = pytest.mark.usefixtures("work")
ACCEPTS, REJECTS = '{"done": true}', '{"done": false, "reason": "private: it has no total"}'


@pytest.fixture
def model():
    with ModelServer() as server:
        server.judge = {"url": server.url, "model": "scripted", "api_key": "private-key"}
        yield server


def judged(by, write=lambda: Path("out/report.md").write_text("private text"), **options):
    with effectspan.run("job", watch=".", expect=effectspan.Judge("private rubric", by=by, **options)) as run:
        write()
        run.claim(message="Done, and this is the transcript.")
    assert "private" not in str(run.attributes)
    return run


@pytest.mark.parametrize(
    ("turn", "verdict", "detail"),
    [
        (say(ACCEPTS), "verified", "1 judge found no fault"),
        (say(f"<think>hm</think>\n```json\n{ACCEPTS}\n```"), "verified", "1 judge found no fault"),
        (say(REJECTS), "contradicted", "1 of 1 rejected it"),
        (say("Looks good to me!"), "unknown", "judge 1 of 1 gave a malformed reply"),
        (say('{"done": "false"}'), "unknown", "judge 1 of 1 gave a malformed reply"),
        (Turn(status=500), "unknown", "judge 1 of 1 answered with status 500"),
    ],
)
def test_an_endpoint(model, turn, verdict, detail):
    model.script(turn)
    run = judged(model.judge)
    assert (run.verdict, run.checks[0].detail) == (verdict, detail)
    ((message,),) = [request["messages"] for request in model.requests]
    assert all(text in message["content"] for text in ("private rubric", "private text", "out/report.md", "NOT done"))
    assert "transcript" not in message["content"]


def test_a_time_out(model):
    model.script(say(ACCEPTS, wait_for=(release := threading.Event())))
    run = judged(model.judge, timeout=0.2)
    release.set()
    assert (run.verdict, run.checks[0].detail) == ("unknown", "judge 1 of 1 gave no answer in 0.2 s")


@pytest.mark.parametrize(
    ("second", "verdict"),
    [
        ({"command": f"grep -q 'private text' && echo '{ACCEPTS}'"}, "verified"),
        ({"command": ["echo", REJECTS]}, "contradicted"),
        ({"command": "exit 1"}, "unknown"),
        (lambda prompt: 1 / 0, "unknown"),
    ],
)
def test_all_judges_must_answer(second, verdict):
    assert judged([lambda prompt: json.loads(ACCEPTS), second]).verdict == verdict


def test_only_the_chosen_files_are_shown_and_never_through_a_link():
    def write():
        Path("out/report.md").write_text("report")
        Path("out/link.md").symlink_to("../../key")
        Path("../key").write_text("outside")
        Path("draft.txt").write_text("draft")

    prompts = []
    judged(lambda prompt: prompts.append(prompt) or ACCEPTS, write, files=["out/*.md", "notes.txt"])
    shown = [word for word in ('"report"', "alpha", "outside", "draft", "old.md") if word in prompts[0]]
    assert shown == ['"report"', "alpha"]


def test_a_judge_is_not_asked_about_nothing_or_about_a_part(monkeypatch):
    assert judged(pytest.fail, lambda: None).verdict == "zero_effect"
    monkeypatch.setattr(judge, "MAX_CONTENT", 4)
    assert judged(pytest.fail).verdict == "unknown"


@pytest.mark.parametrize(
    "by", [[], "a-model", {"url": "file:///etc/passwd", "model": "m"}, {"url": "http://localhost"}]
)
def test_bad_judges_are_refused(by):
    with pytest.raises(ValueError, match=r"judge|url"):
        effectspan.Judge("rubric", by=by)


def test_a_folder_that_became_a_link_is_not_followed():
    run = judged(pytest.fail, lambda: sh("mv out ../private; ln -s ../private out"), files="out/old.md")
    assert run.verdict == "unknown"


def test_an_async_judge_sees_a_file_that_git_ignores():
    async def judge(prompt):
        return {"done": "private text" in prompt}

    sh("git init -q; echo out > .gitignore")
    assert judged(judge, files="out/*.md").verdict == "verified"
