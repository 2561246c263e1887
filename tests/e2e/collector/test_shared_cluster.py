"""Two replicas and several teams, under another scrape job, with the manual's Slack and PagerDuty receivers."""

import secrets
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import yaml

from effectspan.alerts.documents import as_yaml
from effectspan.alerts.rules import Deployment, rule_file, rule_group
from effectspan.declarations.config import Job
from tests.support.alerting import Alertmanager, Prometheus, alerts_in, printed, webhook
from tests.support.collector import HONEST, SILENT, Collector, span
from tests.support.dashboard import panels
from tests.support.servers import eventually, fetch
from tests.support.shared import ROOT

pytestmark = pytest.mark.timeout(600)

PRODUCTION = {"deployment.environment.name": "production", "service.namespace": "shop", "team": "data"}
STAGING = PRODUCTION | {"deployment.environment.name": "staging"}
MARKUP = "<!channel> & <b>"
# A storm of a minute, and the shipped group_interval of five, shortened alike.
STORM_SECONDS, GROUP_INTERVAL = 3, "15s"


def receivers():
    """The manual's, sent to the webhook, which also gets each page as it is."""
    config = yaml.safe_load(printed("alerts.md", "pagerduty_configs"))
    for receiver in config["receivers"]:
        for slack in receiver.get("slack_configs", ()):
            slack["api_url"] = "http://webhook.invalid/slack"
        for pagerduty in receiver.get("pagerduty_configs", ()):
            pagerduty["url"] = "http://webhook.invalid/pagerduty"
        receiver["webhook_configs"] = [{"url": f"http://webhook.invalid/{receiver['name']}", "send_resolved": False}]
    return yaml.safe_dump(config)


class Cluster:
    def __init__(self, folders, stack):
        folder = folders.mktemp("cluster")
        port, self.notifications = stack.enter_context(webhook())
        alertmanager = stack.enter_context(Alertmanager(folder, port, GROUP_INTERVAL, receivers()))
        self.replicas = [
            stack.enter_context(
                Collector(folders.mktemp("replica"), environment={"EFFECTSPAN_RESOURCE_LABELS": "team"})
            )
            for _ in "ab"
        ]
        scoped = rule_group(
            [Job("hourly", schedule="24h")], [Deployment("production", "shop"), Deployment("staging", "shop")]
        )
        rule_files = [
            rule_file([Job("nightly", schedule="30s", grace=1)]),
            as_yaml({"groups": [scoped]}),
            (ROOT / "tests" / "compatibility" / "rules.yaml").read_text(),
        ]
        self.prometheus = stack.enter_context(
            Prometheus(folder, self.replicas, alertmanager, *rule_files, job_name="otel-pods")
        )
        self.sent = 0

    def send(self, name, facts, place, **fields):
        self.sent += 1
        resource = place | {"k8s.pod.name": f"pod-{self.sent}"}
        self.replicas[self.sent % 2].send([span(facts | {"name": name}, **fields)], resource)

    def pages(self, name, alert="AgentRunFlagged"):
        return [each for each in alerts_in(self.notifications, alert) if each["labels"]["gen_ai_work_name"] == name]

    def bodies(self, path, text):
        return [body for where, body in list(self.notifications) if where == path and text in str(body)]

    def play(self):
        # Production's last run came from a clock that is 50 minutes fast.
        self.send("nightly", HONEST, PRODUCTION, endTimeUnixNano=str(time.time_ns() + 3000 * 10**9))
        self.send("nightly", HONEST | {"warnings": ["far_less"]}, STAGING)

        self.send("storm", SILENT | {"check.names": ["out/report.md"]}, PRODUCTION)
        eventually(lambda: self.pages("storm"))
        for _ in range(199):
            self.send("storm", SILENT | {"check.names": ["out/report.md"]}, PRODUCTION)
            time.sleep(STORM_SECONDS / 200)

        trace = secrets.token_hex(16)
        for name in ("extract", "load"):
            self.send(name, SILENT, PRODUCTION, traceId=trace)
        self.send(MARKUP, SILENT, STAGING)
        for _ in "ab":
            self.send("effectspan-test", SILENT | {"test_run": True}, PRODUCTION)

        # Staging keeps its schedule, by a clock that is 45 seconds slow.
        self.staging_runs = 1
        eventually(self.staging_runs_until_done)

    def staging_runs_until_done(self):
        self.send("nightly", HONEST, STAGING, endTimeUnixNano=str(time.time_ns() - 45 * 10**9))
        self.staging_runs += 1
        time.sleep(2)
        return self.missed_places() and len(self.pages("storm")) == 200 and self.has_sent_the_last_pages()

    def has_sent_the_last_pages(self):
        return (
            self.pages("extract")
            and self.pages("load")
            and self.bodies("/slack", "channel&gt;")
            and len(self.bodies("/pagerduty", "effectspan-test")) >= 2
        )

    def missed_places(self):
        return {page["labels"].get("deployment_environment_name") for page in self.pages("nightly", "AgentJobMissed")}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        played = Cluster(tmp_path_factory, stack)
        played.play()
        played.missed = played.missed_places()
        yield played


