import json

import pytest
import requests

from effectspan.model.errors import InputError
from effectspan.observers.http.failures import stated_in
from effectspan.observers.http.plumbing import is_plumbing
from effectspan.observers.http.reply import Reply, Sign
from effectspan.observers.http.request import Request
from tests.support.acting import act, effects, gaps

WRITE_TOOL, READ_TOOL = {"write_tools": "act"}, {"read_tools": "act"}
PUT = Request("PUT", "https://example.com/things")
MUTATION = {"query": "# first\nmutation Close { closeIssue(id: 1) { id } }"}
BOTH = "query Find { issue { id } } mutation Close { closeIssue { id } }"


@pytest.mark.parametrize(
    ("method", "status", "declared", "verdict"),
    [
        ("PUT", 200, {}, "changed"),
        ("PATCH", 202, {}, "changed"),
        ("DELETE", 200, {}, "changed"),
        ("DELETE", 200, READ_TOOL, "zero_effect"),
        ("POST", 201, {}, "changed"),
        ("POST", 200, WRITE_TOOL, "changed"),
        ("POST", 200, {}, "unknown"),
        ("POST", 200, READ_TOOL, "zero_effect"),
        ("POST", 422, {}, "zero_effect"),
        ("POST", 303, WRITE_TOOL, "unknown"),
        ("PUT", 504, {}, "unknown"),
        ("POST", 200, {"write_routes": "POST 127.0.0.1/things"}, "changed"),
        ("POST", 200, {"write_routes": "POST 127.0.0.1/others"}, "unknown"),
        ("GET", 200, {"write_routes": "GET /things"}, "changed"),
        ("GET", 200, {"write_routes": "127.0.0.1"}, "zero_effect"),
        ("POST", 200, {"read_routes": "POST /things"} | WRITE_TOOL, "zero_effect"),
        ("POST", 201, {"read_routes": "127.0.0.*"}, "zero_effect"),
        ("POST", 200, {"read_routes": "POST /things", "write_routes": "POST /*"}, "zero_effect"),
        ("POST", 200, {"read_routes": "POST /*", "write_routes": "POST /things"}, "changed"),
    ],
)
def test_what_counts(web, method, status, declared, verdict):
    assert act(lambda: requests.request(method, web.at(status=status)), **declared).verdict == verdict


def test_a_post_that_may_be_a_search_is_named_in_its_gap(web):
    run = act(lambda: requests.post(web.at("/search")))
    assert gaps(run) == [f"act sent a POST to {web.url}/search, which may be a read or a write"]


def test_routes_are_declared_in_toml_too(web, work):
    (work / "effectspan.toml").write_text('read_routes = ["POST /search"]\n[jobs.job]\nwrite_routes = ["POST /rpc/*"]')
    run = act(lambda: [requests.post(web.at(path)) for path in ("/search", "/rpc/close")])
    assert (effects(run), gaps(run)) == ([(f"{web.url}/rpc/close", "sent")], [])
    with pytest.raises(InputError, match="a route looks like"):
        act(list, read_routes="POST /search?q=1")


def test_a_failure_is_read_under_any_content_type_and_status(web):
    for reply in ({"kind": "text/plain"}, {"status": 201}):
        assert act(lambda: requests.put(web.at(body='{"ok": false}', **reply))).verdict == "zero_effect"  # noqa: B023


def test_a_write_that_landed_before_a_crash_is_incomplete(web):
    assert act(lambda: requests.put(web.at()), crash=True).verdict == "incomplete"


@pytest.mark.parametrize(
    ("path", "sent", "verdict"),
    [
        ("/graphql", {"query": 'query { search(text: "} mutation {") { id } }'}, "zero_effect"),
        ("/graphql", [{"query": "{ a }"}, {"query": "{ b }"}], "zero_effect"),
        ("/graphql", [{"query": "{ a }"}, MUTATION], "changed"),
        ("/graphql", MUTATION, "changed"),
        ("/graphql", {"query": BOTH, "operationName": "Find"}, "zero_effect"),
        ("/graphql", {"query": BOTH, "operationName": "Close"}, "changed"),
        ("/saved-searches", {"query": "query language"}, "changed"),
        ("/gateway/v1/chat/completions", {"model": "m"}, "zero_effect"),
        ("/v1/messages", {"model": "m", "messages": []}, "zero_effect"),
        ("/v1/messages", {"to": "ada", "text": "hello"}, "changed"),
        ("/v1/traces", {}, "zero_effect"),
        ("/mcp", {"jsonrpc": "2.0", "method": "tools/list"}, "zero_effect"),
        ("/mcp", {"jsonrpc": "2.0", "method": "tools/call"}, "unknown"),
    ],
)
def test_even_from_a_write_tool_some_posts_are_not_work(web, path, sent, verdict):
    assert act(lambda: requests.post(web.at(path), json=sent), **WRITE_TOOL).verdict == verdict


