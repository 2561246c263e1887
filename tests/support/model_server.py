"""A scripted model on loopback, which speaks OpenAI's Chat Completions and Responses APIs, streamed or not."""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ids = itertools.count(1)

# A response's items for tools that the provider ran.
INTERPRETED = {"type": "code_interpreter_call", "code": "1", "container_id": "c", "outputs": [], "status": "completed"}
SEARCHED = {"type": "web_search_call", "status": "completed", "action": {"type": "search", "query": "totals"}}


@dataclass
class Turn:
    text: str | None = None
    calls: list = field(default_factory=list)
    """The name and the arguments of each tool call."""
    finish: str | None = None
    """`length` or `content_filter`."""
    refusal: str | None = None
    status: int = 200
    items: list = field(default_factory=list)
    """Raw output items that come first in a response, such as the calls of hosted tools."""
    wait_for: threading.Event | None = None


def say(text, **options):
    return Turn(text, **options)


def call(tool, /, **arguments):
    return Turn(calls=[(tool, arguments)])


def together(*turns):
    return Turn(calls=[each for turn in turns for each in turn.calls])


class ModelServer(ThreadingHTTPServer):
    """Each request gets the next turn of the script, and is kept in `requests`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.turns, self.requests = deque(), []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *turns):
        self.turns, self.requests = deque(turns), []

    def handle_error(self, request, client_address):
        """Clients hang up in the tests of cancelled runs."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        turn = self.server.turns.popleft() if self.server.turns else Turn("The script has ended.", status=400)
        self.server.requests.append(request)
        if turn.wait_for:
            turn.wait_for.wait(60)
        whole, stream = (_response, _response_events) if "/responses" in self.path else (_completion, _chunks)
        if turn.status != 200:
            self._send(turn.status, "application/json", json.dumps({"error": {"message": turn.text or "scripted"}}))
        elif request.get("stream"):
            self._send(200, "text/event-stream", "".join(stream(whole(turn, request.get("model")))))
        else:
            self._send(200, "application/json", json.dumps(whole(turn, request.get("model"))))

    def _send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []


def _completion(turn, model):
    message = {"role": "assistant", "content": turn.text, "refusal": turn.refusal}
    if turn.calls:
        message["tool_calls"] = [
            {"id": f"call_{next(_ids)}", "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
            for name, given in turn.calls
        ]
    finish = turn.finish or ("tool_calls" if turn.calls else "stop")
    return {
        "id": f"chatcmpl-{next(_ids)}",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def _chunks(completion):
    (choice,) = completion["choices"]
    message, head = choice["message"], completion | {"object": "chat.completion.chunk", "usage": None}
    deltas = [{"role": "assistant"}]
    deltas += [{key: half} for key in ("content", "refusal") for half in _halves(message[key])]
    deltas += [{"tool_calls": [each | {"index": index}]} for index, each in enumerate(message.get("tool_calls", ()))]
    choices = [[{"index": 0, "delta": delta, "finish_reason": None}] for delta in deltas]
    choices.append([{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}])
    chunks = [head | {"choices": each} for each in choices] + [head | {"choices": [], "usage": completion["usage"]}]
    return [f"data: {json.dumps(chunk)}\n\n" for chunk in chunks] + ["data: [DONE]\n\n"]


def _response(turn, model):
    status = "incomplete" if turn.finish else "completed"
    content = [{"type": "output_text", "text": turn.text, "annotations": [], "logprobs": []}] if turn.text else []
    content += [{"type": "refusal", "refusal": turn.refusal}] if turn.refusal else []
    output = list(turn.items)
    if content:
        output.append({"type": "message", "role": "assistant", "status": status, "content": content})
    for name, given in turn.calls:
        named = {"call_id": f"call_{next(_ids)}", "name": name, "arguments": json.dumps(given)}
        output.append({"type": "function_call", "status": "completed"} | named)
    reason = {"length": "max_output_tokens"}.get(turn.finish, turn.finish)
    details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    return {
        "id": f"resp_{next(_ids)}",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": status,
        "incomplete_details": reason and {"reason": reason},
        "output": [{"id": f"item_{next(_ids)}"} | item for item in output],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2} | details,
    }


def _response_events(response):
    events = [("created", {"response": response | {"status": "in_progress", "output": [], "usage": None}})]
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {key: type(item[key])() for key in ("content", "arguments") if key in item}
        events.append(("output_item.added", place | {"item": item | empty}))
        for part in item.get("content", ()):
            key, at = "text" if "text" in part else "refusal", place | {"content_index": 0, "logprobs": []}
            events.append(("content_part.added", at | {"part": part | {key: ""}}))
            events += [(f"{part['type']}.delta", at | {"delta": half}) for half in _halves(part[key])]
            events += [(f"{part['type']}.done", at | {key: part[key]}), ("content_part.done", at | {"part": part})]
        if item["type"] == "function_call":
            events.append(("function_call_arguments.delta", place | {"delta": item["arguments"]}))
            events.append(("function_call_arguments.done", place | {"arguments": item["arguments"]}))
        events.append(("output_item.done", place | {"item": item}))
    events.append((response["status"], {"response": response}))
    for number, (kind, event) in enumerate(events):
        data = json.dumps(event | {"type": f"response.{kind}", "sequence_number": number})
        yield f"event: response.{kind}\ndata: {data}\n\n"
