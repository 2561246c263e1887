"""Every client must give the same account of the same exchange."""

import asyncio
import json
import ssl
import urllib.request
from functools import partial

import aiohttp
import httpx
import httpx2
import pytest
import requests
import urllib3

from effectspan.observers import libraries
from tests.support.acting import act, closed_port, effects, gaps
from tests.support.web import self_signed, serving

ERRORS = (OSError, httpx.HTTPError, httpx2.HTTPError, aiohttp.ClientError, urllib3.exceptions.HTTPError)
REFUSAL = '{"ok": false, "error": "channel_not_found"}'


def trusting(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if certificate:
        context.load_verify_locations(certificate)
    return context


def by_requests(method, url, body=b"{}", certificate=None):
    return requests.request(method, url, data=body, verify=certificate or True).content


def by_urllib3(method, url, body=b"{}", certificate=None):
    with urllib3.PoolManager(ssl_context=trusting(certificate)) as pool:
        return pool.request(method, url, body=body, retries=urllib3.Retry(3, connect=0, read=0)).data


def by_urllib(method, url, body=b"{}", certificate=None):
    opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=trusting(certificate)))
    with opener.open(urllib.request.Request(url, body, method=method)) as response:
        return response.read()


def by_httpx(library, method, url, body=b"{}", certificate=None):
    return library.request(method, url, content=body, verify=trusting(certificate), follow_redirects=True).content


def by_async_httpx(library, method, url, body=b"{}", certificate=None):
    async def send():
        async with library.AsyncClient(verify=trusting(certificate), follow_redirects=True) as client:
            return (await client.request(method, url, content=body)).content

    return asyncio.run(send())


def by_aiohttp(method, url, body=b"{}", certificate=None):
    async def send():
        async with (
            aiohttp.ClientSession() as session,
            session.request(method, url, data=body, ssl=trusting(certificate)) as response,
        ):
            return await response.read()

    return asyncio.run(send())


CLIENTS = {
    "requests": by_requests,
    "urllib3": by_urllib3,
    "urllib": by_urllib,
    "httpx": partial(by_httpx, httpx),
    "httpx2": partial(by_httpx, httpx2),
    "httpx-async": partial(by_async_httpx, httpx),
    "httpx2-async": partial(by_async_httpx, httpx2),
    "aiohttp": by_aiohttp,
}


@pytest.fixture(params=CLIENTS)
def send(request):
    return CLIENTS[request.param]


def test_an_accepted_write_is_one_acknowledged_effect_and_the_caller_gets_its_body(web, send):
    bodies = []
    run = act(lambda: bodies.append(send("PUT", web.at("/things/7", body='{"ok": true}'))))
    assert (run.verdict, effects(run), gaps(run)) == ("changed", [(f"{web.url}/things/7", "modified")], [])
    assert (run.facts["effect.kinds"], run.facts["effect.evidence"]) == (("http",), "acknowledged")
    assert bodies == [b'{"ok": true}']
    assert libraries.faults == []


@pytest.mark.parametrize("how", ["", "gzip", "chunked", "gzip chunked"])
def test_a_failure_in_the_body_is_no_effect_however_it_is_framed(web, send, how):
    assert act(lambda: send("POST", web.at(body=REFUSAL, how=how)), write_tools="act").verdict == "zero_effect"
    assert act(lambda: send("POST", web.at(body='{"ok": true}', how=how)), write_tools="act").verdict == "changed"


def test_reads_rejections_and_refused_connections_are_a_trusted_zero(web, send):
    assert act(lambda: send("GET", web.at())).verdict == "zero_effect"
    assert act(lambda: send("POST", web.at(), b'{"query": "{ viewer { id } }"}')).verdict == "zero_effect"
    for status in (403, 500):
        assert act(partial(send, "PUT", web.at(status=status)), swallowing=ERRORS).verdict == "zero_effect"
    with closed_port() as port:
        assert act(lambda: send("PUT", f"http://127.0.0.1:{port}/"), swallowing=ERRORS).verdict == "zero_effect"


def test_a_write_that_got_no_answer_is_a_gap_and_a_read_is_not(web, send):
    run = act(lambda: send("POST", web.at(how="hang up")), swallowing=ERRORS, write_tools="act")
    assert (run.verdict, gaps(run)) == ("unknown", [f"act got no answer to a POST to {web.url}"])
    assert act(lambda: send("GET", web.at(how="hang up")), swallowing=ERRORS).verdict == "zero_effect"


@pytest.mark.parametrize("client", sorted(CLIENTS.keys() - {"urllib"}))  # It doesn't follow a redirect of a PUT.
def test_a_redirected_write_counts_once_where_it_landed(web, client):
    run = act(lambda: CLIENTS[client]("PUT", web.at("/old", status=307, location="/new")))
    assert (effects(run), gaps(run)) == ([(f"{web.url}/new", "modified")], [])


def test_tls_leaves_no_gap(send, monkeypatch, tmp_path):
    certificate = self_signed(tmp_path / "server.pem")
    with serving(monkeypatch, certificate) as web:
        assert act(lambda: send("GET", web.at(), certificate=certificate)).verdict == "zero_effect"
        run = act(lambda: send("DELETE", web.at(), certificate=certificate))
    assert (effects(run), gaps(run)) == ([(f"{web.url}/things", "deleted")], [])