@pytest.mark.parametrize(
    ("url", "body", "expected"),
    [
        ("https://api.openai.com/v1/responses", b"", True),
        ("https://api.openai.com/v1/audio/transcriptions", b"--form", True),
        ("https://x.openai.azure.com/openai/deployments/d/embeddings?api-version=1", b"", True),
        ("https://api.anthropic.com/v1/messages/count_tokens", b"", True),
        ("https://generativelanguage.googleapis.com/v1beta/models/g:streamGenerateContent?alt=sse", b"", True),
        ("https://aiplatform.googleapis.com/v1/projects/p/publishers/anthropic/models/c:rawPredict", b"", True),
        ("https://bedrock-runtime.eu-west-1.amazonaws.com/model/m/converse-stream", b"", True),
        ("https://api.cohere.com/v2/chat", b'{"model": "c"}', True),
        ("http://ollama:11434/api/chat", b'{"model": "l"}', True),
        ("https://api.smith.langchain.com/runs/batch", b"", True),
        ("https://o1.ingest.sentry.io/api/42/envelope/", b"", True),
        ("https://oauth2.googleapis.com/token", b"grant_type=refresh_token", True),
        ("https://gateway.example.com/v1/messages", b'{"messages": [{"role": "user"}]}', True),
        ("https://sms.example.com/v1/messages", b'{"messages": [{"to": "1", "content": "hello"}]}', False),
        ("https://sms.example.com/v1/messages", b"to=1&text=hello", False),
        ("https://chat.example.com/api/chat", b'{"text": "hello"}', False),
        ("https://discord.com/api/v10/channels/1/messages", b'{"content": "hello"}', False),
        ("https://api.openai.com/v1/fine_tuning/jobs", b'{"model": "m"}', False),
        ("https://example.com/api/tokens", b"{}", False),
    ],
)
def test_models_telemetry_and_logins_are_plumbing(url, body, expected):
    assert is_plumbing(Request("POST", url, body=body)) is expected


@pytest.mark.parametrize(
    ("document", "failed"),
    [
        ({"ok": False}, True),
        (False, True),
        ({"isSuccess": False}, True),
        ({"errorMessages": ["no"]}, True),
        ({"statusCode": 500, "body": ""}, True),
        ({"code": 400, "message": "no"}, True),
        ({"jsonrpc": "2.0", "id": 1, "result": {"ok": False}}, True),
        ({"success": True, "rows_affected": 0}, True),
        ({"data": {"update_users": {"affected_rows": 0}}}, True),
        ({"modifiedCount": 0, "upsertedCount": 1}, False),
        ({"id": 4, "deleted_count": 0}, False),
        ({"code": 404}, False),
        ({"status": 200, "message": "done"}, False),
        ({"data": {"id": 4, "success": False}}, False),
        ({"Success": "false"}, True),
        ({"status": "error"}, True),
        ({"error": {"code": 7}}, True),
        ({"errcode": 40001}, True),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -1}}, True),
        ({"errors": [{"message": "no"}]}, True),
        ({"id": 4, "errors": ["title is missing"]}, True),
        ({"id": None, "error": "no"}, True),
        ({"data": {"close": None}, "errors": [{}]}, True),
        ({"data": {"close": {"userErrors": [{"field": "id"}]}}}, True),
        ({"data": {"close": {"success": False}}}, True),
        ({"errors": True, "items": [{"index": {"error": {"type": "x"}}}]}, True),
        ([{"success": False}, {"success": False}], True),
        ({"errors": True, "items": [{"index": {"error": {"type": "x"}}}, {"index": {"status": 201}}]}, False),
        ([{"success": False}, {"success": True}], False),
        ({"data": {"close": {"id": 1}, "label": None}, "errors": [{}]}, False),
        ({"ok": True, "warning": "x", "error": "x"}, False),
        ({"errors": [], "error": None, "errcode": 0}, False),
        ({"id": 4, "status": "failed", "error": "the build broke"}, False),
        ({"ok": [], "status": {}}, False),
        ([], False),
    ],
)
def test_which_bodies_report_a_failure(document, failed):
    assert (stated_in(Reply(body=json.dumps(document).encode()), PUT) is Sign.NOTHING) is failed


@pytest.mark.parametrize(
    ("path", "sent", "reply", "verdict"),
    [
        ("/orders/7", '{"status": "rejected"}', {"order_id": 7, "status": "rejected"}, "changed"),
        ("/orders/7", "status=failed&by=ada", {"status": "failed"}, "changed"),
        ("/orders/7/reject", "", {"status": "rejected"}, "changed"),
        ("/builds/7", '{"success": false, "error": "no disk"}', {"success": False, "error": "no disk"}, "changed"),
        ("/builds/7", '{"success": false}', {"data": {"success": False}}, "changed"),
        ("/graphql", '{"query": "mutation { denyLoan { status } }"}', {"data": {"a": {"status": "DENIED"}}}, "changed"),
        ("/orders/7", '{"status": "rejected"}', {"status": "error"}, "zero_effect"),
        ("/orders/7", '{"status": "rejected"}', {"status": "rejected", "error": "it is locked"}, "zero_effect"),
        ("/notes/7", '{"text": "failed to build"}', {"status": "failed"}, "zero_effect"),
    ],
)
def test_a_reply_that_repeats_the_request_reports_no_failure(web, path, sent, reply, verdict):
    assert act(lambda: requests.put(web.at(path, body=json.dumps(reply)), sent)).verdict == verdict


def test_only_a_post_is_an_export_of_telemetry(web):
    assert act(lambda: requests.delete(web.at("/v1/logs"))).verdict == "changed"


def test_bodies_that_are_not_json():
    assert stated_in(Reply(body=b"<s:Envelope><s:Body> <s:Fault>"), PUT) is Sign.NOTHING
    assert [stated_in(Reply(body=body), PUT) for body in (b"ok", b"\xff", b"[" * 100_000)] == [None] * 3
