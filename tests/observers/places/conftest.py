import pytest

import effectspan
from tests.support.telemetry import facts


@pytest.fixture
def judged(work):
    """Runs each body as a tool call named `act` of one run, and gives the run's facts."""

    def judge(*bodies, **declared):
        with effectspan.run("job", **declared) as run:
            for body in bodies:
                effectspan.tool(body, name="act")()
        return facts(run.attributes)

    return judge
