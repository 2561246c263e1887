import email
import email.policy
import logging
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from aiosmtpd.controller import Controller
from opentelemetry import context

import effectspan
from effectspan.notifications import lines
from tests.support import commands
from tests.support.otlp import http_receiver
from tests.support.servers import free_port

PASSED, FAILED = "/check/sesame?create=1", "/check/sesame/fail?create=1"


def job(name="report", *, honest=False, **options):
    with effectspan.run(name, **options) as run:
        effectspan.tool(lambda: honest and Path("out/new.md").write_text(str(time.time_ns())), name="save")()
    return run


def test_only_a_flagged_run_is_a_message_and_every_run_is_a_ping(hooks, telemetry, caplog):
    Path("effectspan.toml").write_text('notify = "CHAT"\n[jobs.report]\nheartbeat = "${CHECK}"')
    job(honest=True)
    silent = job(notify="CHAT")
    assert job(honest=True).verdict == "changed"
    (message,) = hooks.messages()
    assert message["title"] == "report: zero_effect"
    assert silent.attributes["gen_ai.work.explanation"] in message["message"]
    assert hooks.pings() == [PASSED, FAILED, PASSED]
    assert "sesame" not in caplog.text + "".join(span.to_json() for span in telemetry.spans())


def test_a_crash_fails_the_heartbeat_and_a_pause_does_not(hooks):
    with pytest.raises(ZeroDivisionError), effectspan.run("report", heartbeat="CHECK"):
        raise ZeroDivisionError
    with effectspan.run("report", heartbeat="CHECK") as run:
        run.set_finish_reason("paused")
    assert hooks.pings() == [FAILED, PASSED]


def test_a_storm_is_one_message_for_each_job_and_one_that_counts_the_rest(hooks, caplog):
    for name in ["report"] * 60 + ["other"]:
        job(name, notify="CHAT", heartbeat="CHECK")
    lines.close_all()
    titles = [each["title"] for each in hooks.messages()]
    assert titles == ["report: zero_effect", "other: zero_effect", "59 more flagged runs"]
    assert len(hooks.pings()) < 15
    assert caplog.text.count("is flagged as") < 10


def test_a_storm_of_jobs_is_bounded_too_and_is_counted_without_an_exit(hooks, monkeypatch):
    job(notify="CHAT")
    (line,) = lines._lines.values()
    for number in range(4):
        job(f"job-{number}", notify="CHAT")
    monkeypatch.setattr(type(line._throttle), "seconds_left", 0.01)
    job("sixth", notify="CHAT")
    while len(hooks.messages()) < 6:
        time.sleep(0.01)
    assert hooks.messages()[5]["title"] == "1 more flagged run"


def test_a_message_that_is_submitted_while_the_sender_starts_is_waited_for_too(monkeypatch):
    line, start = lines.AddressLine("CHAT", ""), threading.Thread.start
    overtaken, began, go_on = (threading.Event() for _ in range(3))

    def send_slowly():
        began.set()
        go_on.wait()

    def start_and_be_overtaken(thread):
        start(thread)
        line._submit(send_slowly)

    monkeypatch.setattr(threading.Thread, "start", start_and_be_overtaken)
    line._submit(lambda: overtaken.wait() and None)
    overtaken.set()
    began.wait()
    seemed_sent = line.last.is_set()
    go_on.set()
    assert not seemed_sent
    assert line.last.wait(60)


def job_in_a_new_process(name="report", **options):
    lines._lines.clear()
    return job(name, notify="CHAT", **options)


@pytest.fixture
def store(tmp_path):
    effectspan.instrument(store=tmp_path / "runs")
    return tmp_path / "runs"


