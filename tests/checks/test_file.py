import re
import threading
from pathlib import Path

import pytest

import effectspan
from effectspan import File
from effectspan.checks import file
from tests.support.commands import sh

pytestmark = pytest.mark.usefixtures("work")
REPORT = b'{\r\n"status": "ok",\r\n"totals": {"rows": 1, "tags": ["a", "b"]}, "a.b": null}'


def checked(check, script="true", content=None):
    with effectspan.run("job", watch=".", expect=check) as run:
        sh(script)
        if content is not None:
            Path("r").write_bytes(content)
    return run


@pytest.mark.parametrize(
    ("options", "detail"),
    [
        ({"contains": ["status", '"ok",\n']}, None),
        (
            {"contains": ["status", "Total"]},
            "r lacks the expected text, which is in the job's declaration and in Run.checks[i].values",
        ),
        ({"matches": r'^"status": "\w+",$'}, None),
        ({"matches": re.compile("STATUS", re.IGNORECASE)}, None),
        ({"matches": r"\d{3}"}, "r doesn't match the pattern"),
        ({"min_size": len(REPORT)}, None),
        ({"min_size": 1000}, f"r has {len(REPORT)} bytes, expected at least 1000"),
        ({"json": {"status": "ok", "totals": {"rows": 1.0}, "totals.tags.1": "b", "a.b": None}}, None),
        ({"json": {"totals.rows": True}}, "in r, totals.rows has another value"),
        ({"json": {"totals": {"tags": ["a"]}}}, "in r, totals.tags has another value"),
        ({"json": {"total": None}}, "in r, total is missing"),
    ],
)
def test_conditions_on_the_content(options, detail):
    run = checked(File("r", **options), content=REPORT)
    assert (run.verdict, run.checks[0].detail) == (
        ("contradicted", detail) if detail else ("verified", "1 file written")
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings(encoding):
    content = '{"city": "Zürich"}'.encode(encoding)
    assert checked(File("r", contains="Zürich", json={"city": "Zürich"}), content=content).verdict == "verified"


def test_values_stay_in_the_process():
    run = checked(File("r", json={"token": "wanted-secret"}), content=b'{"token": "found-secret"}')
    assert "secret" not in str(run.attributes) + repr(run.checks)
    assert run.checks[0].values == "token: expected 'wanted-secret', found 'found-secret'"


@pytest.mark.parametrize(
    ("glob", "script", "verdict"),
    [
        ("out/*.md", "echo x > out/a.md", "verified"),
        ("out/*.md", "mkdir out/b; echo x > out/b/a.md", "contradicted"),
        ("**/a.md", "echo x > a.md", "verified"),
        ("./out/../out", "echo x > out/a.md", "verified"),
        ("new/", "mkdir new; echo x > new/a", "verified"),
        ("dist", "mkdir dist; echo x > dist/a", "verified"),
        ("r.md", "mkdir r.md; echo x > r.md/a", "contradicted"),
        ("latest/*.md", "mkdir v2; echo x > v2/a.md; ln -s v2 latest", "unknown"),
        ("r", "ln -s notes.txt r", "contradicted"),
        ("out/old.md", "rm out/old.md", "contradicted"),
        ("out/old.md", "echo old > out/old.md", "zero_effect"),
        ("out/.*", "echo x > out/.env", "verified"),
        ("app/[id]/page", "mkdir -p 'app/[id]'; echo x > 'app/[id]/page'", "verified"),
        ("[[:digit:]][^a]?", "echo x > 1bc", "verified"),
        (r"a\*", "echo x > ab", "contradicted"),
    ],
)
def test_what_a_glob_matches(glob, script, verdict):
    assert checked(glob, script).verdict == verdict


@pytest.mark.parametrize(
    ("count", "passes"),
    [(2, True), (3, False), (1, False), (range(1, 2), False), (range(1, 3), True), ((2, None), True)],
)
def test_count(count, passes):
    run = checked(File("out/*", count=count), "echo x > out/a; echo x > out/b; : > out/empty")
    assert run.verdict == ("verified" if passes else "contradicted")


def test_within_waits_for_a_late_file_which_then_counts():
    late = threading.Timer(0.3, sh, ["echo x > r"])
    with effectspan.run("job", watch=".", expect=File("r", within=60)) as run:
        late.start()
    late.join()
    assert (run.verdict, run.attributes["gen_ai.work.effect.count"]) == ("verified", 1)
    assert checked(File("never", within=0.1)).verdict == "zero_effect"


def test_text_that_may_lie_past_the_limit_is_unknown(monkeypatch):
    monkeypatch.setattr(file, "MAX_CONTENT", 4)
    assert checked(File("r", contains="Total"), content=b"......Total").verdict == "unknown"


@pytest.mark.parametrize(
    ("glob", "options"),
    [
        ("*.{md,txt}", {}),
        ("*/..", {}),
        ("a\\", {}),
        ("r", {"matches": "("}),
        ("r", {"count": 0}),
        ("r", {"count": (3, 2)}),
        ("r", {"count": "2"}),
        ("r", {"within": -1}),
        ("r", {"min_size": 1.5}),
        ("r", {"json": ["a"]}),
    ],
)
def test_bad_arguments_are_named(glob, options):
    with pytest.raises(ValueError, match=next(iter(options), "bad glob")):
        File(glob, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_charset_and_the_line_ends_make_no_difference(encoding, line_end):
    content = f"Café{line_end}12 €{line_end}".encode(encoding)
    assert checked(File("r", contains=["é\n12 €", "é\r\n12"], matches="^12 €$"), content=content).verdict == "verified"
    assert checked(File("r", contains="Cafe"), content=content * 2).verdict == "contradicted"
