import itertools
import json
from pathlib import Path
from statistics import fmean

import pytest

from effectspan.model.errors import InputError
from effectspan.reliability import passk
from effectspan.reliability.results import read_results
from tests.support.commands import effectspan
from tests.support.shared import SHARED, needs_shared

pytestmark = pytest.mark.usefixtures("work")
OUTCOMES = [("a", True), ("a", False), ("é", True), ("é", True)]


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_the_estimates_are_the_means_over_every_choice_of_k_trials(k):
    tasks = [[True] * successes + [False] * (5 - successes) for successes in (0, 2, 4, 5)]
    tallies = [(sum(task), 5) for task in tasks]
    for estimate, combine in ((passk.pass_hat_k, all), (passk.pass_at_k, any)):
        counted = fmean(fmean(map(combine, itertools.combinations(task, k))) for task in tasks)
        assert estimate(tallies, k) == pytest.approx(counted)


def test_intervals():
    assert passk.wilson(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert passk.interval([passk.Tally(4, 4)], 2) == pytest.approx((0.5101**2, 1), abs=1e-4)
    assert passk.interval([passk.Tally(3, 4)], 4)[0] == 0


@needs_shared
def test_tau_benchs_published_row():
    done = effectspan("passk", "--format", "json", SHARED / "data" / "tau-bench" / "gpt-4o-airline.json")
    rates = json.loads(done.stdout)["pass_hat_k"]
    assert {k: round(rate, 3) for k, rate in rates.items()} == {"1": 0.420, "2": 0.273, "3": 0.220, "4": 0.200}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "task,trial,reward\na,0,1\na,1,0.5\né,0,1.0\né,1,0.9999999\n",
        "Results, March\r\n\r\nTask ID;Trial;Reward;\r\na;0;1,0;\r\n;;;\r\na;1;0,0;\r\né;0;100 %\r\né;1;1,00\r\n",
        'sep=,\n# note\nSUCCESS, Task\nTRUE, a\n"false",a\nTask,SUCCESS\n# more\né,Yes\né, pass ',
        "\ttask_id\treward\tsuccess\r0\ta\t1\tTrue\r1\ta\t0\tFalse\r2\té\t1\tTrue\r3\té\t1\tTrue",
        '{"task": "a", "success": true}\n\n{"Task": "a", "reward": null}\r\n'
        '{"task":"é","reward":"1"}{"task":"é","reward":1}',
        '{"results": [{"task_id": "a", "task": {}, "reward": 1}, {"task_id": "a", "reward": -1}, '
        '{"task_id": "é", "reward": 1}, {"task_id": "é", "reward": 1}]}',
    ],
)
def test_tables_as_people_save_them(text, encoding):
    Path("results").write_bytes(text.encode(encoding))
    assert read_results("results").outcomes == OUTCOMES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("task,reward\n", "no results"),
        ('```json\n{"task": 1, "reward": 1}\n```', "its JSON starts only at line 2"),
        ("name,value\na,1", "no row names both"),
        ("task,trial,reward\na,0,0,5", "line 2 has more cells than the header; quote decimal commas"),
        ("task,trial,reward\na,0,1\na,0,0", "line 3 repeats trial 0 of task a, from line 2"),
        ("task,reward,success\na,1,false", "line 2: the columns reward and success disagree"),
        ("task,reward\na,1\nA.,1", "line 3: the task 'A.' may be 'a'"),
        ("task,reward\na,1\nAverage,0.75", "line 3 looks like a row of totals"),
        ('task,reward,note\na,1,"oops\na,0,x\n', "a quote is never closed"),
        ("task,reward\na,85", "line 2: reward is 85, but a success is 1"),
        ("task,reward\na,maybe", "line 2: reward is 'maybe'"),
        ("task,trial,reward\na,0,1\nTotal,,1", "line 3: trial is empty"),
        ('{"task": 1, "reward": 1}\n{"task": 1, "rew', "line 2 is not valid JSON"),
        ('[{"task": 1}]', "item 1 has no reward or success"),
        ('[{"a":' * 100_000, "nested too deeply"),
        ("PK\3\4", "save it as CSV"),
    ],
    ids=lambda value: value[:24],
)
def test_an_ambiguous_file_names_the_cause(text, cause):
    Path("results").write_text(text)
    with pytest.raises(InputError, match=f"^results: .*{cause}"):
        read_results("results")


def test_the_table_says_what_it_left_out():
    done = effectspan("passk", "-", input="task,reward\na,1\na,\na,1\nb,1\nb,1\n")
    assert [line.split()[:2] for line in done.stdout.splitlines()[1:3]] == [["1", "0.833"], ["2", "0.667"]]
    assert "k stops at 2" in done.stdout
    assert "1 had no known result" in done.stdout
    assert effectspan("passk", "missing.csv").returncode == 2