def test_a_storm_of_processes_is_three_messages_and_the_next_run_counts_the_rest(hooks, store, monkeypatch):
    for name in ["report"] * 10 + ["other"]:
        job_in_a_new_process(name)
    job_in_a_new_process(honest=True)
    assert [each["title"] for each in hooks.messages()] == ["report: zero_effect"] * 3 + ["other: zero_effect"]
    assert "That makes 3 flagged runs of this job within 5 minutes" in hooks.messages()[2]["message"]
    monkeypatch.setattr(lines, "QUIET_SECONDS", 0.001)
    for honest in (True, True, False):
        job_in_a_new_process(honest=honest)
    assert [each["title"] for each in hooks.messages()[4:]] == ["7 more flagged runs", "report: zero_effect"]
    assert not any("sesame" in path.name + path.read_text() for path in store.rglob("*.json*"))


def test_messages_that_failed_hold_back_no_other_process(hooks, store):
    hooks.status = 500
    for _ in range(3):
        job_in_a_new_process()
    hooks.status, hooks.seen = 200, []
    job_in_a_new_process()
    assert len(hooks.messages()) == 1


@pytest.mark.parametrize("damage", ["", '{"started": "x"', '{"started": 1e300, "sent": 3}', "[]", None])
def test_a_tally_that_cannot_be_used_holds_nothing_back(hooks, store, damage):
    for _ in range(3):
        job_in_a_new_process()
    (path,) = (store / "notified").iterdir()
    path.unlink()
    path.mkdir() if damage is None else path.write_text(damage)
    job_in_a_new_process()
    assert len(hooks.messages()) == 4


def test_a_flagged_run_is_mailed(work, monkeypatch):
    mails = []

    async def deliver(server, session, envelope):
        mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 Queued"

    handler = SimpleNamespace(handle_DATA=deliver)
    server = Controller(handler, hostname="127.0.0.1", port=free_port(), server_hostname="office", ready_timeout=60)
    monkeypatch.setenv("MAIL", f"mailto://127.0.0.1:{server.port}?from=agent@example.com&to=ada@example.com")
    server.start()
    try:
        silent = job("résumé", notify="MAIL")
        assert all(line.last.wait(60) for line in lines._lines.values())
    finally:
        server.stop()
    (mail,) = mails
    assert (mail["To"], mail["Subject"]) == ("ada@example.com", "résumé: zero_effect")
    assert silent.attributes["gen_ai.work.explanation"] in mail.get_body(("plain",)).get_content()


@pytest.mark.parametrize(("answer", "cause"), [(b"OK (not found)", "no check"), (b"OK (rate limited)", "too many")])
def test_a_ping_that_healthchecks_drops_is_reported_though_its_status_is_200(hooks, caplog, answer, cause):
    hooks.answer = answer
    job(honest=True, heartbeat="CHECK")
    assert "nothing reached CHECK" in caplog.text
    assert cause in caplog.text


def test_after_a_failure_the_next_run_is_sent(hooks, caplog):
    hooks.status = 500
    assert job(notify="CHAT", heartbeat="CHECK").flagged
    assert "nothing reached CHAT" in caplog.text
    assert "nothing reached CHECK: the server answered 500" in caplog.text
    hooks.status, hooks.seen = 200, []
    job(notify="CHAT")
    assert len(hooks.messages()) == 1


def test_a_notification_is_nobodys_effect_and_is_not_traced(hooks, monkeypatch):
    suppressed, send = [], requests.Session.send

    def sending(*args, **kwargs):
        suppressed.append(context.get_value(context._SUPPRESS_INSTRUMENTATION_KEY))
        return send(*args, **kwargs)

    monkeypatch.setattr(requests.Session, "send", sending)
    options = {"notify": "CHAT", "heartbeat": "CHECK"}
    with effectspan.run("outer") as outer:
        effectspan.tool(lambda: job(**options), name="delegate", effects="required")()
    assert (outer.verdict, len(hooks.seen), suppressed) == ("zero_effect", 2, [True, True])


def test_an_agents_words_mention_nobody(hooks):
    job("<!channel> @everyone", notify="CHAT")
    assert not any(text in str(hooks.messages()[0]) for text in ("<!", "@everyone"))


