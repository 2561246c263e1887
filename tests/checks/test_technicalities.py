"""A write that did land is no failure because of how or when the server shows it."""

import threading

import pytest
import requests

from effectspan import Http
from effectspan.checks import readback
from effectspan.checks.content import Content
from tests.support.acting import act
from tests.support.web import serving

LAG = readback.LAG


@pytest.mark.parametrize(
    ("content", "holds"),
    [
        (Content(equals="a\nb\n"), True),
        (Content(contains="a\nb\n"), True),
        (Content(equals="a\n\nb"), False),
        (Content(contains="a b"), False),
    ],
)
def test_line_ends_make_no_difference(content, holds):
    assert (content.fault("a\r\nb") is None) is holds


def test_nor_do_they_in_a_field():
    assert Content(json={"source": "a\nb\n"}).fault(r'{"source": "a\r\nb"}') is None


def test_an_acknowledged_write_is_given_time_to_show(monkeypatch):
    monkeypatch.setattr(readback, "LAG", LAG)
    with serving(monkeypatch) as web:

        def write():
            requests.put(web.at())
            threading.Timer(0.3, web.tickets.update, [{"7": {"stored": True}}]).start()

        assert act(write, expect=Http(f"{web.url}/tickets/7", json={"stored": True})).verdict == "verified"
        web.seen.clear()
        assert act(list, expect=Http(f"{web.url}/tickets/8")).verdict == "zero_effect"
        assert len(web.seen) == 2  # With no write, nothing is waited for.
