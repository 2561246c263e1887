"""From real `effectspan run` processes to a pager, Jaeger and the dashboard. One day is played, then examined."""

import json
import math
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import datetime
from urllib.parse import urlsplit

import pytest

from tests.support.alerting import Alertmanager, Jaeger, Prometheus, alerts_in, webhook
from tests.support.collector import Collector
from tests.support.dashboard import panels
from tests.support.servers import CONFIG, eventually

pytestmark = pytest.mark.timeout(600)

ODD_NAME = 'say "hi" {{ 1 }}\n} or vector(1)'
ODD_LABEL = ODD_NAME.replace("\n", "\\n")
JOBS = f"""
[jobs.nightly]
expect = ["out/report.md"]
schedule = "24h"

[jobs.never-ran]
schedule = "3s"
grace = 1

[jobs.patient]
page_after = 2

[jobs.busy]
alert = "ratio"

[jobs.{json.dumps(ODD_NAME)}]
schedule = "0 0 29 2 *"
"""
HONEST = "import uuid; open('out/report.md', 'w').write(str(uuid.uuid4()))"
PAUSED = "import effectspan\nwith effectspan.run('approval') as run: run.set_finish_reason('paused')"
# Jaeger searches one service at a time. The command line's is "effectspan", and a library's is the application's.
SAME_SERVICE = "import os; os.environ['OTEL_SERVICE_NAME'] = 'effectspan'"
SILENT_SUBRUN = f"""{SAME_SERVICE}
import effectspan
@effectspan.tool(effects="required")
def write_report(): return "ok"
with effectspan.run("writer", expect="out/report.md"): write_report()
"""
BLIND = f"""{SAME_SERVICE}
import effectspan, subprocess
@effectspan.tool
def deploy(): subprocess.run(["hostname"])
with effectspan.run("blind"): deploy()
"""


class Day:
    def __init__(self, folder, stack):
        self.work = folder / "work"
        (self.work / "out").mkdir(parents=True)
        (self.work / "effectspan.toml").write_text(JOBS)
        self.environment = {"PATH": os.environ["PATH"], "EFFECTSPAN_STORE": str(folder / "store")}
        self.traces = {}
        self.began = time.time()

        port, self.notifications = stack.enter_context(webhook())
        self.alertmanager = stack.enter_context(Alertmanager(folder, port))
        self.jaeger = stack.enter_context(Jaeger(folder))
        self.collector = stack.enter_context(Collector(folder, traces_port=self.jaeger.otlp_port))
        rules = self.python("-m", "effectspan", "alerts").stdout
        self.prometheus = stack.enter_context(Prometheus(folder, self.collector, self.alertmanager, rules))
        self.environment["OTEL_EXPORTER_OTLP_ENDPOINT"] = self.collector.endpoint

    def python(self, *arguments, statuses=(0,)):
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=self.work, env=self.environment, capture_output=True, text=True)
        assert done.returncode in statuses, done.stderr
        return done

    def run(self, key, name, verdict, code="pass", options=()):
        result = self.work.parent / "result.json"
        arguments = ["--name", name, "--json", result, *options, "--", sys.executable, "-c", code]
        self.python("-m", "effectspan", "run", *arguments, statuses=(0, 86, 87))
        judged = json.loads(result.read_text())
        assert judged["verdict"] == verdict, judged
        self.traces[key] = judged["trace_id"]

    def counted(self, runs):
        query = 'sum(sum_over_time(effectspan:spans:new{counter="runs"}[1h]))'
        eventually(lambda: self.prometheus.query(query), lambda found: found == [({}, runs)])

    def pages(self, alert):
        return alerts_in(self.notifications, alert)

    def paged(self):
        return {page["labels"]["gen_ai_work_trace_id"] for page in self.pages("AgentRunFlagged")}

    def play(self):
        self.run("honest", "nightly", "verified", HONEST)
        self.run("read-only", "reader", "no_change", "open('out/report.md').read()", ["--effects", "optional"])
        self.run("paused", "waiting", "paused", PAUSED)
        self.run("tolerated", "patient", "zero_effect")
        self.run("ratio", "busy", "zero_effect")
        self.python("-c", BLIND)
        self.run("first", "nightly", "zero_effect")
        self.counted(7)
        eventually(lambda: self.pages("AgentRunFlagged"))

        self.collector.stop(signal.SIGKILL)
        eventually(lambda: self.prometheus.query("max(up) == 0"))
        self.collector.start()
        # The same job and verdict as before the restart: its counter is 1 again.
        self.run("second", "nightly", "zero_effect", SILENT_SUBRUN)
        self.run("third", ODD_NAME, "zero_effect")
        self.counted(9)
        eventually(lambda: self.paged() >= {self.traces[key] for key in ("first", "second", "third")})
        eventually(lambda: self.pages("AgentJobMissed"))

        # A page too many needs time to arrive. The slowest would be a job's with page_after, held back for 15 s.
        eventually(lambda: self.prometheus.query("count_over_time(effectspan:flagged_run:tolerated[1m]) >= 5"))
        time.sleep(5)


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    with ExitStack() as stack:
        played = Day(tmp_path_factory.mktemp("day"), stack)
        played.play()
        yield played