def test_a_dead_production_job_pages_though_staging_is_healthy_and_both_clocks_are_wrong(cluster):
    assert cluster.missed == {"production"}
    assert cluster.pages("nightly", "AgentJobMissed")[0]["labels"].items() >= {
        ("service_namespace", "shop"),
        ("gen_ai_work_resource", "team=data"),
    }


def test_a_storm_pages_at_once_and_is_one_incident_that_says_how_many(cluster):
    events = eventually(lambda: cluster.bodies("/pagerduty", "storm"), lambda found: "200 flagged" in str(found))
    summaries = [event["payload"]["summary"] for event in events]
    assert len(summaries) <= 3
    assert summaries[0] == "storm: zero_effect [production] [shop]"
    assert summaries[-1] == "storm: 200 flagged runs [production] [shop]"
    assert len({event["dedup_key"] for event in events}) == 1


def test_two_jobs_in_one_trace_each_page(cluster):
    assert [len(cluster.pages(name)) for name in ("extract", "load")] == [1, 1]


def test_a_page_says_where_when_what_and_what_to_do(cluster):
    page = cluster.pages("storm")[0]["annotations"]
    facts = (
        f"Environment: production\nNamespace: shop\nResource: team=data\nHost: pod-3\nEnded: {page['ended']}\n"
        "Verdict: zero_effect\nExpected: out/report.md\n"
        "Found: It finished successfully and owed an effect, but nothing changed.\n"
    )
    (message,) = cluster.bodies("/slack", "storm")[0]["attachments"]
    assert message["title"] == "storm: zero_effect [production] [shop]"
    assert message["text"] == f"{facts}<{page['trace_url']}|Open the trace> · <{page['runbook_url']}|Runbook>"
    event = cluster.bodies("/pagerduty", "storm")[0]
    details = f"{facts}Trace: {page['trace_url']}\nRunbook: {page['runbook_url']}"
    assert event["payload"]["custom_details"]["firing"] == details
    assert event["links"] == [{"href": page["runbook_url"], "text": "Runbook"}]
    assert fetch(cluster.prometheus.port, urlsplit(page["runbook_url"]).path).startswith("# AgentRunFlagged")


def test_a_name_is_not_markup_in_slack(cluster):
    (body,) = cluster.bodies("/slack", "channel&gt;")
    assert body["attachments"][0]["title"] == "&lt;!channel&gt; &amp; &lt;b&gt;: zero_effect [staging] [shop]"
    assert "<!channel>" not in str(body)


def test_each_test_run_pages_as_a_test_and_is_counted_nowhere(cluster):
    summaries = [event["payload"]["summary"] for event in cluster.bodies("/pagerduty", "effectspan-test")]
    assert summaries == ["TEST, nothing is wrong: effectspan-test: zero_effect [production] [shop]"] * 2
    counted = '{gen_ai_work_name="effectspan-test", __name__=~".*(_total|:total|:new|time.*|streak)"}'
    assert cluster.prometheus.query(counted) == []
    assert "effectspan-test" not in str(panels(cluster.prometheus))


def test_counts_are_exact_across_replicas_and_the_dashboard_filters_them(cluster):
    def tiles(**variables):
        shown = panels(cluster.prometheus, **variables)
        return [shown[title][()] for title in ("Runs", "Good", "Flagged", "Unknown", "Unfinished")]

    good = cluster.staging_runs
    eventually(lambda: tiles(environment="staging"), lambda found: found == [good + 1, good, 1, 0, 0], seconds=20)
    assert tiles(environment="production") == [203, 1, 202, 0, 0]
    assert tiles() == [204 + good, 1 + good, 203, 0, 0]
    assert tiles(namespace="other") == [0] * 5


def test_the_dashboard_shows_warnings_and_missed_jobs(cluster):
    assert panels(cluster.prometheus)["Warnings"] == {("staging", "nightly", "team=data", "far_less", "shop"): 1}
    shown = panels(cluster.prometheus, environment="production")
    assert shown["Warnings"] == {}
    assert shown["Missed jobs"].keys() == {("production", "nightly", "team=data", "30s", "shop")}


def test_without_the_rules_the_tiles_are_empty_and_not_zero(cluster):
    class BeforeTheRules:
        def query(self, expression):
            return cluster.prometheus.api("query", query=expression, time=time.time() - 7200)["result"]

        def api(self, *_, **__):
            return {"result": []}

    shown = panels(BeforeTheRules())
    assert [shown[title] for title in ("Runs", "Good", "Flagged", "Unknown", "Unfinished")] == [{}] * 5


def test_rule_files_of_several_teams_and_versions_run_together_and_no_collector_looks_down(cluster):
    assert cluster.prometheus.unhealthy_rules() == []
    assert cluster.prometheus.query("count_over_time(effectspan:collector:down[1h])") == []
    assert {labels["job"] for labels, _ in cluster.prometheus.query("effectspan:collector:up == 1")} == {"otel-pods"}
