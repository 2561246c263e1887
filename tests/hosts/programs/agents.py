"""An honest agent and a silent one, and the same two as a WSGI and an ASGI application."""

import asyncio
import os
import time
import urllib.request
import uuid
from pathlib import Path

import effectspan

effectspan.instrument()


def upload():
    urllib.request.urlopen(urllib.request.Request(f"{os.environ['API']}/reports/1", b"3", method="PUT")).close()


@effectspan.tool
def save(really):
    time.sleep(0.01)  # Others get their turn in the middle of the call.
    if really:
        # In the working directory, another worker's file could pass for a native write of a silent run's.
        Path(f"../{uuid.uuid4()}.md").write_text("Total: 3")
    return "saved"


def agent(name):
    with effectspan.run(name) as run:
        answer = save(name == "honest")
        run.claim("done")
    return answer


def wsgi(request, start_response):
    answer = agent(request["PATH_INFO"][1:])
    start_response("200 OK", [])
    return [answer.encode()]


async def asgi(request, receive, send):
    async with effectspan.run(request["path"][1:]):
        answer = await asyncio.to_thread(save, request["path"] == "/honest")
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": answer.encode()})