def test_an_address_that_cannot_work_is_reported_after_a_good_run_too(hooks, caplog):
    assert job(honest=True, notify="ABSENT").verdict == "changed"
    assert "the environment variable ABSENT is not set" in caplog.text
    with pytest.raises(ValueError, match="name of an environment variable") as refusal:
        job(notify="example.com/sesame")
    assert "sesame" not in str(refusal.value)


def test_each_callback_gets_each_verdict_and_cannot_harm_the_host(work, guarded, caplog):
    seen = []
    effectspan.instrument(on_verdict=lambda run: seen.append(run.verdict))
    job(honest=True, on_verdict=lambda run: 1 / 0)
    job()
    assert seen == ["changed", "zero_effect"]
    assert "calling on_verdict failed (ZeroDivisionError)" in caplog.text


def test_a_flagged_run_is_logged_and_a_missing_destination_is_named_once(work, caplog):
    effectspan.instrument()
    job(honest=True)
    explanation = job().attributes["gen_ai.work.explanation"]
    assert caplog.text.count("verdicts go nowhere") == 1
    assert caplog.record_tuples[-1] == (
        "effectspan",
        logging.WARNING,
        f"effectspan: report is flagged as zero_effect: {explanation}",
    )


def test_with_a_destination_a_good_run_says_nothing(work, telemetry, caplog):
    effectspan.tool(dir)
    effectspan.instrument()
    job(honest=True)
    assert not caplog.records


@pytest.mark.slow
@pytest.mark.parametrize(("rest", "notices"), [("", 1), ("import pydantic_ai", 0)])
def test_instrument_says_when_there_was_nothing_to_hook(work, rest, notices):
    script = f"import effectspan; effectspan.instrument(); effectspan.instrument(); {rest}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stderr.count("found no supported agent framework") == notices


@pytest.mark.slow
def test_a_notifier_that_hangs_holds_up_no_other_and_changes_no_status(hooks, monkeypatch):
    monkeypatch.setenv("STUCK", f"json://{hooks.address}/hang?rto=600")
    done = commands.run_agent("true", "--quiet", "--notify", "STUCK", "--notify", "CHAT", "--heartbeat", "CHECK")
    assert (done.returncode, len(hooks.messages()), hooks.pings()) == (86, 1, [FAILED])
    assert "STUCK has not answered in time" in done.stderr
    assert "zero_effect" in done.stderr


@pytest.mark.slow
def test_quiet_prints_nothing_after_a_good_run(hooks):
    done = commands.run_agent("echo x > a", "--quiet", "--heartbeat", "CHECK")
    assert (done.returncode, done.stdout + done.stderr, hooks.pings()) == (0, "", [PASSED])


@pytest.mark.slow
def test_ping_says_where_its_test_run_got_to(hooks, monkeypatch):
    assert "nowhere to send to" in commands.effectspan("ping").stderr
    Path("effectspan.toml").write_text('[jobs.report]\nnotify = ["CHAT", "ABSENT"]\nheartbeat = "CHECK"')
    with http_receiver() as received:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", received.endpoint)
        done = commands.effectspan("ping")
    outcomes = [line.split()[:2] for line in done.stdout.splitlines()[1:5]]
    assert outcomes == [["taken", "OTLP"], ["taken", "notify"], ["FAILED", "notify"], ["taken", "heartbeat"]]
    assert (done.returncode, "sesame" in done.stdout) == (1, False)
    (span,) = received.spans()
    facts = {each.key.removeprefix("gen_ai.work."): each.value for each in span.attributes}
    assert (facts["name"].string_value, facts["test_run"].bool_value, facts["flagged"].bool_value) == (
        "effectspan-test",
        True,
        True,
    )
    assert hooks.messages()[0]["title"].startswith("TEST")
    assert hooks.pings() == ["/check/sesame/log?create=1"]
