"""A scripted Anthropic Messages API on loopback, and the environment that keeps the Claude program on it."""

import itertools
import json
import os
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ids = itertools.count(1)
_QUIET = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
    "DO_NOT_TRACK",
)


@dataclass
class Reply:
    """One answer of the model. With a `status` other than 200 it is an API error."""

    blocks: list
    stop_reason: str = "end_turn"
    status: int = 200


def say(text, stop_reason="end_turn"):
    return Reply([{"type": "text", "text": text}], stop_reason)


def use(name, /, **arguments):
    return Reply([{"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": arguments}], "tool_use")


def together(*replies):
    """Several tool calls in one answer."""
    return Reply([block for reply in replies for block in reply.blocks], "tool_use")


def fail(status=400):
    return Reply([], status=status)


def forget_claude_variables(monkeypatch):
    """The program inherits this process's environment, which may hold a real key or another endpoint."""
    for name in list(os.environ):
        if name.upper().startswith(("ANTHROPIC", "CLAUDE")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)


class AnthropicStub:
    """A context manager. A conversation follows the script whose key is in its first message."""

    def __init__(self):
        self.requests = []
        self.spans = []
        """What the program exported, if its OTLP endpoint is `url` and its protocol is http/json."""
        self.exports = []
        """The `x-key` header and the body of each OTLP request in protobuf."""
        self._scripts = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies, when=""):
        """The last reply is repeated. A reply may be a function that gives one, and may block."""
        self._scripts[when] = list(replies)

    def environment(self, home):
        """All that the program needs, with a scratch home and a dummy key."""
        (home / ".claude").mkdir(parents=True, exist_ok=True)
        return dict.fromkeys(_QUIET, "1") | {
            "HOME": str(home),
            "TMPDIR": str(home),
            "XDG_RUNTIME_DIR": str(home),
            "CLAUDE_CODE_TMPDIR": str(home),
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.url,
        }

    def heard(self, text):
        """Whether the text was in the conversation that the model last got."""
        return text in json.dumps(self.requests[-1]["messages"], ensure_ascii=False)

    def reply_to(self, request):
        self.requests.append(request)
        opening = json.dumps(request["messages"][0])
        script = self._scripts[max((key for key in self._scripts if key in opening), key=len)]
        reply = script.pop(0) if len(script) > 1 else script[0]
        return reply() if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Type"] == "application/x-protobuf":
            self.server.stub.exports.append((self.headers["x-key"], body))
            return self._send(200, "application/x-protobuf", "")
        request = json.loads(body)
        if self.path == "/v1/traces":
            scopes = [scope for resource in request["resourceSpans"] for scope in resource["scopeSpans"]]
            self.server.stub.spans += [span for scope in scopes for span in scope["spans"]]
            return self._send(200, "application/json", "{}")
        if self.path.partition("?")[0] != "/v1/messages":
            return self._send(404, "application/json", json.dumps(_error("not_found_error")))
        reply = self.server.stub.reply_to(request)
        if reply.status != 200:
            return self._send(reply.status, "application/json", json.dumps(_error("invalid_request_error")))
        message = {
            "id": f"msg_{next(_ids)}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": reply.blocks,
            "stop_reason": reply.stop_reason,
            "usage": {"input_tokens": 10, "output_tokens": 5},
        }
        if not request.get("stream"):
            return self._send(200, "application/json", json.dumps(message))
        events = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(message))
        return self._send(200, "text/event-stream", events)

    def _send(self, status, content_type, text):
        try:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())
        except ConnectionError:
            pass  # The program was interrupted.

    def log_message(self, *_):
        pass


def _error(kind):
    return {"type": "error", "error": {"type": kind, "message": "scripted failure"}}


def _events(message):
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": 5}}
    yield {"type": "message_stop"}
