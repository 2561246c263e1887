"""Warnings from HTTP writes: a reply that disagrees with its request, and a write that was accepted twice."""

import json
from contextlib import suppress
from urllib.error import HTTPError
from urllib.request import Request as UrlRequest
from urllib.request import urlopen

import pytest

import effectspan
from effectspan.model import attributes as attr
from effectspan.observers.http.echo import disagreement
from effectspan.observers.http.request import Request
from tests.support.web import serving


@pytest.fixture
def web(work, monkeypatch):
    with serving(monkeypatch) as server:
        yield server


def post(url, document, **headers):
    with urlopen(UrlRequest(url, json.dumps(document).encode(), headers)) as reply:
        reply.read()


def warnings(*calls):
    with effectspan.run("job") as run:
        for call in calls:
            with suppress(ValueError):
                effectspan.tool(call, name="send")()
    return dict(zip(*(run.attributes.get(name, ()) for name in (attr.WARNINGS, attr.WARNING_DETAILS)), strict=True))


@pytest.mark.parametrize(
    ("method", "sent", "shown", "field"),
    [
        ("POST", {"labels": ["bug"]}, {"id": 1, "labels": []}, "labels"),
        ("POST", {"labels": ["bug", "p1"]}, {"id": 1, "labels": [{"name": "bug"}]}, "labels"),
        ("POST", {"assignee": "ops"}, {"data": {"id": 1, "assignee": None}}, "assignee"),
        ("PATCH", {"state": "closed"}, {"state": "open"}, "state"),
        ("PATCH", {"tags": ["urgent"]}, {"tags": ["later"]}, "tags"),
        ("PUT", {"ticket": {"price": 12}}, {"ticket": {"price": 10}}, "price"),
        ("PUT", {"title": "New title"}, [{"id": 1, "title": "Old title"}], "title"),
        ("PUT", {"settings": {"active": False}}, {"settings": {"active": True}}, "active"),
        ("PUT", {"due": "2026-03-09"}, {"due": "2026-03-01T00:00:00Z"}, "due"),
        ("PUT", {"a@example.com": "owner"}, {"a@example.com": "guest"}, "a field"),
        ("PUT", {"xKqZtRbNwPmLvHdGfJsC": "on"}, {"xKqZtRbNwPmLvHdGfJsC": "off"}, "a field"),
        ("POST", {"labels": ["bug"]}, {"id": 1, "labels": [{"id": 3, "name": "bug"}]}, None),
        ("POST", {"labels": ["Bug", "bug"]}, {"id": 1, "labels": ["bug"]}, None),
        ("POST", {"channel": "#general", "text": "Hi"}, {"channel": "C024BE91L", "text": "Hi"}, None),
        ("POST", {"body": "**Hi** all"}, {"id": 1, "body": "<p><b>Hi</b> all</p>"}, None),
        ("POST", {"quantity": 1}, {"id": 1, "quantity": 3}, None),
        ("POST", {"password": "hunter2"}, {"id": 1, "password": None}, None),
        ("POST", {"status": "published"}, {"id": 1, "status": "pending"}, None),
        ("POST", {"name": "report"}, {"name": "operations/7"}, None),
        ("PUT", {"price": 9.999, "total": "10", "version": 3}, {"price": 10.0, "total": "10.00", "version": 4}, None),
        ("PUT", {"at": "2026-03-01T23:00:00-05:00"}, {"at": "2026-03-02T04:00:00Z"}, None),
        ("PUT", {"email": " A@Example.com", "note": ""}, {"email": "a@example.com", "note": None}, None),
        ("PUT", {"title": "x"}, {"id": 1}, None),
        ("PUT", {"phone": "(020) 7946 0000", "land": "Germany"}, {"phone": "+442079460000", "land": "DE"}, None),
        ("PUT", {"phone": "+44 20 7946 0001"}, {"phone": "+442079460000"}, "phone"),
        ("PUT", {"currency": "EUR"}, {"currency": "USD"}, "currency"),
        ("POST", {"query": "", "variables": {"in": {"a": "b"}}}, {"data": {"set": {"it": {"id": 1, "a": "c"}}}}, "a"),
        ("POST", {"query": "", "variables": {"in": {"a": "b"}}}, {"data": {"set": {"it": {"id": 1, "a": "b"}}}}, None),
    ],
)
def test_a_reply_disagrees_only_by_more_than_tidying(method, sent, shown, field):
    warning = disagreement(Request(method, "https://api.example/things", {}, json.dumps(sent).encode()), shown)
    assert (warning and warning.detail.rpartition("differs in ")[2]) == (field and f"{field}.")


@pytest.mark.parametrize(("shown", "differs"), [("old@example.com", True), ("new@example.com", False)])
def test_a_form_is_compared_too(shown, differs):
    request = Request("POST", "https://api.example/customers/7", {}, b"email=new%40example.com&active=true")
    assert bool(disagreement(request, {"id": 7, "email": shown, "active": True})) is differs


def test_dropped_labels_are_named_without_their_values(web):
    url = web.at(status=201, body='{"id": 1, "labels": []}')
    found = warnings(lambda: post(url, {"labels": ["secret-project"]}))
    assert list(found) == ["reply_disagrees"]
    assert "secret" not in found["reply_disagrees"]


def test_a_write_that_is_sent_again_after_the_tool_failed(web):
    def send():
        post(f"{web.url}/tickets", {"title": "Disk full"})
        if len(web.tickets) == 1:
            raise ValueError

    assert list(warnings(send, send)) == ["repeated_write"]
    assert warnings(send, send) == {}


@pytest.mark.parametrize(
    ("result", "is_an_error"),
    [
        ("Error: the reply timed out", True),
        ("An unexpected error occurred.", True),
        ("The request failed.", True),
        ('{"ok": false}', True),
        ({"error": "timeout"}, True),
        ({"content": [{"text": "ReadTimeoutError()"}]}, True),
        ({"ok": True, "error": None}, False),
        ("Sent the error report.", False),
        ("3 sent, 0 failed", False),
        ("No error: sent", False),
    ],
)
def test_a_write_that_is_sent_again_after_the_tool_returned_an_error(web, result, is_an_error):
    def send():
        post(f"{web.url}/tickets", {"title": "Disk full"})
        return result

    assert list(warnings(send, send)) == ["repeated_write"] * is_an_error


def test_a_write_that_is_sent_again_after_a_later_step_failed(web):
    def send():
        post(f"{web.url}/tickets", {"title": "Disk full"})
        with suppress(HTTPError):
            post(web.at(status=500), {})

    assert list(warnings(send, send)) == ["repeated_write"]


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "1"}])
def test_a_retry_inside_one_call(web, headers):
    found = warnings(lambda: [post(f"{web.url}/tickets", {"title": "Disk full"}, **headers) for _ in range(2)])
    assert list(found) == ([] if headers else ["repeated_write"])
