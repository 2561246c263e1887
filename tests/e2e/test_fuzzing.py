"""Seeded mutations of good input: a reader gives a result or an InputError. FUZZ_ROUNDS digs deeper."""

import json
import os
import random
from contextlib import suppress
from pathlib import Path

import pytest

from effectspan import read_claim
from effectspan.claims.statements import read_statements
from effectspan.claims.stdout import FinalOutput
from effectspan.declarations import config
from effectspan.model.errors import InputError
from effectspan.observers.commands.masking import without_secrets
from effectspan.observers.commands.outline import outline
from effectspan.observers.commands.programs import simple_commands
from effectspan.observers.git.index import Index
from effectspan.observers.git.patterns import Patterns
from effectspan.observers.sql.statements import parse as parse_sql
from effectspan.observers.sql.tokens import Dialect
from effectspan.parsing.globs import Glob
from effectspan.parsing.routes import Route
from effectspan.recorded.judged_runs import read_runs
from effectspan.reliability.results import read_results
from tests.support.commands import sh
from tests.support.shared import ROOT

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 300))
PIECES = [bytes([byte]) for byte in b"\"'`\\[]{}()<>|&;,.*?!#$=-:/ \t\r\n\0\xff09"]
PIECES += [b"**", b"null", b"true", b"[]", b"{}", b"-1", b"1e999", b"\xef\xbb\xbf", b"\x1b[", b"\\ud800"]


def mutated(chance, data):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 1, 1, 4, 40])
        copied = chance.randrange(len(data) + 1)
        data[start:end] = chance.choice([b"", chance.choice(PIECES), chance.choice(PIECES), data[copied : copied + 20]])
    return bytes(data)


def as_text(read):
    return lambda data: read(os.fsdecode(data))


def as_file(read):
    return lambda data: (Path("input").write_bytes(data), read("input"))


def final_output(data):
    output = FinalOutput()
    output.feed(data)
    return output.result()


def command_line(line):
    argv = ["sh", "-c", line]
    return (
        simple_commands(argv),
        without_secrets(outline(argv), {}),
        without_secrets(argv, {}),
        without_secrets(["curl", *line.split()], {}),
    )


def stored_runs():
    return next((ROOT / "tests/compatibility/stores/1").glob("*.jsonl")).read_bytes()[:9000]


def git_index():
    sh("git init -q; git add -A; git update-index --index-version 4")
    return Path(".git/index").read_bytes()


MESSAGE = "<think>x</think>Done. I ran `pytest -q`, wrote `a/b.py` and pushed.\n```\nok\n```\n- All 3 tests pass. OK?"
READERS = {
    "glob": (
        b"out/**/[a-c[:digit:]]*\\?.md",
        as_text(lambda text: Glob.parse(text).matches(["a", "b"], bool, dotfiles=True)),
    ),
    "route": (b"POST https://api.example.com:8443/v1/*/search", as_text(Route.parse)),
    "gitignore": (b"/a/**/b/\n!*.[oa]\n\\#c \n", as_text(lambda text: Patterns.parse("/", text).decide("/a/b/"))),
    "git index": (
        git_index,
        lambda data: Index(lambda name: (data, 2**62), "sha1").blob_id("notes.txt", os.stat("notes.txt")),
    ),
    "shell": (b"A=b curl -u 'x:y' \"$(id)\" | tee a <<E\nb\nE\ngit push && echo `c` > d", as_text(command_line)),
    "sql": (
        b"WITH a AS (DELETE FROM \"t\" /* c */ RETURNING $x$;$x$) SELECT 'a''b'; COMMIT",
        as_text(lambda text: [parse_sql(text, dialect) for dialect in Dialect]),
    ),
    "message": (MESSAGE.encode(), as_text(lambda text: (read_claim(text), read_statements(text)))),
    "agent's output": (json.dumps({"type": "result", "subtype": "success", "result": MESSAGE}).encode(), final_output),
    "csv": (b'Title\ntask;trial;reward\n"a";0;1,0\na;1;50%\n', as_file(read_results)),
    "json results": (
        b'[{"task_id": 1, "trial": 0, "reward": 1.0}, {"task": "b", "success": false}]',
        as_file(read_results),
    ),
    "configuration": (
        b'watch = ["a"]\n[jobs.a]\ntimeout = "2m"\nenv = {A = "b"}\n'
        b'expect = [{file = "a", count = [1, 2], json = {a = 1}}]',
        as_file(lambda name: config.load(Path(name))),
    ),
    "traces": (stored_runs, as_file(lambda name: list(read_runs([Path(name)], on_damage=lambda damage: None)))),
}


@pytest.mark.filterwarnings("ignore::FutureWarning")  # `re` on a pattern such as [[a]
@pytest.mark.parametrize("name", READERS)
def test_a_reader_never_crashes(work, name):
    sample, read = READERS[name]
    sample, chance = sample() if callable(sample) else sample, random.Random(name)
    read(sample)
    for _ in range(ROUNDS):
        data = mutated(chance, sample)
        try:
            with suppress(InputError):
                read(data)
        except Exception as error:
            pytest.fail(f"{error!r} on {data[:2000]!r}")
