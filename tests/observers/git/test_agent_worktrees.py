import pytest

import effectspan
from tests.support.commands import COMMIT_ALL, sh

ADD = "git worktree add -q .claude/worktrees/job && cd .claude/worktrees/job"


@pytest.mark.parametrize(
    ("script", "verdict", "changes"),
    [
        ("true", "zero_effect", ()),
        ("touch notes.txt && mkdir build && echo a > build/a && echo a > run.log", "zero_effect", ()),
        ("echo a > report.md", "changed", ("created",)),
        ("echo a >> notes.txt && git add notes.txt", "changed", ("modified",)),
        ("rm notes.txt", "changed", ("deleted",)),
        (f"echo a >> notes.txt && {COMMIT_ALL}", "changed", None),
        ("echo a > secret.txt", "forbidden_effect", ("created",)),
    ],
)
def test_an_edit_counts_and_a_checkout_does_not(work, script, verdict, changes):
    sh(f"git init -q && printf 'build/\\n.claude/\\n' > .gitignore && {COMMIT_ALL}")
    with effectspan.run("job", watch=["."], forbid=["secret.txt"]) as run:
        sh(f"{ADD} && {script}")
    assert run.verdict == verdict
    assert changes in (None, run.attributes.get("gen_ai.work.artifact.changes", ()))
