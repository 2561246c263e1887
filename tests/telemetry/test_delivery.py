import asyncio
import socket
import subprocess
import sys
import threading

import pytest

from effectspan.context.background import Background, Patience
from effectspan.store.folder import Store
from effectspan.store.unsent import Outbox, unsent_notes
from effectspan.telemetry.environment import exporter_names
from effectspan.telemetry.exporters import SpanDestination
from tests.support.commands import effectspan, run_agent
from tests.support.otlp import grpc_receiver, http_receiver, text_attributes

pytestmark = pytest.mark.usefixtures("work")

JOBS = """
import multiprocessing, os, signal, sys

def job(name):
    import effectspan
    if "--hurried" not in sys.argv:  # On a busy machine, a healthy endpoint can outlast the usual patience.
        from effectspan.context.background import Patience
        Patience.wait = lambda self, done: done.wait(60)
    with effectspan.run(name):
        effectspan.tool(lambda: name == "honest" and open("out/new.md", "w").write("x"), name="save")()

def own_provider():
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    trace.set_tracer_provider(TracerProvider())
    trace.get_tracer_provider().add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))

def failing_provider(processor, export):
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider, export as sdk
    exporter = type("Failing", (sdk.SpanExporter,), {"export": lambda self, spans: export(sdk)})()
    trace.set_tracer_provider(TracerProvider())
    trace.get_tracer_provider().add_span_processor(getattr(sdk, processor)(exporter))

def framework():
    import effectspan
    from pydantic_ai import Agent
    def save() -> str:
        return "ok"
    effectspan.instrument(effects="required")
    Agent.instrument_all()
    Agent("test", name="silent", tools=[save]).run_sync("Go.")

def forked(name):
    if os.fork() == 0:
        job(name)
        os._exit(0)
    os.wait()

if __name__ == "__main__":
    """
BOTH = [("honest", "changed"), ("silent", "zero_effect")]
REJECTED = b"\x0a\x02\x08\x01"  # partial_success { rejected_spans: 1 }


@pytest.fixture
def host(tmp_path):
    def run(line, *flags):
        (tmp_path / "host.py").write_text(JOBS + line)
        command = [sys.executable, tmp_path / "host.py", *flags]
        return subprocess.run(command, capture_output=True, text=True, timeout=90)

    return run


@pytest.fixture
def received(request, monkeypatch):
    protocol = getattr(request, "param", "http/protobuf")
    with (grpc_receiver if protocol == "grpc" else http_receiver)() as receiver:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.endpoint)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
        monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "600000")
        yield receiver


def verdicts(received):
    facts = [text_attributes(span) for span in received.spans()]
    runs = [each for each in facts if each.get("gen_ai.work.level") == "run"]
    return sorted((each["gen_ai.work.name"], each["gen_ai.work.verdict"]) for each in runs)


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "forked('honest'); forked('silent')",
        "job('honest'); forked('silent')",
        "own_provider(); forked('honest'); forked('silent')",
        "pool = multiprocessing.get_context('spawn').Pool(1); pool.map(job, ['silent', 'honest']); pool.terminate()",
        "job('honest'); job('silent'); os._exit(0)",
        "job('honest'); job('silent'); signal.raise_signal(signal.SIGTERM)",
        "own_provider(); job('honest'); job('silent'); signal.raise_signal(signal.SIGTERM)",
    ],
)
def test_each_run_arrives_once_however_its_process_ends(received, host, line):
    host(line)
    assert verdicts(received) == BOTH


@pytest.mark.slow
@pytest.mark.parametrize("received", ["grpc"], indirect=True)
def test_a_forked_child_makes_a_grpc_channel_of_its_own(received, host, monkeypatch, tmp_path):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    host("job('silent'); forked('honest')")
    effectspan("send")
    assert set(verdicts(received)) == set(BOTH)


@pytest.mark.slow
def test_a_frameworks_own_span_is_flushed_once_the_framework_has_ended_it(received, host):
    host("own_provider(); framework(); os._exit(0)")
    assert verdicts(received) == [("silent", "zero_effect")]


@pytest.mark.slow
def test_a_run_that_the_applications_exporter_was_still_sending_is_kept(received, host, monkeypatch, tmp_path):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    host("own_provider(); job('silent'); os._exit(0)")
    with socket.create_server(("127.0.0.1", 0)) as dead, monkeypatch.context() as outage:
        outage.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{dead.getsockname()[1]}")
        host("own_provider(); job('silent'); os._exit(0)", "--hurried")
    assert effectspan("send").stdout == "Sent 1 span.\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("processor", "export", "is_stored", "flags"),
    [
        ("BatchSpanProcessor", "sdk.SpanExportResult.FAILURE", True, []),
        ("SimpleSpanProcessor", "1 / 0", False, []),
        ("BatchSpanProcessor", "signal.pause()", False, ["--hurried"]),
    ],
)
def test_a_flagged_run_that_the_applications_exporter_did_not_take_is_kept(
    received, host, monkeypatch, tmp_path, processor, export, is_stored, flags
):
    if is_stored:
        monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    line = f"failing_provider({processor!r}, lambda sdk: {export}); job('honest'); job('silent'); os._exit(0)"
    assert host(line, *flags).stderr.count("effectspan send") == 1
    effectspan("send")
    assert verdicts(received) == [("silent", "zero_effect")]


