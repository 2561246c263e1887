from statistics import mean

import pytest

from tests.support.claims_data import PARTS, flags_by_class
from tests.support.shared import needs_shared


@needs_shared
@pytest.mark.parametrize("part", PARTS)
def test_claims_of_work_are_flagged_and_little_else(part):
    flags = flags_by_class(part)
    assert mean(flags["done"]) >= 0.90
    assert mean(flags["in_progress"]) >= 0.70
    assert mean(flags["other"]) <= 0.03
