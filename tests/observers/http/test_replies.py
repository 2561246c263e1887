"""What a request and its reply show, in the shapes that real APIs use."""

import json
import random

import pytest
import requests

from effectspan.observers.http.judging import judged
from effectspan.observers.http.purpose import Purpose
from effectspan.observers.http.reply import Reply
from effectspan.observers.http.request import Request
from tests.support.acting import act, gaps

TEXT, QUERY = {"text": "Hello"}, {"query": "refunds"}
THREE = {"rows": [{"a": 1}, {"a": 2}, {"a": 3}]}
LOGIN = {"username": "ada", "password": "x"}


def verdict(web, line, sent, reply, *, status=200, headers=None, **declared):
    method, target = line.split()
    path, _, query = target.partition("?")
    url = web.at(path, status=status, body=reply if isinstance(reply, str) else json.dumps(reply))
    body = {"data": sent} if isinstance(sent, str) else {"json": sent}
    return act(lambda: requests.request(method, f"{url}&{query}", headers=headers, **body), **declared).verdict


@pytest.mark.parametrize(
    ("path", "sent", "reply"),
    [
        ("/api/chat.postMessage", TEXT, {"ok": True, "channel": "C1", "ts": "1.2"}),
        ("/api/reactions.add", "name=tada", {"ok": True}),
        ("/bot1/sendMessage", TEXT, {"ok": True, "result": {"message_id": 4}}),
        ("/hook", TEXT, "ok"),
        ("/v1/refunds", "charge=ch_1", {"id": "re_1", "object": "refund", "created": 1700000000}),
        ("/v1/customers/cus_1", "name=Ada", {"id": "cus_1", "name": "Ada"}),
        ("/v1/invoices/in_1/pay", "", {"id": "in_1", "status": "paid"}),
        ("/v1/pages", {"parent": {}}, {"object": "page", "id": "a1"}),
        ("/api/v2/tickets.json", {"ticket": {}}, {"ticket": {"id": 4}}),
        ("/v3/domain/messages", "to=ada", {"id": "<1@x>", "message": "Queued. Thank you."}),
        ("/v4/spreadsheets/s/values/A1:append", {}, {"spreadsheetId": "s", "updates": {"updatedRows": 1}}),
        ("/vectors/upsert", THREE, {"upsertedCount": 3}),
        ("/w/api.php", "action=edit&title=Rota", {"edit": {"result": "Success", "id": 8}}),
        ("/rpc", {"jsonrpc": "2.0", "id": 1, "method": "host.create"}, {"jsonrpc": "2.0", "id": 1, "result": True}),
        ("/graphql", {"query": "mutation { issueCreate { id } }"}, {"data": {"issueCreate": {"id": 1}}}),
        ("/db/query", {"sql": "UPDATE t SET a = 1"}, {"success": True, "result": [{"meta": {"changes": 2}}]}),
    ],
)
def test_a_post_whose_reply_shows_a_write_is_one(web, path, sent, reply):
    assert verdict(web, f"POST {path}", sent, reply) == "changed"
    assert verdict(web, f"POST {path}", sent, reply, read_tools="act") == "zero_effect"


@pytest.mark.parametrize(
    ("path", "sent", "reply"),
    [
        ("/search", {"q": "x"}, {"results": [{"title": "Refunds"}]}),
        ("/search", QUERY, {"id": "request-1", "results": []}),
        ("/api/conversations.history", "channel=C1", {"ok": True, "messages": [{"text": "x", "ts": "1.2"}]}),
        ("/api/users.info", "user=U1", {"ok": True, "user": {"id": "U1"}}),
        ("/orders/_search", {"size": 1}, {"took": 1, "hits": {"hits": []}}),
        ("/v1/databases/d/query", {}, {"object": "list", "results": [{"id": "a"}]}),
        ("/2/files/list_folder", {"path": ""}, {"entries": [], "has_more": False}),
        ("/1/indexes/all/queries", {"requests": []}, {"results": [{"hits": []}]}),
        ("/v1/documents:batchGet", {"ids": [1]}, [{"found": {}}]),
        ("/knowledge", QUERY | {"lang": "en"}, {"passages": ["30 days"]}),
        ("/sql", {"statement": "SELECT a FROM t"}, {"rows": [[1]]}),
        ("/", "SELECT count() FROM t", "a\tb"),
    ],
)
@pytest.mark.parametrize("declared", [{}, {"write_tools": "act"}])
def test_a_search_is_a_read(web, path, sent, reply, declared):
    assert verdict(web, f"POST {path}", sent, reply, **declared) == "zero_effect"


