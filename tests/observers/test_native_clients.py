"""Clients that pass the standard library's sockets by leave a gap, and not a false zero."""

import socket
import ssl

import pytest

from tests.support.acting import act, gaps
from tests.support.web import self_signed, serving


def test_trio():
    trio = pytest.importorskip("trio")

    async def send():
        async with await trio.open_tcp_stream(*address) as stream:
            await stream.send_all(b"PUB orders")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        assert gaps(act(lambda: trio.run(send))) == [f"act used an unknown network client (127.0.0.1:{address[1]})"]
    assert act(lambda: trio.run(trio.to_thread.run_sync, int)).verdict == "zero_effect"


@pytest.mark.parametrize("tls", [False, True])
def test_gevent(tls, monkeypatch, tmp_path):
    green_socket, green_ssl = pytest.importorskip("gevent.socket"), pytest.importorskip("gevent.ssl")
    certificate = self_signed(tmp_path / "server.pem") if tls else None
    with serving(monkeypatch, certificate) as web:
        connection = green_socket.create_connection(web.server_address)
        if tls:
            context = green_ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.load_verify_locations(certificate)
            connection = context.wrap_socket(connection, server_hostname="127.0.0.1")
        with connection:
            assert act(lambda: connection.sendall(b"PUT / HTTP/1.1\r\n\r\n")).verdict == "unknown"


def test_pycurl(monkeypatch):
    curl = pytest.importorskip("pycurl").Curl()
    with serving(monkeypatch) as web:
        curl.setopt(curl.URL, web.at())
        curl.setopt(curl.POSTFIELDS, "a=1")
        assert gaps(act(lambda: curl.perform_rb())) == ["act used an unknown network client (pycurl)"]
        assert web.seen[0][0] == "POST"


def test_zmq_unless_it_stays_within_the_process():
    zmq = pytest.importorskip("zmq")
    with zmq.Context() as context:
        for address, verdict in (("tcp://127.0.0.1:*", "unknown"), ("inproc://output", "zero_effect")):
            with context.socket(zmq.PULL) as receiver, context.socket(zmq.PUSH) as sender:
                receiver.bind(address)
                sender.connect(receiver.last_endpoint.decode())
                assert act(lambda: sender.send_json([1])).verdict == verdict
                assert receiver.recv_json() == [1]
