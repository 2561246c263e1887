"""The observer, and the `Redis` check."""

import pytest
import redis
import redis.asyncio
from redis.backoff import NoBackoff
from redis.retry import Retry

from effectspan import Redis
from tests.support.acting import act, closed_port, effects, gaps
from tests.support.leaks import SECRET, Outlets
from tests.support.servers import Server, free_port

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--requirepass", SECRET]
    with Server("redis-server", options, tmp_path_factory.mktemp("redis"), [port]):
        yield f"redis://:{SECRET}@127.0.0.1:{port}/0"


@pytest.fixture
def client(url):
    with redis.from_url(url) as connected:
        connected.flushall()
        connected.set("old", "1")
        connected.sadd("tags", "a")
        connected.connection_pool.disconnect()
        yield connected


def changes(run):
    return [(uri.rpartition("/")[2], change) for uri, change in effects(run)]


COMMANDS = [
    (lambda r: r.set("new", "1"), [("new", "modified")]),
    (lambda r: r.set("new", "1", nx=True, get=True), [("new", "modified")]),
    (lambda r: r.incrby("old", -1), [("old", "modified")]),
    (lambda r: r.delete("old"), [("old", "deleted")]),
    (lambda r: r.xadd("events", {"a": 1}), [("events", "sent")]),
    (lambda r: r.rpush(b"jobs:high", "a"), [("jobs:high", "sent")]),
    (lambda r: r.set("old", "2", nx=True), []),
    (lambda r: r.set("old", "2", nx=True, get=True), []),
    (lambda r: r.set("new", "2", xx=True), []),
    (lambda r: r.delete("new"), []),
    (lambda r: r.sadd("tags", "a"), []),
    (lambda r: r.lpop("new"), []),
    (lambda r: r.xadd("events", {"a": 1}, nomkstream=True), []),
    (lambda r: r.publish("unheard", "a"), []),
    (lambda r: r.lpush("old", "wrong type"), []),
    (lambda r: r.get("old"), []),
]


@pytest.mark.parametrize("way", ["sync", "asyncio", "pipeline", "transaction", "async transaction"])
@pytest.mark.parametrize(("command", "expected"), COMMANDS)
def test_a_command_counts_only_if_its_reply_says_that_it_did_something(client, url, way, command, expected):
    async def on_a_loop():
        async with redis.asyncio.from_url(url) as other:
            await (command(other) if way == "asyncio" else command(other.pipeline()).execute())

    def queued():
        command(client.pipeline(transaction=way == "transaction")).execute()

    body = on_a_loop if way.startswith("async") else (lambda: command(client)) if way == "sync" else queued
    run = act(body, swallowing=redis.ResponseError)
    assert (changes(run), gaps(run)) == (expected, [])


@pytest.mark.parametrize("transaction", [True, False])
def test_the_rest_of_a_pipeline_counts_when_one_command_fails(client, transaction):
    pipeline = client.pipeline(transaction=transaction)
    run = act(lambda: pipeline.lpush("old", "x").set("new", 1).execute(), swallowing=redis.ResponseError)
    assert (changes(run), client.get("new")) == ([("new", "modified")], b"1")


def test_a_transaction_that_is_never_executed_or_loses_its_watch_is_a_trusted_zero(client):
    def forgotten():
        with client.pipeline() as pipeline:
            pipeline.watch("old")
            pipeline.multi()
            pipeline.set("new", 1)

    assert act(forgotten).verdict == "zero_effect"
    with client.pipeline() as pipeline:
        pipeline.watch("old")
        client.set("old", 2)
        pipeline.multi()
        assert act(lambda: pipeline.set("new", 1).execute(), swallowing=redis.WatchError).verdict == "zero_effect"


