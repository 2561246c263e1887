import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.trace import StatusCode

import effectspan
from effectspan.telemetry.sdk_internals import logs_module
from tests.support.telemetry import Telemetry, facts

SILENT = {
    "gen_ai.work.level": "run",
    "gen_ai.work.name": "job",
    "gen_ai.work.finish_reason": "success",
    "gen_ai.work.observation.status": "complete",
    "gen_ai.work.effect.count": 0,
}


def ended(attributes, **options):
    """The processor is added after the exporter's, which must not matter."""
    recorded = Telemetry()
    recorded.provider.add_span_processor(effectspan.WorkSpanProcessor(**options))
    with recorded.provider.get_tracer("other").start_as_current_span("span") as span:
        span.set_attributes(attributes)
    return recorded.spans()[0]


def test_a_span_with_the_facts_is_judged_before_export():
    span = ended(SILENT)
    judged = facts(span.attributes)
    assert (judged["verdict"], judged["flagged"], judged["verdict_source"]) == ("zero_effect", True, "sdk")
    assert span.status.status_code is StatusCode.UNSET


def test_a_span_without_a_level_is_left_alone():
    attributes = {name: value for name, value in SILENT.items() if not name.endswith("level")}
    assert dict(ended(attributes).attributes) == attributes


def test_a_verdict_that_is_there_is_kept_and_flagged_follows_it():
    judged = facts(ended(SILENT | {"gen_ai.work.verdict": "changed", "gen_ai.work.flagged": True}).attributes)
    assert (judged["verdict"], judged["flagged"]) == ("changed", False)


@pytest.mark.parametrize("wrong", [{"effect.count": "0"}, {"finish_reason": ["success"]}])
def test_mistyped_facts_are_unknown(wrong):
    span = ended(SILENT | {f"gen_ai.work.{name}": value for name, value in wrong.items()})
    assert facts(span.attributes)["verdict"] == "unknown"


def test_a_full_span_loses_neither_the_verdict_nor_its_own_attributes():
    full = SILENT | {f"message.{number}": "x" for number in range(128 - len(SILENT))}
    span = ended(full)
    assert facts(span.attributes)["verdict"] == "zero_effect"
    assert full.items() <= dict(span.attributes).items()


def test_error_status_is_opt_in():
    status = ended(SILENT, error_status=True).status
    assert (status.status_code, "nothing changed" in status.description) == (StatusCode.ERROR, True)


def test_each_span_is_counted_once_and_each_run_has_an_event(telemetry, work):
    reader, export = InMemoryMetricReader(), logs_module("sdk.{}.export")
    events, logger_provider = export.InMemoryLogRecordExporter(), logs_module("sdk.{}").LoggerProvider()
    logger_provider.add_log_record_processor(export.SimpleLogRecordProcessor(events))
    for options in ({"meter_provider": MeterProvider([reader]), "logger_provider": logger_provider}, {}):
        telemetry.provider.add_span_processor(effectspan.WorkSpanProcessor(**options))

    telemetry.provider.get_tracer("other").start_span("theirs", attributes=SILENT).end()
    with effectspan.run("job"):
        effectspan.tool((work / "a").write_text)("x")

    (scope,) = reader.get_metrics_data().resource_metrics[0].scope_metrics
    assert {
        (metric.name, *point.attributes.values()): point.value
        for metric in scope.metrics
        for point in metric.data.data_points
    } == {
        ("gen_ai.work.runs", "job", "zero_effect"): 1,
        ("gen_ai.work.runs", "job", "changed"): 1,
        ("gen_ai.work.effects", "job", "zero_effect"): 0,
        ("gen_ai.work.effects", "job", "changed"): 1,
        ("gen_ai.work.tool_calls", "write_text", "changed"): 1,
    }
    records = [each.log_record for each in events.get_finished_logs()]
    assert [record.attributes["gen_ai.evaluation.score.label"] for record in records] == ["zero_effect", "changed"]
    assert [record.span_id for record in records] == [span.context.span_id for span in telemetry.spans("run")]
