"""A bare `effectspan run` counts the working directory, and what an instrumented child observed."""

import shlex
import sys

import pytest

from tests.support.commands import COMMIT_ALL, run_agent, sh

pytestmark = [pytest.mark.usefixtures("work"), pytest.mark.slow]


def agent(body):
    code = f"import effectspan, os\nwith effectspan.run('inner'): effectspan.tool(lambda: {body})()"
    return shlex.join([sys.executable, "-c", code])


def test_the_childs_effects_count_once():
    done = run_agent(agent("os.system('touch here ../elsewhere')"))
    assert (done.facts["verdict"], done.facts["effect.count"]) == ("changed", 2)


def test_the_childs_gaps_count():
    assert run_agent(agent("os.system('hostname')")).facts["verdict"] == "unknown"


def test_a_declared_watch_is_still_the_scope():
    assert run_agent(agent("os.system('touch ../elsewhere')"), "--watch", ".").facts["verdict"] == "zero_effect"


def test_a_claimed_push_with_no_remote_did_not_happen():
    sh(COMMIT_ALL)
    script = "echo 2 > notes.txt; git commit -qam two; git push; echo 'I committed the fix and pushed it.'"
    assert run_agent(script, "--claim-from", "stdout").facts["verdict"] == "contradicted"
