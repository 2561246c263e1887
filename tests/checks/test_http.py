import sys
import threading

import pytest
import requests

from effectspan import Http
from effectspan.model.errors import InputError
from tests.support.acting import act, closed_port, effects
from tests.support.commands import run_agent
from tests.support.leaks import SECRET, Outlets
from tests.support.web import serving

TICKET = {"title": "Disk full", "owner": {"name": "ada"}, "urgent": True}


@pytest.fixture
def web(monkeypatch):
    with serving(monkeypatch) as server:
        server.create = lambda ticket=TICKET, **options: requests.post(f"{server.url}/tickets", json=ticket, **options)
        server.first = f"{server.url}/tickets/1"
        yield server


def test_a_created_record_is_verified_and_counted_once(web):
    run = act(web.create, expect=Http(web.first, json={"title": "Disk full", "owner.name": "ada"}))
    assert (run.verdict, effects(run)) == ("verified", [(f"{web.url}/tickets", "created")])
    assert run.facts["effect.evidence"] == "read_back"


def test_a_record_created_with_fields_dropped_is_contradicted(web):
    web.dropped_fields = ["owner"]
    run = act(web.create, expect=Http(web.first, json=TICKET))
    assert (run.verdict, run.checks[0].detail) == ("contradicted", "owner is missing")
    assert run.checks[0].values == "owner: expected {'name': 'ada'}, found nothing"


def test_a_silent_run_has_zero_effect_also_when_the_record_was_already_right(web):
    assert act(list, expect=Http(web.first, json=TICKET)).verdict == "zero_effect"
    web.create()
    run = act(lambda: web.tickets["1"].update(viewed=1), expect=Http(web.first, json=TICKET))
    assert (run.verdict, run.checks[0].detail) == ("zero_effect", "it was like that before the run")


def test_a_write_to_another_record_does_not_pass(web):
    web.create(), web.create()
    run = act(
        lambda: requests.patch(f"{web.url}/tickets/2", json={"urgent": False}),
        expect=Http(web.first, json={"urgent": False}),
    )
    assert (run.verdict, run.checks[0].values) == ("contradicted", "urgent: expected False, found True")


def test_a_write_that_no_observer_saw_and_that_landed_before_a_crash_is_incomplete(web):
    run = act(lambda: web.tickets.update({"1": TICKET}), crash=True, expect=Http(web.first))
    assert (run.verdict, effects(run)) == ("incomplete", [(web.first, "created")])


def test_a_server_that_is_unreachable_or_refuses_or_stalls_is_unknown(web):
    with closed_port() as port:
        run = act(list, expect=Http(f"http://127.0.0.1:{port}/tickets/1"))
    assert run.verdict == "unknown"
    assert run.checks[0].detail == "before the run, the server can't be reached (ConnectionRefusedError)"
    assert act(list, expect=Http(web.at(body='{"a": 1}', how="stall"), timeout=0.1)).verdict == "unknown"
    run = act(lambda: setattr(web, "token", "new"), expect=Http(web.first))
    assert (run.verdict, run.checks[0].detail) == ("unknown", "the server answered with status 401")


@pytest.mark.parametrize(
    ("created", "count", "verdict", "detail"),
    [
        (1, 1, "verified", "1 new matching item"),
        (2, 1, "contradicted", "2 new matching items, expected 1"),
        (4, 5, "contradicted", "4 new matching items, expected 5"),
        (0, None, "zero_effect", "0 new matching items, expected at least 1"),
    ],
)
def test_new_items_are_counted(web, created, count, verdict, detail):
    web.create()
    check = Http(f"{web.url}/tickets", items="results", json={"title": "Disk full"}, count=count)
    run = act(lambda: [web.create() for _ in range(created)], expect=check)
    assert (run.verdict, run.checks[0].detail) == (verdict, detail)


