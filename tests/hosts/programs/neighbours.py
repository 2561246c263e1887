"""Sets a tracer and effectspan up and down: `neighbours sentry +theirs +ours -theirs`.

After each step the agents run, and it notes what the tracer recorded, and how many effects effectspan did.
"""

import asyncio
import json
import os
import sqlite3
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from importlib import import_module

import httpx

import effectspan

URL = os.environ["API"]
TRANSPORT = {"verify": False}  # Loading certificates is slow, and the API is plain HTTP.


class Sentry:
    def __init__(self):
        self.sdk = import_module("sentry_sdk")

    def start(self):
        class Nowhere(self.sdk.transport.Transport):
            def capture_envelope(self, envelope):
                pass

        self.sdk.init(dsn=URL.replace("//", "//key@") + "/1", transport=Nowhere, before_breadcrumb=self.note)

    def note(self, breadcrumb, hint):
        if "/v1/" not in str(breadcrumb):  # Our own export.
            self.names.append(f"{breadcrumb['type']} in {self.sdk.get_current_scope()._tags.get('job')}")

    def stop(self):
        self.sdk.get_client().close()
        self.sdk.get_global_scope().set_client(None)

    @contextmanager
    def recording(self):
        self.names = []
        with self.sdk.new_scope() as scope:
            scope.set_tag("job", "report")
            yield self.names


class Datadog:
    def __init__(self):
        self.tracer = import_module("ddtrace.trace").tracer
        self.tracer.configure(trace_processors=[self])
        names = ("futures", "httplib", "httpx", "sqlite3", "subprocess")
        self.modules = [import_module(f"ddtrace.contrib.internal.{name}.patch") for name in names]

    def process_trace(self, spans):
        if spans[0].name == "job":
            self.names += [span.name for span in spans if "/v1/" not in (span.get_tag("http.url") or "")]

    def start(self):
        for module in self.modules:
            module.patch()

    def stop(self):
        for module in self.modules:
            module.unpatch()

    @contextmanager
    def recording(self):
        self.names = []
        with self.tracer.trace("job"):
            yield self.names


class Upstream:
    def __init__(self):
        sdk = import_module("opentelemetry.sdk.trace")
        self.provider, processor = sdk.TracerProvider(), sdk.SpanProcessor()
        processor.on_end = lambda span: self.names.append(f"{span.name} {'inside' if span.parent else 'alone'}")
        self.provider.add_span_processor(processor)
        kinds = {"httpx": "HTTPXClient", "sqlite3": "SQLite3", "threading": "Threading", "urllib": "URLLib"}
        self.instrumentors = [
            getattr(import_module(f"opentelemetry.instrumentation.{name}"), f"{kind}Instrumentor")()
            for name, kind in kinds.items()
        ]

    def start(self):
        for each in self.instrumentors:
            each.instrument(tracer_provider=self.provider)

    def stop(self):
        for each in self.instrumentors:
            each.uninstrument()

    @contextmanager
    def recording(self):
        self.names = []
        with self.provider.get_tracer("host").start_as_current_span("job"):
            yield self.names


async def upload_async():
    async with httpx.AsyncClient(**TRANSPORT) as client:
        await client.put(f"{URL}/reports/1")


def work():
    """Four effects, each by another route."""
    asyncio.run(upload_async())
    with ThreadPoolExecutor() as pool:
        pool.submit(httpx.put, f"{URL}/reports/2", **TRANSPORT).result()
    request = urllib.request.Request(f"{URL}/reports/3", b"3", method="PUT")
    thread = threading.Thread(target=lambda: urllib.request.urlopen(request).close())
    thread.start()
    thread.join()
    with closing(sqlite3.connect("../shop.db")) as database, database:
        database.cursor().execute("INSERT INTO orders VALUES (1)")
    subprocess.run(["true"])


def with_effectspan():
    with effectspan.run("honest") as run:
        effectspan.tool(work)()
    with effectspan.run("silent"):
        effectspan.tool(lambda: "saved")()
    return run.attributes["gen_ai.work.effect.count"]


def main(name, *steps):
    with closing(sqlite3.connect("../shop.db")) as database:
        database.execute("CREATE TABLE IF NOT EXISTS orders (id)")
    theirs = {"sentry": Sentry, "ddtrace": Datadog, "upstream": Upstream}[name]()
    actions = {"+theirs": theirs.start, "-theirs": theirs.stop}
    is_ours_on, results = False, []
    for step in steps:
        is_ours_on = {"+ours": True, "-ours": False}.get(step, is_ours_on)
        (actions.get(step) or (effectspan.instrument if is_ours_on else effectspan.uninstrument))()
        with theirs.recording() as names:
            effects = with_effectspan() if is_ours_on else work()
        results.append([sorted(names), effects])
    print(json.dumps(results))


main(*sys.argv[1:])
