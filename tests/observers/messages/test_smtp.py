import smtplib
from contextlib import suppress
from email.message import EmailMessage

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from effectspan import Acknowledged
from effectspan.model.errors import InputError
from tests.support.acting import act, closed_port, effects, gaps
from tests.support.commands import run_agent
from tests.support.leaks import SECRET, Outlets
from tests.support.servers import free_port


class PostOffice:
    def __init__(self):
        self.port, self.delivered, self.hangs_up = free_port(), [], 0
        self.uri = f"smtp://127.0.0.1:{self.port}"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("nobody"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if b"spam" in envelope.content:
            return "554 Rejected"
        self.delivered.append(envelope.rcpt_tos)
        if self.hangs_up:
            self.hangs_up -= 1
            server.transport.abort()
        return "250 Queued"

    def send(self, to="ada@example.com", text="Hello", port=None):
        mail = EmailMessage()
        mail["From"], mail["To"] = "agent@example.com", to
        mail.set_content(text)
        with smtplib.SMTP("127.0.0.1", port or self.port, local_hostname="agent") as client:
            client.login("agent", SECRET)
            client.send_message(mail)


@pytest.fixture
def post():
    office = PostOffice()
    options = {"authenticator": lambda *_: AuthResult(success=True), "auth_require_tls": False, "ready_timeout": 60}
    server = Controller(office, hostname="127.0.0.1", port=office.port, server_hostname="office", **options)
    server.start()
    yield office
    server.stop()


def test_an_accepted_mail_is_one_acknowledged_effect(post):
    run = act(lambda: post.send("ada@example.com, bo@example.com"))
    assert (run.verdict, effects(run), gaps(run)) == ("changed", [(f"{post.uri}#2-of-2-recipients", "sent")], [])
    assert (run.facts["effect.kinds"], run.facts["effect.evidence"]) == (("message",), "acknowledged")
    assert act(post.send, expect=Acknowledged("smtp://127.0.0.1", count=1)).verdict == "verified"


def test_a_mail_that_was_refused_or_never_left_is_a_trusted_zero(post):
    with closed_port() as port:
        for body in (
            lambda: post.send("nobody@example.com"),
            lambda: post.send(text="spam"),
            lambda: post.send(port=port),
        ):
            assert act(body, swallowing=OSError).verdict == "zero_effect"
            assert act(body, swallowing=OSError, expect=Acknowledged("smtp")).verdict == "zero_effect"
    assert post.delivered == []


def test_a_refused_recipient_fails_the_check_though_smtplib_raises_nothing(post):
    run = act(lambda: post.send("ada@example.com, nobody@example.com"), expect=Acknowledged(post.uri))
    assert (run.verdict, effects(run)) == ("contradicted", [(f"{post.uri}#1-of-2-recipients", "partly_sent")])


def test_a_mail_sent_twice_by_a_retry_is_contradicted(post):
    def send_and_record():
        for attempt in range(2):
            with suppress(KeyError):
                post.send()
                return {1: "recorded"}[attempt]
        return None

    run = act(send_and_record, expect=Acknowledged("smtp", count=1))
    assert (run.verdict, run.checks[0].detail) == ("contradicted", "2 writes acknowledged, expected 1")
    assert len(post.delivered) == 2


def test_a_mail_that_left_before_a_crash_is_incomplete(post):
    assert act(post.send, crash=True).verdict == "incomplete"


def test_a_server_that_goes_away_before_it_answers_is_unknown(post):
    post.hangs_up = 1
    run = act(post.send, swallowing=OSError)
    assert (run.verdict, gaps(run)) == ("unknown", [f"act got no answer to a mail that it sent to {post.uri}"])


def test_a_count_that_a_gap_could_alter_is_unknown(post):
    def retried_after_no_answer():
        post.hangs_up = 1
        with suppress(OSError):
            post.send()
        post.send()

    run = act(retried_after_no_answer, expect=Acknowledged("smtp", count=1))
    assert (run.verdict, len(post.delivered)) == ("unknown", 2)
    assert act(retried_after_no_answer, expect=Acknowledged("smtp")).verdict == "verified"


def test_mail_from_another_process_cannot_be_counted(work):
    (work / "effectspan.toml").write_text('expect = [{ acknowledged = "smtp" }]')
    assert run_agent("true").facts["verdict"] == "unknown"


def test_from_toml_and_with_no_secret_leaving(post, work, telemetry, caplog, monkeypatch, tmp_path):
    outlets = Outlets(telemetry, caplog, monkeypatch, tmp_path)
    monkeypatch.setenv("RELAY", post.uri)
    (work / "effectspan.toml").write_text('[jobs.job]\nexpect = [{ acknowledged = "${RELAY}", count = 1 }]')
    assert act(lambda: post.send(f"{SECRET}@example.com", SECRET)).verdict == "verified"
    outlets.assert_no_secret()


def test_a_pasted_uri_is_masked_as_effects_are_or_refused():
    assert Acknowledged(f"https://example.com/hooks/{SECRET}").name == "https://example.com/hooks/*"
    assert Acknowledged(f"redis://cache:6379/0/jobs:{SECRET}").name == "redis://cache:6379/0/jobs:*"
    with pytest.raises(InputError, match="no credentials"):
        Acknowledged(f"smtp://agent:{SECRET}@relay")