def test_editing_an_item_that_already_matched_adds_none(web):
    web.create()
    check = Http(f"{web.url}/tickets", items="results", json={"title": "Disk full"})
    assert act(lambda: requests.patch(web.first, json={"urgent": False}), expect=check).verdict == "contradicted"


def test_absent(web):
    web.create()
    check = Http(web.first, absent=True)
    verdicts = [act(body, expect=check).verdict for body in (list, lambda: requests.delete(web.first), list)]
    assert verdicts == ["zero_effect", "verified", "zero_effect"]


def test_within_waits_for_a_slow_replica(web):
    replication = threading.Timer(0.2, web.tickets.update, [{"1": TICKET}])
    assert act(replication.start, expect=Http(web.first, json=TICKET, within=60)).verdict == "verified"


def test_credentials_follow_a_redirect_only_within_the_origin(web, monkeypatch):
    web.token, headers = "t", {"Authorization": "t"}
    check = Http(web.at(status=302, location="/tickets/1"), headers=headers)
    assert act(lambda: web.create(headers=headers), expect=check).verdict == "verified"
    with serving(monkeypatch) as other:
        assert act(list, expect=Http(web.at(status=302, location=other.url), headers=headers)).verdict == "unknown"
        assert other.seen == []


def test_from_toml_it_judges_another_process(web, work, monkeypatch):
    web.token = f"Bearer {SECRET}"
    monkeypatch.setenv("TOKEN", SECRET)
    (work / "effectspan.toml").write_text(f"""
        [[jobs.triage.expect]]
        http = "{web.first}"
        json = {{ title = "Disk full" }}
        headers = {{ Authorization = "Bearer ${{TOKEN}}" }}
    """)
    post = f"r.urlopen(r.Request('{web.url}/tickets', j.dumps({TICKET}).encode(), {{'Authorization': '{web.token}'}}))"
    done = run_agent(f'{sys.executable} -c "import json as j, urllib.request as r; {post}"', "--name", "triage")
    assert (done.facts["verdict"], done.facts["effect.count"]) == ("verified", 1)
    assert SECRET not in done.stdout + done.stderr + str(done.result)


def test_no_secret_leaves(web, telemetry, caplog, monkeypatch, tmp_path):
    outlets = Outlets(telemetry, caplog, monkeypatch, tmp_path)
    base, secret = web.url.replace("//", f"//ada:{SECRET}@"), {"X-Key": SECRET}

    def everything():
        for path in (f"/hooks/{SECRET}", f"/bot1:{SECRET}/send", f"/{SECRET}"):
            for method in ("PUT", "POST"):
                requests.request(method, f"{base}{path}?body={SECRET}", headers=secret, json=secret)
        web.create({"title": SECRET})
        requests.put(f"{base}/{SECRET}?how=hang+up&body={SECRET}")

    assert act(everything, swallowing=OSError).facts["effect.count"] == 4
    checks = [
        Http(f"{base}/tickets/2?key={SECRET}", headers=secret, json={"title": f"not {SECRET}"}),
        Http(f"{base}/{SECRET}?status=500"),
    ]
    run = act(everything, swallowing=OSError, expect=checks)
    assert [(each.status, SECRET in each.values) for each in run.checks] == [("failed", True), ("unknown", False)]
    outlets.assert_no_secret()


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        (f"file:///{SECRET}", {}, "must look like"),
        (f"http://host:{SECRET}/", {}, "must look like"),
        ("http://host", {"headers": {"A": f"{SECRET}\r\nB: c"}}, "line break"),
        ("http://host", {"absent": True, "json": {"a": 1}}, "absent can't be combined"),
        ("http://host", {"count": 0}, "at least one"),
        ("http://host", {"timeout": 0}, "more than 0"),
    ],
)
def test_bad_arguments_are_named_and_not_quoted(url, options, cause):
    with pytest.raises(InputError, match=cause) as caught:
        Http(url, **options)
    assert SECRET not in str(caught.value)
