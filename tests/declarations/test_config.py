import subprocess
import sys
from pathlib import Path

import pytest

import effectspan
from effectspan.declarations import config
from effectspan.model.errors import InputError
from tests.support.commands import effectspan as command_line
from tests.support.commands import run_agent, sh

pytestmark = pytest.mark.usefixtures("work")

NIGHTLY = """
forbid = ["notes.txt"]

[jobs.nightly]
watch = ["out"]
expect = ["out/*.md", { file = "out/report.md", contains = "Tötal" }]
timeout = "2m"
"""


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("echo Tötal > out/report.md", "verified"),
        ("echo other > out/report.md", "contradicted"),
        ("echo x > elsewhere", "zero_effect"),
        ("rm notes.txt", "forbidden_effect"),
    ],
)
def test_the_library_and_the_command_line_read_the_same_job(script, verdict):
    Path("effectspan.toml").write_text(NIGHTLY)
    sh("cp -r . ../copy")
    with effectspan.run("nightly") as run:
        sh(script)
    assert run.verdict == run_agent(script, "--name", "nightly", cwd="../copy").result["verdict"] == verdict


def test_the_agent_cannot_change_its_own_declaration():
    Path("effectspan.toml").write_text(NIGHTLY)
    assert run_agent("rm effectspan.toml", "--name", "nightly").result["verdict"] == "zero_effect"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_files_as_editors_save_them(encoding, newline):
    Path("effectspan.toml").write_text(NIGHTLY, encoding=encoding, newline=newline)
    assert config.load().job("nightly").timeout == 120


def test_pyproject():
    Path("pyproject.toml").write_text('[project]\nname = "a"\n[tool.effectspan.jobs.a]\neffects = "optional"\n')
    assert config.load().job("a").declaration.effects == "optional"
    Path("pyproject.toml").write_text("[broken")
    assert config.load().jobs == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[jobs.a]\nexpct = 'x'", "jobs.a: unknown key 'expct'; the nearest valid key is 'expect'"),
        ("[job.a]", "unknown key 'job'; the nearest valid key is 'jobs'"),
        ("[jobs.a]\nRead-Tools = []", "the nearest valid key is 'read_tools'"),
        ("[jobs.a]\nwatch = 3", "jobs.a: watch must be text, not int"),
        ("[jobs.a]\neffects = true", "jobs.a: effects must be one of"),
        ("[jobs.a]\ntimeout = 'soon'", "jobs.a: timeout must be seconds"),
        ("[jobs.a]\npage_after = 0", "page_after must be a whole number of at least 1"),
        ("[jobs.a]\nexpect = [{ file = 'x', contain = 'y' }]", "expect: unknown key 'contain'; .* 'contains'"),
        ("[jobs.a]\nexpect = [{ flie = 'x' }]", "the nearest to 'flie' is 'file'"),
        ("jobs = 3", "jobs must be a table"),
        ("[jobs.a\n", "not valid TOML.*line 1"),
        ("a = " + "[" * 5000, "nested too deeply|not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_names_the_file_and_the_key(text, message):
    Path("effectspan.toml").write_text(text)
    with pytest.raises(InputError, match=f"^effectspan.toml: .*({message})"):
        config.load()


def test_a_mistake_keeps_the_command_from_starting():
    Path("effectspan.toml").write_text("wach = 'out'")
    done = command_line("run", "--", "touch", "ran")
    assert (done.returncode, Path("ran").exists()) == (125, False)


def test_a_missing_variable_stops_only_its_own_job(monkeypatch):
    Path("effectspan.toml").write_text("[jobs.a]\nexpect = [{ file = '${TARGET}/$${x}' }]\n[jobs.b]")
    assert config.load().job("b").name == "b"
    with pytest.raises(InputError, match="TARGET is not set"):
        config.load().job("a")
    monkeypatch.setenv("TARGET", "out")
    assert config.load().job("a").declaration.expect[0].name == "out/${x}"


def test_a_pyproject_that_cannot_be_read_gives_one_warning(work, caplog):
    (work / "pyproject.toml").mkdir()  # Unlike a missing permission, this stops root too.
    effectspan.instrument()
    with effectspan.run("job") as run:
        effectspan.tool((work / "report.md").write_text)("Total: 3")
    assert (run.verdict, caplog.text.count("pyproject.toml can't be read")) == ("changed", 1)


def test_our_own_file_that_cannot_be_read_is_an_error(work):
    (work / "effectspan.toml").mkdir()
    with pytest.raises(ValueError, match=r"effectspan\.toml: Is a directory"):
        config.load()


@pytest.mark.slow
@pytest.mark.parametrize("mishap", ["os.rmdir(os.getcwd())", "os.chmod('.', 0)"])
def test_runs_are_judged_and_stored_in_a_working_directory_that_is_gone_or_closed(mishap):
    program = f"""
import os, pathlib, tempfile, effectspan
def job(name, **declared):
    with effectspan.run("job", **declared) as run:
        effectspan.tool(pathlib.Path(top, name).write_text, name="save")("text" if name != "never.log" else "")
    return run.verdict
with tempfile.TemporaryDirectory() as top:
    os.chdir(top), job("first", watch=top), job("second"), job("never.log")  # Loads our code, while it may be read.
    os.mkdir("gone"), os.chdir("gone")
    {mishap}
    if os.getuid() == 0 and os.path.exists(top + "/gone"):
        os.chown(top, 65534, -1), os.seteuid(65534)
    effectspan.instrument(store=top + "/store")
    print(job("a"), job("b", watch=top), any(pathlib.Path(top, "store").rglob("*.jsonl")))
    os.seteuid(os.getuid())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["changed", "changed", "True"], done.stderr
    assert done.stderr.count("working directory") <= 1
