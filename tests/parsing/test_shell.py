import shlex

import pytest

from effectspan.integrations.coding_agents import tools
from effectspan.observers.commands.outline import outline
from effectspan.observers.commands.programs import simple_commands
from effectspan.parsing import shell
from effectspan.testruns.invocation import invocation_of

STARTS = [
    "sh -c",
    "/bin/bash -lc",
    "bash -ce",
    "bash -euo pipefail -c",
    "bash -co pipefail",
    "bash -c -e --",
    "bash +o history -O extglob -c",
    "bash --noprofile --rcfile rc -c",
    "/usr/bin/env -i -u HOME CI=1 ash -c",
]


@pytest.mark.parametrize("start", STARTS)
def test_every_reader_finds_the_script_after_a_shells_options(start):
    argv = [*start.split(), "pytest -k 'a private name'", "zero"]
    assert shell.script_of(argv) == "pytest -k 'a private name'"
    assert invocation_of(argv).runner == "pytest"
    assert simple_commands(argv) == [["pytest", "-k", "a private name"]]
    assert outline(argv)[-2:] == ["pytest -k ***", "***"]


@pytest.mark.parametrize("line", ["", "env", "bash -c", "bash -o", "bash run.sh -c x", "python -c x", "sh -- -c x"])
def test_other_commands_have_no_script(line):
    assert shell.script_of(shlex.split(line)) is None


def test_a_script_file_is_found_after_an_options_value():
    assert shell.without_shell(["bash", "-euo", "pipefail", "test.sh", "unit"]) == ["test.sh", "unit"]


@pytest.mark.parametrize(
    ("script", "kept"),
    [
        ("ls # don't\ngrep 'dear ann' a.txt", "ls ***\ngrep *** ***"),
        ('echo "dear ann; see you', "echo ***"),
        ("cat > a.txt <<END\ndear ann\nEND", "cat > a.txt"),
    ],
)
def test_free_text_is_masked_where_the_shell_reads_it_as_text(script, kept):
    assert outline(["sh", "-c", script]) == ["sh", "-c", kept]


@pytest.mark.parametrize(
    ("script", "is_outside"),
    [("ls >  '/srv/a b'", True), ("""awk '{print > "/srv/a"}' b""", True), ("grep '> /srv/a' b 2>&1", False)],
)
def test_a_hook_sees_where_output_is_redirected(tmp_path, script, is_outside):
    event = {"tool_name": "Bash", "tool_input": {"command": script}, "cwd": str(tmp_path)}
    assert bool(tools.blind_spot(event, tools.receipt_for(event), str(tmp_path))) == is_outside
