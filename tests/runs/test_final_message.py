"""What a run makes of a final message that is unreadable, a notice, or about an earlier turn."""

import sys
from pathlib import Path

import pytest

import effectspan
from effectspan.runs.conversation import ConversationTurn
from effectspan.runs.recorder import current_recorder
from tests.support.commands import effectspan as command_line

pytestmark = pytest.mark.usefixtures("work")

GERMAN = "Ich habe den Bericht gespeichert."


def verdict(message, *, writes=None, thread=None, prompt=None, **declared):
    with effectspan.run("job", watch=["."], **declared) as run:
        current_recorder().conversation = thread and ConversationTurn(f"{Path.cwd()} {thread}", prompt)
        if writes:
            Path(writes).write_text(message)
        run.claim(message=message)
    return run.verdict


def test_an_unreadable_message_is_neither_cleared_nor_flagged():
    assert verdict(GERMAN) == "unknown"
    assert verdict(GERMAN, effects="optional") == "unknown"
    assert verdict(GERMAN, claim_reader=effectspan.read_claim) == "unknown"
    assert verdict(GERMAN, effects="required") == "zero_effect"
    assert verdict(GERMAN, effects="forbidden") == "no_change"
    assert verdict(GERMAN, claim_reader=lambda message: "done") == "zero_effect"
    assert verdict(GERMAN, writes="a.md") == "changed"


@pytest.mark.parametrize(
    ("message", "wanted"),
    [(GERMAN, "unknown"), ("Agent stopped due to max iterations.", "stopped_short"), ("API Error: 500", "failed")],
)
def test_the_run_around_the_one_that_spoke_hears_of_it(message, wanted):
    assert verdict(message) == wanted
    with effectspan.run("outer", watch=["."]) as outer, effectspan.run("inner") as inner:
        inner.claim(message=message)
    assert outer.verdict == wanted


@pytest.mark.slow
def test_so_does_the_command_line():
    agent = f"import effectspan\nwith effectspan.run('inner') as run: run.claim(message={GERMAN!r})"
    assert command_line("run", "--", sys.executable, "-c", agent).returncode == 87


@pytest.mark.parametrize(
    ("prompt", "message", "wanted"),
    [
        (None, "It is a percentage. The only change I made was the constant.", "no_change"),
        (None, "Yes, I set the rate to 20.", "no_change"),
        ("What did you do?", "I set the rate to 20 in `price.py`.", "no_change"),
        ("Thanks!", "You're welcome. I've updated the rate, so you can go on.", "no_change"),
        ("Where was that?", "I set the rate to 20 on line 14 of `price.py`.", "no_change"),
        ("What did you do?", "I set the rate to 30.", "zero_effect"),
        ("Looks good!", "I set the rate to 20.", "unknown"),
        ("Looks good!", "I've added the tests.", "zero_effect"),
        (None, "I set the rate to 20.", "unknown"),
        (None, "I set the rate to 30.", "zero_effect"),
        ("Where do we stand?", "That is all done.", "unknown"),
        (None, "Done.", "zero_effect"),
        (None, "I've emailed the rate.", "zero_effect"),
        (None, "I deleted `price.py`.", "zero_effect"),
        (None, "The file I wrote is `docs.md`.", "zero_effect"),
        (None, "I added the tests.", "zero_effect"),
        ("Did you add the tests?", "Yes, I added the tests.", "zero_effect"),
        ("Can you round the rate too?", "I updated the rate in `price.py`.", "zero_effect"),
        ("Now add VAT.", "I updated `price.py`.", "zero_effect"),
    ],
)
def test_earlier_work_excuses_a_mention_and_no_new_claim(prompt, message, wanted):
    assert verdict("I set the rate to 20. Shall I add tests?", writes="price.py", thread="a") == "changed"
    assert verdict(message, thread="a", prompt=prompt) == wanted
    assert verdict(message, thread="b", prompt=prompt) == "zero_effect"


def test_a_false_claim_excuses_nothing():
    assert verdict("I set the rate to 20.", thread="a") == "zero_effect"
    assert verdict("Yes, I set the rate to 20.", thread="a") == "zero_effect"


def test_a_file_that_an_earlier_turn_wrote_is_not_denied():
    verdict("Done.", writes="a.md", thread="a")
    assert verdict("I updated `a.md` and `b.md`.", writes="b.md", thread="a") == "changed"
    assert verdict("I updated `c.md` and `d.md`.", writes="d.md", thread="a") == "contradicted"
