import json
import random

import pytest

from effectspan.context.operations import Operation
from effectspan.integrations.frameworks.mcp import report as reports
from effectspan.model.effects import Effect, Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause

KEY = "effectspan/report"
FILE = {"kind": "file", "uri": "file:///out/a.md", "change": "created", "evidence": "read_back", "digest": "ab" * 32}


def read(**fields):
    return reports.read({KEY: {"version": 1, "effects": [], "gaps": []} | fields})


def test_version_1_is_written_and_read_as_documented():
    seen = Observation(("tool calls",), (Effect(**FILE),), (Gap(GapCause.SUBPROCESS, "write started a subprocess"),))
    wire = json.loads(json.dumps(reports.write(seen)))
    assert wire == {"version": 1, "effects": [FILE], "gaps": ["write started a subprocess"]}
    report = reports.read({KEY: wire})
    assert report.effects == (Effect(**FILE),)
    assert list(map(str, report.gaps)) == ["ran on an MCP server that says: write started a subprocess"]


def test_two_empty_lists_are_a_zero():
    assert read() == read(version=1.0, added_later=True) == reports.Report()


@pytest.mark.parametrize(
    "meta", [None, {}, [], "x", {KEY: None}, {KEY: 1}, {KEY: []}, {KEY: {}}, {KEY: {"version": 1}}]
)
def test_no_report_is_no_zero(meta):
    assert reports.read(meta).gaps


@pytest.mark.parametrize(
    "fields",
    [
        *({"version": version} for version in (2, 0, True, "1", None, float("nan"))),
        *({"effects": effects} for effects in (None, {}, 0, [None], [{}], [FILE | {"uri": 7}], [FILE | {"kind": []}])),
        *({"gaps": gaps} for gaps in (None, "", [None], [""], [{}])),
    ],
    ids=str,
)
def test_what_cannot_be_read_is_a_gap_and_no_effect(fields):
    report = read(**fields)
    assert report.gaps
    assert not report.effects


def test_unknown_words_are_read_in_the_weakest_way():
    (effect,) = read(effects=[FILE | {"kind": "dns", "evidence": "sworn", "digest": "secret"}]).effects
    assert (effect.kind, effect.evidence, effect.digest) == ("custom", "acknowledged", "")


def test_a_huge_report_is_cut_and_made_printable():
    nasty = "\x1b[2J\n\ud800" * 100_000
    report = read(effects=[FILE | {"uri": nasty, "change": nasty}] * 10_000, gaps=[nasty] * 10_000)
    assert (len(report.effects), len(report.gaps)) == (128, 17)
    for text in (report.effects[0].uri, report.effects[0].change, *map(str, report.gaps)):
        assert text.isprintable()
        assert len(text) <= 2048


def test_a_server_says_when_it_leaves_effects_out():
    wire = reports.write(Observation(["tool calls"], [Effect("db", f"db://{row}") for row in range(130)]))
    assert (len(wire["effects"]), wire["gaps"]) == (128, ["2 more effects are left out"])


def test_a_file_counts_by_its_net_change_over_any_calls():
    chance = random.Random(0)
    for _ in range(100):
        call = Operation("write", None, is_tool=True)
        existed = exists = chance.random() < 0.5
        for _ in range(chance.randint(1, 5)):
            change = chance.choice(["modified", "deleted"]) if exists else "created"
            exists = change != "deleted"
            read(effects=[FILE | {"change": change}]).credit(call)
        call.close()
        net = {(False, True): ["created"], (True, True): ["modified"], (True, False): ["deleted"], (False, False): []}
        assert [effect.change for effect in call.effects] == net[existed, exists]
