"""Beside each tracer, in each order of set-up and removal, it records what it does alone, and so do we."""

import pytest

from tests.support.hosts import output_of

pytestmark = pytest.mark.slow

_alone = {}


@pytest.mark.parametrize("removal", ["-theirs -ours", "-ours -theirs"])
@pytest.mark.parametrize("set_up", ["+theirs +ours", "+ours +theirs"])
@pytest.mark.parametrize("tracer", ["sentry", "ddtrace", "upstream"])
def test_a_tracer(tracer, set_up, removal, services):
    if tracer not in _alone:
        _alone[tracer] = [names for names, _ in output_of("neighbours", tracer, "+theirs", "-theirs")]
    while_on, while_off = _alone[tracer]
    assert len(while_on) >= len(while_off) + 3

    steps, on, expected = f"{set_up} {removal}".split(), set(), []
    for step in steps:
        on ^= {step[1:]}
        expected.append([while_on if "theirs" in on else while_off, 4 if "ours" in on else None])
    assert output_of("neighbours", tracer, *steps) == expected
    runs = sum(effects is not None for _, effects in expected)
    assert services.verdicts(2 * runs) == {("honest", "changed"): runs, ("silent", "zero_effect"): runs}
