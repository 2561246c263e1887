import os

import pytest

from tests.support.collector import Collector

# These need the programs that `make e2e` builds, and it sets the variable.
collect_ignore_glob = [] if os.environ.get("COLLECTOR_E2E") else ["test_*.py"]


@pytest.fixture
def collector(tmp_path):
    with Collector(tmp_path) as running:
        yield running
