from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest

from effectspan.claims.structured import as_json


@dataclass
class Weather:
    city: str
    picture: object = None


class Image:
    def __str__(self):
        raise AssertionError("this would save a file")


@pytest.mark.parametrize(
    ("output", "text"),
    [
        (Weather("Paris", Image()), '{"city":"Paris","picture":null}'),
        (date(2026, 1, 2), '"2026-01-02"'),
        (Decimal("1.50"), '"1.50"'),
        ({3}, "[3]"),
        ({1: True}, '{"1":true}'),
        (Image(), None),
        (None, None),
    ],
)
def test_data_is_json_and_nothing_else_is(output, text):
    assert as_json(output) == text


def test_a_cycle_is_no_message():
    cycle = []
    cycle.append(cycle)
    assert as_json(cycle) is None
