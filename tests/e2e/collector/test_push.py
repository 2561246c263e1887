"""Metrics that are pushed, by OTLP and by remote write, to a Prometheus that scrapes nothing."""

import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from effectspan.alerts.rules import rule_file
from effectspan.declarations.config import Job
from tests.support.alerting import Alertmanager, Prometheus, alerts_in, is_prometheus_3, webhook
from tests.support.collector import HONEST, SHIPPED, SILENT, Collector, span
from tests.support.servers import eventually

pytestmark = pytest.mark.timeout(600)

EXPORTERS = ("otlp_http", "prometheus_remote_write")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with ExitStack() as stack:
        port, notifications = stack.enter_context(webhook())
        alertmanager = stack.enter_context(Alertmanager(folder, port))
        rules = rule_file([Job("often", schedule="5s", grace=1)])
        prometheus = stack.enter_context(Prometheus(folder, [], alertmanager, rules))
        remote_write = f"http://127.0.0.1:{prometheus.port}/api/v1/write"
        otlp = f"http://127.0.0.1:{prometheus.port}/api/v1/otlp/v1/metrics"
        if not is_prometheus_3():
            otlp = stack.enter_context(relay(tmp_path_factory.mktemp("relay"), remote_write)).endpoint + "/v1/metrics"
        endpoints = dict(zip(EXPORTERS, (otlp, remote_write), strict=True))
        yield SimpleNamespace(prometheus=prometheus, notifications=notifications, endpoints=endpoints)


def relay(folder, remote_write):
    """Prometheus 2.42 takes no OTLP, so a Collector translates it."""
    config = {
        "exporters": {"prometheus_remote_write": {"endpoint": remote_write}},
        "service": {"pipelines": {"metrics": {"processors": [], "exporters": ["prometheus_remote_write"]}}},
    }
    return Collector(folder, [*SHIPPED, config])


@pytest.mark.parametrize("exporter", EXPORTERS)
def test_graceful_restarts_lose_no_page_and_no_count_and_a_missed_job_pages(store, tmp_path, exporter):
    def paged(alert):
        alerts = alerts_in(store.notifications, alert)
        return [each["labels"] for each in alerts if each["labels"].get("service_namespace") == exporter]

    settings = {"EFFECTSPAN_PUSH_EXPORTER": exporter, "EFFECTSPAN_PUSH_ENDPOINT": store.endpoints[exporter]}
    health = ["push-health.yaml"] if exporter == "otlp_http" else []
    collector = Collector(tmp_path, [*SHIPPED, "push.yaml", *health], environment=settings)
    collector.ports = [collector.port["otlp_http"]]
    place, runs = {"service.namespace": exporter}, [span(SILENT) for _ in range(60)]
    with collector:
        for number, run in enumerate(runs, 1):
            collector.send([run], place)
            time.sleep(0.03)
            if number % 20 == 0:
                collector.stop()
                assert collector.process.returncode == 0, collector.log.read_text()
                collector.start()
        collector.send([span(HONEST | {"name": "often"})], place)
        # A replayed run is older than the last point of its series.
        eventually(lambda: paged("AgentJobMissed"))
        collector.send([span(HONEST | {"name": "often"}, endTimeUnixNano=str(time.time_ns() - 7200 * 10**9))], place)

        traces = {run["traceId"] for run in runs}
        eventually(lambda: {each["gen_ai_work_trace_id"] for each in paged("AgentRunFlagged")}, traces.__eq__)
        counted = f'sum(sum_over_time(effectspan:spans:new{{counter="runs", service_namespace="{exporter}"}}[1h]))'
        eventually(lambda: store.prometheus.query(counted), lambda found: found == [({}, 62)], seconds=30)
        if health:
            eventually(lambda: store.prometheus.query("effectspan:collector:up == 1"))
            assert store.prometheus.query("effectspan:collector:down") == []
    assert store.prometheus.unhealthy_rules() == []