def test_a_script_and_an_unanswered_write_are_gaps_and_a_refused_connection_is_not(client, url):
    assert "ran EVAL on redis://127.0.0.1" in gaps(act(lambda: client.eval("return 1", 0)))[0]
    once = {"retry": Retry(NoBackoff(), 0), "socket_timeout": 0.2}
    with closed_port() as port:
        run = act(lambda: redis.Redis("127.0.0.1", port, **once).set("a", 1), swallowing=redis.ConnectionError)
    assert run.verdict == "zero_effect"
    with redis.from_url(url, **once | {"socket_timeout": 1}) as impatient:
        impatient.ping()
        client.client_pause(60_000, all=False)
        run = act(lambda: impatient.set("new", 1), swallowing=redis.TimeoutError)
        client.client_unpause()
    assert (run.verdict, "got no answer to a write" in gaps(run)[0]) == ("unknown", True)


def test_the_check_in_an_honest_a_silent_a_wrong_a_crashed_and_an_unreachable_run(client, url):
    check = Redis("state", url=url, equals="done")
    run = act(lambda: client.set("state", "done"), expect=check)
    assert (run.verdict, run.facts["effect.count"], run.facts["effect.evidence"]) == ("verified", 1, "read_back")
    assert act(lambda: client.set("state", "done", nx=True), expect=check).verdict == "zero_effect"
    run = act(lambda: client.set("state", "done!"), expect=check)
    assert (run.verdict, run.checks[0].values) == ("contradicted", "expected 'done', found 'done!'")
    assert act(lambda: client.set("state", "done"), expect=check, crash=True).verdict == "incomplete"
    assert act(lambda: client.delete("state"), expect=Redis("state", url=url, absent=True)).verdict == "verified"
    with closed_port() as port:
        assert act(list, expect=Redis("state", url=f"redis://127.0.0.1:{port}", timeout=1)).verdict == "unknown"


def test_the_check_compares_the_fields_of_a_hash(client, url):
    check = Redis("user:1", url=url, json={"zip": "0123", "age": 36})
    assert act(lambda: client.hset("user:1", "zip", "0123"), expect=check).checks[0].detail == "age is missing"
    assert act(lambda: client.hset("user:1", "age", 36), expect=check).verdict == "verified"


@pytest.mark.parametrize(
    "add",
    [lambda r: r.xadd("events", {"order": 7}), lambda r: r.rpush("events", '{"order": 7}')],
    ids=["stream", "list"],
)
def test_the_check_counts_new_items_and_consumes_none(client, url, add):
    check = Redis("events", url=url, json={"order": 7}, count=1)
    verdicts = [act(lambda: [add(client) for _ in range(times)], expect=check).verdict for times in (1, 1, 0, 2)]  # noqa: B023
    assert verdicts == ["verified", "verified", "zero_effect", "contradicted"]
    assert (client.xlen if client.type("events") == b"stream" else client.llen)("events") == 4


def test_from_toml_and_with_no_secret_leaving(client, url, work, telemetry, caplog, monkeypatch, tmp_path):
    outlets = Outlets(telemetry, caplog, monkeypatch, tmp_path)
    monkeypatch.setenv("REDIS_URL", url)
    (work / "effectspan.toml").write_text('[jobs.sync]\nexpect = [{ redis = "k", url = "${REDIS_URL}", equals = 1 }]')
    assert act(lambda: client.set("k", 1), job="sync").verdict == "verified"
    assert act(lambda: client.set("k", SECRET), job="sync").verdict == "contradicted"
    assert changes(act(lambda: client.set(f"login:{SECRET}", SECRET))) == [("login:*", "modified")]
    assert act(list, expect=Redis("k", url=url.replace(SECRET, f"{SECRET}-old"))).verdict == "unknown"
    outlets.assert_no_secret()


def test_filling_a_cache_is_not_work(client):
    def look_up(key):
        return lambda: client.get(key) or client.set(key, "30 days", ex=60)

    assert act(look_up("cache:policy")).verdict == "zero_effect"
    assert act(look_up("hold:seat")).verdict == "unknown"
    assert act(look_up("cache:prices"), write_tools="act").verdict == "changed"
    assert act(lambda: client.set("cache:rates", "1", ex=60)).verdict == "changed"