@pytest.mark.slow
def test_what_a_killed_process_had_not_sent_is_sent_later(received, host, monkeypatch, tmp_path):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    host("job('silent'); job('honest'); signal.raise_signal(signal.SIGKILL)")
    assert verdicts(received) == [("silent", "zero_effect")]
    assert effectspan("send").stdout == "Sent 2 spans.\n"
    assert verdicts(received) == BOTH


@pytest.mark.slow
def test_with_no_store_flagged_runs_outlast_an_endpoint_that_never_answers(received, host, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as dead, monkeypatch.context() as outage:
        outage.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{dead.getsockname()[1]}")
        outage.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")
        done = host("[job('silent') for _ in range(60)]; os._exit(0)", "--hurried")  # Or it would time out.
    assert done.stderr.count("effectspan send") == 1
    effectspan("send")
    assert verdicts(received) == [("silent", "zero_effect")] * 60


@pytest.mark.slow
def test_nothing_is_kept_where_the_store_is_refused(received, host):
    received.refusal = 400, {}, b""
    done = host("import effectspan; effectspan.instrument(store=False); job('silent')")
    assert "could not be exported: the endpoint answered 400" in done.stderr
    assert not Store.default().folder.exists()


@pytest.mark.parametrize(
    ("received", "reply", "cause"),
    [
        ("http/protobuf", (302, {"Location": "/sign-in"}, b""), "redirected"),
        ("http/protobuf", (200, {"Content-Type": "text/html"}, b"<html>Sign in"), "web page"),
        ("http/protobuf", (200, {}, REJECTED), "rejected"),
        ("http/protobuf", (200, {}, b'{"partialSuccess": {"rejectedSpans": "1"}}'), "rejected"),
        ("grpc", (200, {}, REJECTED), "rejected"),
        ("http/protobuf", (200, {}, b"\x0a\x04\x12\x02hi"), None),  # only a warning
        ("http/protobuf", (200, {"Content-Type": "text/html"}, b"OK"), None),
        ("http/protobuf", (202, {}, b'{"partialSuccess": {}}'), None),
    ],
    indirect=["received"],
)
def test_only_a_reply_that_takes_every_span_is_a_delivery(received, reply, cause, telemetry):
    telemetry.provider.get_tracer("test").start_span("a").end()
    destination = SpanDestination(*exporter_names("traces"))
    received.refusal = reply
    refusal = destination.send(telemetry.spans())
    assert (cause in refusal) if cause else refusal is None
    received.refusal = None
    assert destination.send(telemetry.spans()) is None
    destination.close()


@pytest.mark.slow
def test_a_refused_run_is_reported_and_kept_until_it_is_taken(received):
    received.refusal = 200, {}, REJECTED
    assert "rejected some of them; they are kept" in run_agent("true").stderr.splitlines()[-1]
    assert effectspan("send").returncode == 1
    received.refusal = None
    assert effectspan("send").stdout == "Sent 1 span.\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "setting",
    [
        "OTEL_BSP_MAX_QUEUE_SIZE=256",
        "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=many",
        "OTEL_METRIC_EXPORT_INTERVAL=0",
        "OTEL_PYTHON_TRACER_PROVIDER=absent",
    ],
)
def test_a_refused_setting_gives_one_warning_and_costs_no_run(received, host, monkeypatch, setting):
    name, value = setting.split("=")
    monkeypatch.setenv(name, value)
    done = host(
        f"import effectspan; effectspan.instrument(); job('honest'); job('silent'); print(os.environ[{name!r}])"
    )
    assert (done.returncode, done.stdout) == (0, f"{value}\n")
    assert done.stderr.count(f"refuses the value of {name},") == 1
    assert verdicts(received) == BOTH


def test_send_is_offered_only_what_nobody_is_still_sending(tmp_path):
    outbox = Outbox(store := Store(tmp_path / "store"))
    for span_id in "abc":
        outbox.add(span_id)
    assert unsent_notes(store) == {}
    outbox.settle(["a"], delivered=True)
    outbox.settle(["b"], delivered=False)
    assert list(unsent_notes(store).values()) == [{"b"}]
    outbox.release()
    assert set().union(*unsent_notes(store).values()) == {"b", "c"}


def test_patience_is_used_up_and_an_event_loop_gets_little_of_it():
    async def on_a_loop(patience):
        neighbour = asyncio.create_task(asyncio.sleep(0))
        return patience.wait(threading.Event()) or await neighbour

    patience = Patience("a test", 0.2)
    assert not patience.wait(threading.Event())
    assert patience.left < 0.1
    assert not asyncio.run(on_a_loop(Patience("a test", 3600)))


def test_a_job_that_is_waiting_is_done_once():
    background, gate, calls = Background("a test"), threading.Event(), []

    def job():
        calls.append(1)

    background.submit(gate.wait)
    events = [background.submit(job) for _ in range(5)]
    gate.set()
    assert all(each.wait(30) for each in events)
    assert calls == [1]
