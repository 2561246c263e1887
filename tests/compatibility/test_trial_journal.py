"""A journal is found by a hash of its plan's `repr`, so a new field of `Job` or `Declaration` needs `repr=False`."""

import fnmatch
import hashlib
import json

import effectspan

RELEASED_PLAN = (
    "({cwd!r}, 1, [Job(name='trials', declaration=Declaration(watch=(), expect=(<File out/*.md>,), "
    "forbid=(Glob(text='tests/*', base='tests', rest=(_Segment(text='*', wildcard=re.compile({star!r})),)),), "
    "ignore=(), effects=None, observers=(), read_tools=(), write_tools=(), read_routes=(), write_routes=()), "
    "claim_from=None, timeout=None, command=('true',), setup=(), teardown=(), env={{}}, schedule=None, timezone=None, "
    "grace=None, page_after=1, alert='each', unusable=None)], Declaration(watch=(), expect=(), forbid=(), ignore=(), "
    "effects=None, observers=(), read_tools=(), write_tools=(), read_routes=(), write_routes=()), None)"
)


def test_a_journal_that_a_released_version_left_is_resumed(work, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(work.parent / "store"))
    plan = RELEASED_PLAN.format(cwd=str(work.resolve()), star=fnmatch.translate("*"))
    journal = work.parent / "store" / "trials" / f"{hashlib.sha256(plan.encode()).hexdigest()[:32]}.journal"
    journal.parent.mkdir(parents=True)
    journal.write_text("\n" + json.dumps(["0123456789abcdef", {"task": "trials", "trial": 1, "success": True}]))

    resumed = effectspan.trials(["true"], 1, expect="out/*.md", forbid="tests/*")

    assert (resumed.id, resumed.pass_hat_k) == ("0123456789abcdef", {1: 1.0})