def test_a_retried_write_counts_once(web):
    with requests.Session() as session:
        session.mount("http://", requests.adapters.HTTPAdapter(max_retries=urllib3.Retry(2, status_forcelist=[503])))
        run = act(lambda: session.put(web.at(how="busy once")))
    assert (len(web.seen), run.facts["effect.count"], gaps(run)) == (2, 1, [])


def test_a_connection_from_before_the_tool_call_is_observed_and_only_inside_it(web):
    with requests.Session() as session:
        session.put(web.at())
        assert act(lambda: session.put(web.at())).facts["effect.count"] == 1


def test_a_request_through_a_proxy_is_named_by_its_destination(web):
    with closed_port() as port:
        url = f"http://127.0.0.1:{port}/things"
        run = act(lambda: urllib3.ProxyManager(web.url).request("PUT", url))
    assert effects(run) == [(url, "modified")]


@pytest.mark.parametrize("send", ["requests", "urllib", "httpx"])
def test_a_tunnel_that_a_proxy_refuses_is_a_trusted_zero(web, send, monkeypatch):
    monkeypatch.setenv("https_proxy", web.url)
    monkeypatch.setenv("no_proxy", "none.invalid")
    with closed_port() as port:
        run = act(lambda: CLIENTS[send]("PUT", f"https://127.0.0.1:{port}/"), swallowing=ERRORS)
    assert (run.verdict, [method for method, *_ in web.seen]) == ("zero_effect", ["CONNECT"])


def stream_by_requests(url, between):
    with requests.put(url, stream=True, timeout=30) as response:
        chunks = response.iter_content(None)
        return [next(chunks), *(chunks if between() else ())]


def stream_by_urllib(url, between):
    with urllib.request.urlopen(urllib.request.Request(url, method="PUT"), timeout=30) as response:
        return [response.read1(), *([response.read()] if between() else ())]


def stream_by_httpx(url, between):
    with httpx.stream("PUT", url, timeout=30) as response:
        chunks = response.iter_bytes()
        return [next(chunks), *(chunks if between() else ())]


def stream_by_async_httpx(url, between):
    async def read():
        async with httpx2.AsyncClient(timeout=30) as client, client.stream("PUT", url) as response:
            chunks = response.aiter_bytes()
            return [await anext(chunks), *([chunk async for chunk in chunks] if between() else ())]

    return asyncio.run(read())


def stream_by_aiohttp(url, between):
    async def read():
        async with aiohttp.ClientSession() as session, session.put(url) as response:
            return [await response.content.readany(), *([await response.content.read()] if between() else ())]

    return asyncio.run(read())


STREAMS = [stream_by_requests, stream_by_urllib, stream_by_httpx, stream_by_async_httpx, stream_by_aiohttp]


@pytest.mark.parametrize("stream", STREAMS)
def test_a_stream_is_neither_delayed_nor_consumed_and_is_judged_once_it_is_read(web, stream):
    """The server holds the rest back until the caller has the first chunk."""
    seen = []
    run = act(lambda: seen.extend(stream(web.at(body=REFUSAL, how="stall"), lambda: web.go_on.set() or True)))
    assert (seen[0], b"".join(seen).decode()) == (b'{"ok"', REFUSAL)
    assert run.verdict == "zero_effect"


@pytest.mark.parametrize("stream", STREAMS)
def test_an_unread_reply_is_a_gap_only_where_it_could_deny_the_write(web, stream):
    run = act(lambda: stream(web.at(body=REFUSAL, how="stall"), bool))
    assert (run.verdict, gaps(run)) == ("unknown", [f"act did not read the reply to a PUT to {web.url}"])
    assert act(lambda: stream(web.at(status=201, body=REFUSAL, how="stall"), bool)).verdict == "changed"
    assert act(lambda: stream(web.at(kind="text/csv", body="a,b,c,d", how="stall"), bool)).verdict == "changed"


def test_a_reply_that_has_arrived_is_judged_though_only_its_status_is_read(web):
    def with_urllib():
        with urllib.request.urlopen(urllib.request.Request(web.at(body=REFUSAL), method="PUT")) as response:
            assert response.status == 200

    async def with_aiohttp():
        async with aiohttp.ClientSession() as session, session.put(web.at(body=REFUSAL)) as response:
            assert response.status == 200

    assert [act(body).verdict for body in (with_urllib, with_aiohttp)] == ["zero_effect"] * 2


def test_one_answer_does_not_clear_the_doubt_about_another_request(web):
    async def both():
        async with httpx.AsyncClient() as client:
            urls = [web.at(how="hang up"), *[web.at(status=404)] * 3]
            await asyncio.gather(*map(client.put, urls), return_exceptions=True)

    assert gaps(act(both)) == [f"act got no answer to a PUT to {web.url}"]


def test_a_large_reply_is_passed_on_whole(web):
    web.tickets["1"] = {"text": "x" * (3 << 20)}
    for send in (by_requests, by_aiohttp, CLIENTS["httpx"]):
        bodies = []
        run = act(lambda: bodies.append(send("PATCH", f"{web.url}/tickets/1")))  # noqa: B023
        assert (run.verdict, gaps(run), json.loads(bodies[0])) == ("changed", [], web.tickets["1"])
