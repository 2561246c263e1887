"""An HTTP server on loopback. `/tickets` is a small REST collection, and any other path answers as its query says."""

import datetime
import gzip
import ipaddress
import json
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def answer(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, url.path, self.headers))
        if url.path.startswith("/tickets"):
            status, document = self.tickets(url.path.removeprefix("/tickets").strip("/"), body)
            self.reply(status, json.dumps(document))
        else:
            self.reply(**dict(parse_qsl(url.query, keep_blank_values=True)))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

    def do_CONNECT(self):
        self.server.seen.append((self.command, self.path, self.headers))
        self.reply(403)

    def tickets(self, number, body):
        server, tickets = self.server, self.server.tickets
        if server.token and self.headers["Authorization"] != server.token:
            return 401, {}
        if self.command == "POST":
            kept = {name: value for name, value in json.loads(body).items() if name not in server.dropped_fields}
            number = str(len(tickets) + 1)
            tickets[number] = {"id": number, **kept}
            return 201, tickets[number]
        if not number:
            return 200, {"results": list(tickets.values())}
        if number not in tickets:
            return 404, {}
        if self.command == "PATCH":
            tickets[number] |= json.loads(body)
        return 200, tickets.pop(number) if self.command == "DELETE" else tickets[number]

    def reply(self, status=200, body="{}", kind="application/json", location=None, how="", **_):
        if how == "hang up":
            self.close_connection = True
            return
        if how == "busy once":
            status = 503 if len(self.server.seen) == 1 else status
        data = gzip.compress(body.encode()) if "gzip" in how else body.encode()
        is_chunked = "chunked" in how or how == "stall"
        headers = {"Content-Type": kind, "Location": location, "Content-Encoding": "gzip" in how and "gzip"}
        headers |= {"Transfer-Encoding": "chunked"} if is_chunked else {"Content-Length": str(len(data))}
        headers["Connection"] = self.close_connection and "close"
        head = f"HTTP/1.1 {status} -\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        chunks = [b"%x\r\n%b\r\n" % (len(part), part) for part in (data[:5], data[5:], b"")] if is_chunked else [data]
        if how == "stall":
            self.wfile.write(f"{head}\r\n".encode() + chunks.pop(0))
            self.server.go_on.wait()
            self.wfile.write(b"".join(chunks))
        else:
            self.wfile.write(f"{head}\r\n".encode() + b"".join(chunks))

    def log_message(self, *_):
        pass


class Web(ThreadingHTTPServer):
    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.seen, self.tickets, self.dropped_fields, self.token = [], {}, (), None
        self.go_on = threading.Event()
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def at(self, path="/things", **reply):
        return f"{self.url}{path}?{urlencode(reply)}"


@contextmanager
def serving(monkeypatch, certificate=None):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Web(certificate) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.go_on.set()
            server.shutdown()


def self_signed(path):
    """Writes a key and a certificate for 127.0.0.1."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(secret + certificate.public_bytes(pem))
    return str(path)
