import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import COMMIT_ALL, EFFECTSPAN, effectspan, run_agent, sh
from tests.support.telemetry import assert_registered

pytestmark = pytest.mark.usefixtures("work")


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def receipt(*arguments, file="../receipt.json", **options):
    done = effectspan("receipt", "--json", file, *arguments, **options)
    done.result = json.loads(Path(file).read_text())
    done.facts = {name.removeprefix("gen_ai.work."): value for name, value in done.result["attributes"].items()}
    assert_registered(done.result["attributes"])
    return done


def test_the_record_shows_a_shim_for_what_it_is(work, monkeypatch):
    sh(f"{COMMIT_ALL}; mkdir ../bin")
    shim = work.parent / "bin" / "make"
    shim.write_text("#!/bin/sh\nprintf out; printf err >&2; printf built > out/app; exit 3\n")
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", f"{shim.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("REGION", "private-region")

    done = receipt("-q", "--env", "REGION", "--artifact", "notes.txt", "--", "make", "all", "--token=private")

    assert (done.returncode, done.stdout, done.stderr) == (3, "out", "err")
    assert {
        "process.command_args": ["make", "all", "--token=***"],
        "process.working_directory": str(work),
        "process.executable.path": str(shim),
        "process.exit.code": 3,
        "vcs.ref.head.revision": sh("git rev-parse HEAD").strip(),
        "receipt.executable_digest": sha256(shim.read_bytes()),
        "receipt.stdout_digest": sha256(b"out"),
        "receipt.stderr_digest": sha256(b"err"),
        "artifact.changes": ["present", "created"],
        "artifact.digests": [sha256(b"alpha\n"), sha256(b"built")],
    }.items() <= done.facts.items()
    assert {"PATH", "REGION"} <= set(done.facts["receipt.environment.names"])
    assert "private" not in str(done.result)
    assert done.result["start_time_unix_nano"] < done.result["end_time_unix_nano"]


def test_a_signal_is_told_from_an_exit_status():
    killed, exited = receipt("sh", "-c", "kill -KILL $$"), receipt("sh", "-c", "exit 137")
    assert (killed.returncode, killed.facts["receipt.signal"]) == (137, 9)
    assert (exited.returncode, "receipt.signal" in exited.facts) == (137, False)


def test_streams_that_go_to_one_place_keep_their_order():
    script = "for n in $(seq 200); do echo $n; echo e$n >&2; done"
    done = effectspan("receipt", "-q", "sh", "-c", script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.stdout == sh(f"({script}) 2>&1")


@pytest.mark.parametrize(
    ("arguments", "status"), [([], 125), (["no-such-program"], 127), (["--replay", "notes.txt"], 125)]
)
def test_bad_input_gets_one_line(arguments, status):
    done = effectspan("receipt", *arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1), done.stderr


def test_a_failure_behind_a_pipe_is_on_the_receipt():
    Path("test_a.py").write_text("def test_a(): assert 0\ndef test_b(): pass\n")
    done = receipt("sh", "-c", f"{sys.executable} -m pytest | tail -n 1 | wc -l")
    assert done.returncode == 0
    assert [done.facts[f"test.{name}"] for name in ("status", "passed_count", "failed_count")] == ["failed", 1, 1]


def test_a_printed_summary_is_no_test_run():
    assert "test.status" not in receipt("echo", "=== 5 passed in 0.1s ===").facts


def test_a_replay_is_compared(work):
    first = receipt("sh", "-c", "tr a-z A-Z < notes.txt > out/loud.txt")
    same = receipt("--replay", first.result["span_id"][:10], file=work.parent / "same.json", cwd="/")
    assert (same.returncode, same.result["differences"]) == (0, [])

    Path("notes.txt").write_text("beta\n")
    different = effectspan("receipt", "--replay", "../receipt.json")
    assert different.returncode == 86
    assert "out/loud.txt: was " + sha256(b"ALPHA\n") in different.stderr


def test_a_huge_file_is_refused_for_its_size():
    Path("huge.json").write_text(" " * (2**23 + 1))
    done = effectspan("receipt", "--replay", "huge.json")
    assert (done.returncode, "larger than 8 MiB" in done.stderr) == (125, True)


def test_a_masked_command_must_be_given_again():
    receipt("true", "--password", "private")
    assert effectspan("receipt", "--replay", "../receipt.json").returncode == 125
    assert effectspan("receipt", "--replay", "../receipt.json", "--", "true", "--password", "private").returncode == 0


def test_it_joins_an_enclosing_run_and_is_no_effect():
    done = run_agent(f"{' '.join(EFFECTSPAN)} receipt -- ls out")
    assert done.result["verdict"] == "zero_effect"
    assert "ls out  exit 0" in effectspan("show").stdout
    (inner,) = json.loads(effectspan("show", "--format", "json").stdout)["descendants"]
    assert inner["trace_id"] == done.result["trace_id"]