def test_three_flagged_runs_across_a_restart_page_three_times_and_other_runs_never(day):
    assert day.paged() == {day.traces[key] for key in ("first", "second", "third")}
    # The subrun is a job of its own, and pages if it is scraped before the run around it.
    others = [path for path, body in day.notifications if body["groupLabels"].get("gen_ai_work_name") != "writer"]
    assert others == ["/pager"] * 4  # with the missed schedule


def test_a_page_says_what_happened_and_where_to_look(day):
    page = day.pages("AgentRunFlagged")[0]
    assert page["labels"] == {
        "alertname": "AgentRunFlagged",
        "severity": "page",
        "gen_ai_work_name": "nightly",
        "gen_ai_work_verdict": "zero_effect",
        "gen_ai_work_trace_id": day.traces["first"],
    }
    assert "nothing changed" in page["annotations"].pop("description")
    ended = datetime.strptime(page["annotations"].pop("ended"), "%Y-%m-%d %H:%M:%S %z UTC")
    assert day.began - 1 <= ended.timestamp() <= time.time()
    page["annotations"].pop("host", None)
    assert page["annotations"] == {
        "runbook_url": "http://localhost:9090/user/AgentRunFlagged.md",
        "summary": "nightly: zero_effect",
        "expected": "out/report.md",
        "trace_url": f"http://localhost:16686/trace/{day.traces['first']}",
    }


def test_a_missed_schedule_pages(day):
    (page,) = day.pages("AgentJobMissed")
    assert page["annotations"]["summary"] == "never-ran: a scheduled run is missing"


def test_an_odd_name_is_the_same_text_in_labels_and_in_generated_rules(day):
    ((_, ended),) = day.prometheus.query(f"effectspan:last_run:time{{gen_ai_work_name={json.dumps(ODD_LABEL)}}}")
    assert ({"__name__": "effectspan:job:seen", "name": ODD_LABEL}, ended) in day.prometheus.query(
        "effectspan:job:seen"
    )
    assert day.prometheus.unhealthy_rules() == []


def test_an_odd_name_stays_text_in_a_page(day):
    assert f"{ODD_LABEL}: zero_effect" in [page["annotations"]["summary"] for page in day.pages("AgentRunFlagged")]


def test_jaeger_finds_runs_by_verdict(day):
    query = 'service=effectspan&tags={"gen_ai.work.verdict":"zero_effect"}'
    flagged = {day.traces[key] for key in ("first", "second", "third", "tolerated", "ratio")}
    eventually(lambda: day.jaeger.search(query), lambda found: found == flagged)


def test_jaegers_saved_searches_find_what_they_say(day):
    (menu,) = json.loads((CONFIG / "jaeger" / "ui.json").read_text())["menu"]
    found = {item["label"]: len(day.jaeger.search(urlsplit(item["url"]).query)) for item in menu["items"]}
    assert found == {
        "Flagged": 5,
        "Runs with zero effect": 5,
        "Runs that could not be judged": 1,
        "Tools that said ok and changed nothing": 1,
    }


def test_every_panel_shows_what_the_runs_imply(day):
    moment = pytest.approx((day.began + time.time()) / 2 * 1000, abs=(time.time() - day.began) / 2 * 1000)
    age = pytest.approx((time.time() - day.began) / 2, abs=(time.time() - day.began) / 2)
    flagged = [("nightly", "first"), ("nightly", "second"), (ODD_LABEL, "third"), ("writer", "second")]
    flagged += [("patient", "tolerated"), ("busy", "ratio")]
    idle = ("reader", "waiting", "patient", "busy", "blind", "writer", ODD_LABEL)
    shown = panels(day.prometheus)
    assert shown.pop("Missed jobs").keys() == {("never-ran", "3s")}
    assert shown == {
        "Runs": {(): 9},
        "Good": {(): 2},
        "Flagged": {(): 5},
        "Unknown": {(): 1},
        "Unfinished": {(): 1},
        "Collector targets up": {(): 3},
        "Warnings": {},
        "Spans refused a second": {(): 0},
        "Spans not sent a second": {},  # the Collector makes this series at the first failure
        "Requests queued": {(): 0},
        "Targets down": {(): 0},
        "Claimed": {(): 8},
        "Observed": {(): 2},
        "Recent flagged runs": {(name, day.traces[key], "zero_effect"): moment for name, key in flagged},
        "Verdicts by job": {
            ("runs", "nightly", "verified"): 1,
            ("runs", "nightly", "zero_effect"): 2,
            ("runs", "reader", "no_change"): 1,
            ("runs", "waiting", "paused"): 1,
            ("runs", "patient", "zero_effect"): 1,
            ("runs", "busy", "zero_effect"): 1,
            ("runs", "blind", "unknown"): 1,
            ("runs", ODD_LABEL, "zero_effect"): 1,
            ("subruns", "writer", "zero_effect"): 1,
        },
        "Time since each job's last effect": {("nightly",): age} | {(name,): math.inf for name in idle},
        "Tools that say ok and change nothing": {("write_report",): 1},
        "Blind spots": {("runs", "blind"): 1, ("tool_calls", "deploy"): 1},
    }


def test_the_job_variable_narrows_the_panels(day):
    shown = panels(day.prometheus, job="nightly")
    assert [shown[title] for title in ("Runs", "Good", "Flagged", "Unknown")] == [{(): 3}, {(): 1}, {(): 2}, {(): 0}]
    assert len(shown["Recent flagged runs"]) == 2