@pytest.mark.parametrize(
    ("path", "sent", "reply"),
    [
        ("/folder/1/list", {"name": "Q3"}, {"id": "9", "name": "Q3", "statuses": []}),
        ("/saved_search", QUERY, {"saved_search": {"id": 4}}),
        ("/reading-list", {"url": "x"}, {"ok": True}),
        ("/users/get_or_create", {"name": "ada"}, {"name": "ada"}),
        ("/db/query", {"sql": "INSERT INTO t VALUES (1) RETURNING a"}, {"rows": [[1]]}),
        ("/db/query", {"statement": "MATCH (n) SET n.a = 1"}, {"data": {"values": []}}),
        ("/db/query", {"query": "Users.create({ name: 'Ada' })"}, {"data": {"name": "Ada"}}),
        ("/query", {"operationName": "Go", "extensions": {"persistedQuery": {}}}, {"data": {"go": {"a": 1}}}),
        ("/shopping-list", {"item": "milk"}, {"items": ["tea", "milk"]}),
        ("/invoices/7/validate", {}, {"id": 7, "state": "validated"}),
        ("/execute", {"code": "1"}, {"id": "e1", "output": "1"}),
        ("/v1/track", {"name": "clicked"}, {"success": True}),
        ("/permissions/check", {"user": "ada"}, {"ok": True}),
        ("/forms/submit", "a=1", "<html>Please log in</html>"),
    ],
)
def test_a_post_that_shows_neither_is_a_gap(web, path, sent, reply):
    assert verdict(web, f"POST {path}", sent, reply) == "unknown"


@pytest.mark.parametrize(
    ("line", "sent", "reply", "expected"),
    [
        ("POST /o/_update_by_query", QUERY, {"total": 0, "updated": 0, "deleted": 0, "failures": []}, "zero_effect"),
        ("POST /o/_update_by_query", QUERY, {"total": 2, "updated": 1, "failures": [{"id": "2"}]}, "changed"),
        ("DELETE /files/7", None, {"id": "7", "deleted": False}, "zero_effect"),
        ("PATCH /users/7", TEXT, {"name": "ada", "deleted": 0}, "changed"),
        ("PATCH /users/7", TEXT, {"age": 36, "deleted": False}, "changed"),
        ("PUT /users/7", TEXT, {"created": False}, "changed"),
        ("PUT /users/7", TEXT, {"status": "not_modified"}, "zero_effect"),
        ("PUT /users", TEXT, {"success": True, "data": {"updated": 0}}, "zero_effect"),
        ("POST /campaigns/send", TEXT, {"status": "queued", "sent": 0, "total": 90}, "changed"),
        ("PUT /builds/7", TEXT, {"data": {"name": "nightly", "status": "failed"}}, "unknown"),
        ("PUT /campaigns/spring", TEXT, {"name": "spring", "sent_count": 0}, "changed"),
        ("POST /sync", TEXT, {"deleted": 0, "uploaded": 3}, "changed"),
        ("POST /sync", TEXT, {"updated": 0, "skipped": 3}, "zero_effect"),
        ("POST /classify", TEXT, {"label": "spam"}, "changed"),
        ("POST /things", TEXT, {"result": False}, "unknown"),
        ("DELETE /issues/1/labels/bug", None, [], "unknown"),
        ("POST /w/api.php", "action=edit", {"edit": {"result": "Failure"}}, "zero_effect"),
        ("POST /things", TEXT, {"response": {"status": "error"}}, "zero_effect"),
        ("PUT /builds/7", TEXT, {"build": {"status": "failed"}}, "unknown"),
        ("PUT /builds/7", TEXT, {"build": {"id": 7, "status": "failed"}}, "changed"),
        ("POST /issue/bulk", THREE, {"issues": [{"id": "1"}], "errors": [{"status": 400}]}, "changed"),
        ("POST /issue/bulk", THREE, {"issues": [], "errors": [{}, {}, {}]}, "zero_effect"),
        ("POST /insertAll", THREE, {"insertErrors": [{"index": 0}]}, "changed"),
        ("POST /insertAll", THREE, {"insertErrors": [{"index": 0}, {"index": 1}, {"index": 2}]}, "zero_effect"),
        ("POST /import", THREE, {"errors": ["a is wrong"]}, "unknown"),
        ("POST /import", THREE, {"success": False, "imported": 2, "errors": ["a is wrong"]}, "changed"),
        ("POST /mail", TEXT, {"accepted": [], "rejected": ["ada"]}, "zero_effect"),
        ("POST /push", TEXT, {"success": 2, "failure": 1, "errors": ["gone"]}, "changed"),
        ("POST /_bulk_docs", THREE, [{"id": "a", "error": "conflict", "reason": "x"}], "zero_effect"),
        ("POST /$batch", THREE, {"responses": [{"id": "1", "status": 403}]}, "zero_effect"),
        ("POST /$batch", THREE, {"responses": [{"id": "1", "status": 403}, {"id": "2", "status": 201}]}, "changed"),
    ],
)
def test_what_the_reply_to_a_write_says_of_it(web, line, sent, reply, expected):
    assert verdict(web, line, sent, reply, write_tools="act") == expected


