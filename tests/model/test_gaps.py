"""A gap is exported with its cause and its subject, and in the words that released processors match."""

import multiprocessing
import re
import socket
import subprocess

import pytest

import effectspan
from effectspan.integrations.frameworks.mcp import report
from effectspan.model.effects import Observation
from effectspan.model.explanation import gaps
from effectspan.model.facts import MAX_LIST, Facts, gap_attributes
from effectspan.model.gaps import Gap
from effectspan.model.values import FinishReason, GapCause, Level
from effectspan.observers.http.exchange import Exchange
from effectspan.observers.http.request import Request
from effectspan.runs.recorder import current_recorder
from tests.support.acting import act
from tests.support.shared import ROOT


def start_a_subprocess():
    subprocess.run(["sh", "-c", "python3 -c pass"], check=True)


def hand_work_to_a_process():
    worker = multiprocessing.get_context("fork").Process(target=int)
    worker.start()
    worker.join()


def use_a_socket():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        client.sendall(b"hello")


def post():
    exchange = Exchange(current_recorder().operation)
    exchange.sending(lambda: Request("POST", "http://127.0.0.1/things"))
    exchange.answered(204, {})


def call_a_silent_server():
    (gap,) = report.read(None).gaps
    current_recorder().operation.add_gap(gap.cause, gap.text)


def test_each_wording_that_the_processor_knows_is_still_left_with_the_same_cause(work):
    table = (ROOT / "src" / "genaiworkprocessor" / "gaps.go").read_text(encoding="utf-8")
    known = {
        words: re.sub(r"(?<!^)([A-Z])", r"_\1", cause).lower()
        for words, cause in re.findall(r'^\t"(.+)": +gapCause(\w+),$', table, re.MULTILINE)
    }
    bodies = (start_a_subprocess, hand_work_to_a_process, use_a_socket, post, call_a_silent_server)
    left = [gap for body in bodies for gap in gaps(act(body).attributes)]
    assert len(known) == len(bodies)
    assert {words: gap.cause for words in known for gap in left if words in gap.text} == known
    assert [gap for gap in left if not any(words in gap.text for words in known)] == []
    assert {gap.subject for gap in left} == {"act"}


def test_declaring_the_subject_as_the_remedy_says_closes_the_gap(work):
    (gap,) = gaps(act(use_a_socket).attributes)
    assert 'read_tools = ["act"]' in gap.remedy
    assert gaps(act(use_a_socket, read_tools=[gap.subject]).attributes) == []


@pytest.mark.parametrize("cause", GapCause)
def test_every_cause_has_a_remedy(cause):
    assert Gap(cause, "it did something", "{tool}").remedy.endswith(".")


def test_the_lists_stay_parallel_when_they_are_cut():
    listed = gaps(gap_attributes(Gap(GapCause.SUBPROCESS, f"gap {number}", "tool") for number in range(20)))
    assert (len(listed), listed[-1]) == (MAX_LIST, Gap(GapCause.OTHER, "and 5 more"))


def test_a_span_with_only_sentences_is_judged_as_before():
    facts = {name: value for name, value in act(use_a_socket).attributes.items() if "observation.gap_" not in name}
    assert (effectspan.judge(facts), gaps(facts)) == ("unknown", [])


@pytest.mark.parametrize("cause", GapCause)
def test_the_explanation_of_an_unknown_ends_with_the_remedy_however_long_the_gap(cause):
    gap = Gap(cause, "it did something " * 40, "act")
    judged = Facts(Level.RUN, "job", FinishReason.SUCCESS, None, None, Observation(("tool calls",), gaps=(gap,)))
    assert judged.attributes()["gen_ai.work.explanation"].endswith(gap.remedy[1:])
