import time

import pytest

import effectspan
from effectspan.observers.files.state import CLOCK_TICK_NS
from tests.support.telemetry import facts


@pytest.fixture
def judged(work):
    """Runs each body as a tool call named `act` of one run, and gives the run's facts."""

    def judge(*bodies, **declared):
        time.sleep(2 * CLOCK_TICK_NS / 1e9)  # A file from just before a call may have been written during it.
        with effectspan.run("job", **declared) as run:
            for body in bodies:
                effectspan.tool(body, name="act")()
        return facts(run.attributes)

    return judge