def test_an_empty_list_is_no_rows_where_the_written_rows_were_asked_for(web):
    asking = {"Prefer": "return=representation"}
    assert verdict(web, "PATCH /orders?id=eq.7", TEXT, [], headers=asking) == "zero_effect"
    assert verdict(web, "PATCH /orders?id=eq.7", TEXT, [{"id": 7}], headers=asking) == "changed"
    run = act(lambda: requests.patch(web.at(body="[]")))
    assert gaps(run) == [f"act got a reply to a PATCH to {web.url} which leaves open whether anything was written"]


@pytest.mark.parametrize(
    ("line", "sent", "expected"),
    [
        ("POST /api/login", LOGIN, "zero_effect"),
        ("POST /users/sign_in", LOGIN, "zero_effect"),
        ("POST /v3/auth/tokens", {"auth": LOGIN}, "zero_effect"),
        ("POST /sessions", "user=ada&password=x", "zero_effect"),
        ("POST /graphql", {"query": 'mutation { login(name: "ada") { token } }'}, "zero_effect"),
        ("DELETE /api/session", None, "zero_effect"),
        ("DELETE /_search/scroll", {"scroll_id": "s"}, "zero_effect"),
        ("POST /orders/_pit", None, "zero_effect"),
        ("DELETE /_api/cursor/12", None, "zero_effect"),
        ("POST /pods?dryRun=All", TEXT, "zero_effect"),
        ("PUT /things/7?validate_only=true", TEXT, "zero_effect"),
        ("POST /deployments", {"dry_run": True}, "zero_effect"),
        ("PUT /settings", {"dry_run": True}, "unknown"),
        ("POST /deployments?dry_run=false", {"dry_run": False}, "changed"),
        ("POST /visitors/sign-in", {"name": "Ada"}, "changed"),
        ("POST /users", LOGIN, "changed"),
        ("POST /users/7/logout", None, "changed"),
        ("POST /sessions", {"title": "Keynote"}, "changed"),
        ("POST /api/tokens", {"name": "deploy"}, "changed"),
        ("DELETE /sessions/7", None, "changed"),
    ],
)
def test_logins_cursors_and_dry_runs_are_not_work(web, line, sent, expected):
    assert verdict(web, line, sent, {"id": "new"}, status=201, write_tools="act") == expected


def test_no_document_makes_the_reading_raise():
    chance = random.Random(0)
    keys = ["id", "data", "errors", "result", "results", "status", "ok", "deleted", "query", "jsonrpc", "meta", "", "q"]

    def document(depth=0):
        values = [None, True, False, 0, 2, -1.5, "", "error", "²", "select 1", "mutation { a }"]
        if depth > 3 or chance.random() < 0.3:
            return chance.choice(values)
        if chance.random() < 0.3:
            return [document(depth + 1) for _ in range(chance.randrange(3))]
        return {key: document(depth + 1) for key in chance.sample(keys, chance.randrange(4))}

    signs = set()
    for _ in range(3000):
        url = f"https://example.com{chance.choice(['', '/search', '/things', '/things/7/send'])}"
        request = Request("POST", url, body=json.dumps(document()).encode())
        signs.add(judged(request, Reply(body=json.dumps(document()).encode()), Purpose.UNCLEAR))
    assert len(signs) == 4
