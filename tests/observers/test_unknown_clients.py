import asyncio
import platform
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import grpc
import pytest

from tests.support.acting import act, gaps
from tests.support.web import self_signed, serving


@pytest.fixture(params=["asyncio", "uvloop"])
def loop(request):
    return pytest.importorskip(request.param)


@pytest.mark.parametrize("tls", [False, True])
def test_an_asyncio_stream_is_a_gap(loop, tls, monkeypatch, tmp_path):
    certificate = self_signed(tmp_path / "server.pem") if tls else None
    monkeypatch.setenv("SSL_CERT_FILE", certificate or "")

    async def talk():
        reader, writer = await asyncio.open_connection(*web.server_address, ssl=tls or None)
        writer.write(b"PUT / HTTP/1.1\r\n\r\n")
        assert await reader.readline()
        writer.close()

    with serving(monkeypatch, certificate) as web:
        run = act(lambda: loop.run(talk()))
    assert gaps(run) == [f"act used an unknown network client (127.0.0.1:{web.server_port})"]


def test_an_asyncio_subprocess_is_a_gap(loop):
    async def start():
        await (await asyncio.create_subprocess_exec(sys.executable, "-c", "")).wait()

    assert gaps(act(lambda: loop.run(start())))[0].startswith("act started a subprocess")


def test_a_loop_that_wakes_itself_or_uses_a_known_client_leaves_no_gap(loop, monkeypatch):
    async def read():
        await asyncio.to_thread(int)
        async with aiohttp.ClientSession() as session, session.get(web.at()) as response:
            await response.read()

    with serving(monkeypatch) as web:
        assert act(lambda: loop.run(read())).verdict == "zero_effect"


def test_describing_the_machine_as_model_sdks_do_leaves_no_gap(monkeypatch):
    monkeypatch.setattr(platform, "_uname_cache", None)
    assert gaps(act(lambda: (platform.processor(), platform.architecture()))) == []


def test_a_datagram_is_a_gap_that_names_its_address():
    with socket.socket(type=socket.SOCK_DGRAM) as server, socket.socket(type=socket.SOCK_DGRAM) as client:
        server.bind(("127.0.0.1", 0))
        run = act(lambda: client.sendto(b"x", server.getsockname()))
        assert gaps(run) == [f"act used an unknown network client (127.0.0.1:{server.getsockname()[1]})"]


def test_a_grpc_call_is_a_gap_unless_it_is_to_a_model():
    class Echo(grpc.GenericRpcHandler):
        def service(self, details):
            return grpc.unary_unary_rpc_method_handler(lambda request, context: request)

    async def call_async():
        async with grpc.aio.insecure_channel(address, direct) as channel:
            assert await channel.unary_unary("/shop.Orders/Create")(b"x") == b"x"

    server, direct = grpc.server(ThreadPoolExecutor(1), [Echo()]), [("grpc.enable_http_proxy", 0)]
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        with grpc.insecure_channel(address, direct) as channel:
            for body in (lambda: channel.unary_unary("/shop.Orders/Create")(b"x"), call_async):
                assert gaps(act(body)) == ["act used an unknown network client (gRPC)"]
            assert gaps(act(lambda: channel.unary_unary("/google.ai.v1.GenerativeService/Generate")(b"x"))) == []
    finally:
        server.stop(0).wait()
