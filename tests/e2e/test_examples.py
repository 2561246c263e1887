import subprocess
import sys

from tests.support.shared import ROOT


def example(name, *arguments):
    command = [sys.executable, ROOT / "docs" / "examples" / name, *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_demo_in_a_folder_that_git_ignores(work):
    subprocess.run(["git", "init", "--quiet", work], check=True)
    (work / ".gitignore").write_text("build/\n")
    output = example("demo.py", work / "build")
    assert "scripted model" in output
    assert output.index("created  report.md") < output.index("zero_effect (flagged)")
    assert output.count("This job changed digests/*.md in 12 earlier runs") == 1
    assert 'expect = ["digests/*.md"]' in output
    assert '"job":"nightly-report"' in (work / "build/effectspan-demo" / "report.html").read_text()


def test_the_library_example(work):
    assert [line.split()[0] for line in example("library.py").splitlines() if "is flagged as" not in line] == [
        "verified",
        "zero_effect",
        "contradicted",
    ]
