import io
import random
import tracemalloc

import pytest

from effectspan.model.errors import InputError
from effectspan.testruns.commands import assess
from effectspan.testruns.output import OutputReader
from effectspan.testruns.reports import read_stream
from tests.support.testruns import numbers, read

# Each has two passes, a failure and a skip.
OUTPUTS = {
    "pytest": "=== test session starts ===\ncollected 5 items / 1 deselected / 4 selected\nok 1 - printed by a test\n"
    "=== 1 failed, 2 passed, 1 skipped, 1 deselected, 3 warnings in 61.20s (0:01:01) ===\n",
    "unittest": "Ran 4 tests in 0.002s\n\nFAILED (errors=1, expected failures=1)\nFound 4 test(s).\n",
    "go": "=== RUN   TestA\n=== RUN   TestA/b\n--- PASS: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)\n"
    "--- SKIP: TestC (0.00s)\n--- FAIL: TestD (0.00s)\nFAIL\nFAIL\tshop\t0.003s\nFAIL\n",
    "cargo": "running 1 test\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n"
    "running 3 tests\ntest b ... FAILED\ntest result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured\n"
    "error: test failed, to rerun pass `--lib`\n",
    "jest": "FAIL ./a.test.js\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 todo, 2 passed, 4 total\n",
    "vitest": " RUN  v3.2.4 /a\n Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)\n",
    "node": "TAP version 13\nnot ok 1 - a\n1..1\n"
    "# tests 4\n# pass 2\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 0\n# duration_ms 3.5\n",
    "tap": "1..2\nok 1\nnot ok 2 - b # TODO later\nTAP version 14\nok 1 - issue \\# skip\nnot ok 2\n1..2\n",
}
JUNIT = """<?xml version="1.0" encoding="utf-8"?>
<testsuites><testsuite tests="9">
<testcase name="é &amp; b"/><testcase name="retried"><flakyFailure/></testcase>
<testcase name="c"><skipped/><error>\x1b[31m&#27;no</error></testcase><testcase name="d" status="notrun"/>
</testsuite></testsuites>
"""
SAMPLES = OUTPUTS | {"junit": JUNIT}
FORMS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda text: f"\n\n{text}".encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.encode("cp1252", errors="replace"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


def count(data):
    return read_stream(io.BytesIO(data.encode() if isinstance(data, str) else data))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("runner", SAMPLES)
def test_every_format_in_every_form(runner, form):
    counts = count(FORMS[form](SAMPLES[runner]))
    assert (counts.runner, counts.collected, numbers(counts), counts.complete) == (runner, 4, (2, 1, 1), True)


@pytest.mark.parametrize("runner", OUTPUTS)
def test_colours_and_log_times_a_byte_at_a_time(runner):
    lines = OUTPUTS[runner].replace(" ", "\x1b[0m \x1b[1;32m").splitlines()
    reader = OutputReader()
    for byte in "".join(f"2026-01-02T03:04:05.678Z {line}\r\n" for line in lines).encode("utf-16"):
        reader.feed(bytes([byte]))
    assert reader.result() == read(OUTPUTS[runner])


def test_go_events_in_any_key_order_and_cut_short():
    events = ['{"Test":"TestA","Action":"run"}', '{"Action":"pass","Test":"TestA"}', '{"Elapsed":1,"Action":"pass"}']
    assert read("\n".join(events)).problem is None
    assert read("\n".join(events)[:-3]).problem == "it ended with no finish record"


def test_runs_are_summed_and_one_that_died_is_not_forgotten():
    assert numbers(read("".join(OUTPUTS.values()) * 2)) == (32, 16, 16)
    spec = "\N{INFORMATION SOURCE} ".join(["", "pass 1\n", "fail 0\n", "duration_ms 1\n"])
    assert numbers(read(OUTPUTS["tap"] + spec)) == (3, 1, 1)
    start = "=== test session starts ===\n"
    assert read(f"{start}{start}=== 2 passed in 0.1s ===\n").problem == "it ended with no finish record"


@pytest.mark.parametrize("text", ["OK\n", "ok\n", "PASS\n", "...\n", "All 3 tests passed\n", "3 passed\n"])
def test_other_output_is_not_recognised(text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "it is empty"),
        ("hello", "not JUnit XML, TAP"),
        (b"\x1f\x8b\x08", "compressed"),
        (JUNIT[:120], "truncated"),
        ("<testsuite></testcase>", "not valid XML: mismatched tag: line 1"),
        ("<?xml version='1.0'?><project/>", "its root is <project>"),
        ("<!DOCTYPE a [<!ENTITY b SYSTEM 'notes.txt'>]><testsuite>&b;</testsuite>", "never expanded"),
        ("<testsuite>" * 300, "nested more than 200"),
        pytest.param("<testsuite name='" + "a" * (18 << 20), "more than 16 MiB", id="a huge tag"),
    ],
)
def test_bad_input_names_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        count(data)


def test_the_text_in_a_report_has_no_limit():
    assert count(f"<testsuite><testcase><system-out>{'a' * (18 << 20)}</system-out></testcase></testsuite>").passed == 1


@pytest.mark.parametrize("filler", [b"a", b"a line of a log\n", b"\n"])
def test_memory_does_not_grow_with_the_output(filler):
    reader, chunk = OutputReader(), filler * ((1 << 19) // len(filler))
    reader.feed(b"start\n")
    tracemalloc.start()
    for _ in range(8):
        reader.feed(chunk)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    reader.feed(b"\n3 passed in 1s")
    assert peak < 1 << 20
    assert reader.result().passed == 3


@pytest.mark.parametrize("seed", range(4))
def test_damaged_input_gives_counts_or_a_cause(seed):
    chance = random.Random(seed)
    pieces = [*SAMPLES.values(), '{"Action":"fail","Test":[],"Package":1}\n', "sh -c 'pytest <<A | $(tail \"'"]
    for _ in range(400):
        data = bytearray("".join(chance.sample(pieces, 2)).encode())
        for _ in range(chance.randrange(6)):
            at = chance.randrange(len(data) + 1)
            data[at : at + chance.randrange(9)] = chance.choice([chance.randbytes(2), b"9" * 30, b"\n", b"0", b""])
        reader, cut = OutputReader(), chance.randrange(len(data) + 1)
        reader.feed(bytes(data[:cut]))
        reader.result()
        reader.feed(bytes(data[cut:]))
        assert reader.result() == read(bytes(data))
        try:
            counts = count(bytes(data))
        except InputError:
            continue
        assert min(numbers(counts)) >= 0
        assert assess(data.decode(errors="replace"), counts, 0)[0] != "passed" or counts.problem is None
