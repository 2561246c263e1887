"""Secrets and personal numbers of many shapes are planted in commands, URLs and keys, and must reach no span."""

import base64
import random
import shlex
import string
import subprocess
import urllib.request
import uuid

import pytest

import effectspan
from effectspan.observers.commands.masking import without_secrets
from effectspan.observers.commands.outline import outline
from effectspan.observers.messages.redis_commands import key_uri
from effectspan.observers.state import handed
from effectspan.observers.uris import safe_url
from tests.support.web import serving

pytestmark = pytest.mark.usefixtures("work")

# In a shape, # is a digit, A a capital, and ? any letter or digit.
SHAPES = [
    *("####-####-####-####", "4###############", "###-##-####", "##########", "+1##########", "###.###.####"),
    *("######", "########", "###-###", "19##-0#-1#", "DE####################", "A#######", "user-#######"),
    *("AAAA-AAAA", "AAAA-AAAA-AAAA-AAAA", "AKIA" + "A" * 16, "sk_live_" + "?" * 24, "ghp_" + "?" * 36),
    *("?" * 12, "?" * 22, "?" * 40, "??????_??????-??????", "ann####@example.org"),
]
WORDS = ["swordfish", "correct-horse-battery", "dear ann the results are bad", "lovelace.txt", "/home/ann/diagnosis"]
COMMANDS = [
    *("deploy §", "deploy --to §", "deploy --to=§", "deploy -p§", "git commit -m §", "git push §", "env PW=§ deploy"),
    *("curl -su ann:§ example.com", "curl https://example.com/§", "curl -H X-Own:§ example.com", "python -c §"),
]
SCRIPTS = ["PW=§ deploy", "echo § | deploy", "deploy $(cat a) §", "deploy <<< §", "ls # §", "for a in §; do ls; done"]
URLS = ["https://example.com/a/§", "https://example.com/§/b", "https://example.com/a?b=§", "https://ann:§@example.com"]
KEYS = ["§", "user:§", "user:§:cart", "user/§", "user_§", "{§}:cart"]


@pytest.fixture
def web(monkeypatch):
    with serving(monkeypatch) as server:
        yield server


def planted(seed):
    chance = random.Random(seed)
    choices = {"#": string.digits, "A": string.ascii_uppercase, "?": string.ascii_letters + string.digits}
    made = ["".join(chance.choice(choices.get(mark, mark)) for mark in shape) for shape in SHAPES]
    noise = chance.randbytes(16)
    return [*made, noise.hex(), str(uuid.UUID(bytes=noise)), base64.urlsafe_b64encode(noise).decode()]


@pytest.mark.parametrize("seed", range(20))
def test_none_is_left_in_a_command_a_url_or_a_key(seed):
    for secret in [*planted(seed), *WORDS]:
        lines = [line.replace("§", shlex.quote(secret)) for line in COMMANDS + SCRIPTS]
        commands = [*map(shlex.split, lines[: len(COMMANDS)]), *(["sh", "-c", line] for line in lines)]
        assert [kept for kept in map(outline, commands) if secret in str(kept)] == []
    for secret in planted(seed):
        urls = [url.replace("§", secret) for url in URLS]
        kept = [*map(safe_url, urls), *(key_uri("redis://a/0", key.replace("§", secret)) for key in KEYS)]
        kept += [handed.uri("deps", key) for key in (secret, f"card_{secret}")]
        kept += without_secrets(["curl", *urls], {})
        assert [each for each in kept if secret in each] == []


def test_none_is_on_a_span(telemetry, web):
    secrets = planted(0)

    @effectspan.tool(effects="required")
    def act(endpoint, secret):
        subprocess.run(["true", "--to", secret], check=True)
        urllib.request.urlopen(urllib.request.Request(f"{endpoint}/people/{secret}", method="PUT")).read()

    with effectspan.run("job") as run:
        for secret in secrets:
            act(web.url, secret)
        run.claim(message=f"Done. I ran `true --to {secrets[0]}`.")
    exported = "".join(span.to_json() for span in telemetry.spans())
    assert all(text in exported for text in ('"--to"', "/people/*"))
    assert [secret for secret in secrets if secret in exported] == []


def test_a_tools_full_line_is_kept_where_that_is_asked_for(telemetry, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_FULL_COMMANDS", "true")
    effectspan.tool(lambda: subprocess.run(["true", "a.txt", "--token=abc"], check=True), name="act")()
    assert telemetry.spans()[0].attributes["process.command_args"] == ("true", "a.txt", "--token=***")


@pytest.mark.parametrize(
    ("wanted", "verdict"), [("a-123456", "verified"), ("a-1*", "verified"), ("a-999999", "zero_effect")]
)
def test_a_check_tells_addresses_apart_that_are_masked_alike(web, wanted, verdict):
    @effectspan.tool
    def put(url):
        urllib.request.urlopen(urllib.request.Request(url, method="PUT")).read()

    check = effectspan.Acknowledged(f"{web.url}/orders/{wanted}", count=1)
    with effectspan.run("job", expect=[check]) as run:
        put(f"{web.url}/orders/a-123456")
        put(f"{web.url}/orders/a-654321")
    assert run.verdict == verdict
