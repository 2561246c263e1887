"""The source of dashboards/effectspan.json. Run by `make dashboard`."""

import json
from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

OUTPUT = Path(__file__).parent / "dashboards" / "effectspan.json"
SOURCE = options.DataSourceRef(type_val="prometheus", uid="${datasource}")

NAME, VERDICT, TRACE = "gen_ai_work_name", "gen_ai_work_verdict", "gen_ai_work_trace_id"
ENVIRONMENT, NAMESPACE = "deployment_environment_name", "service_namespace"
JOB_LABELS = f"{NAME}, {ENVIRONMENT}, {NAMESPACE}, gen_ai_work_resource"
PLACE = f'{ENVIRONMENT}=~"$environment", {NAMESPACE}=~"$namespace"'
JOB = f'{NAME}=~"$job", {PLACE}'
GOOD = "verified|changed|no_change"
FLAGGED = "zero_effect|contradicted|forbidden_effect|stopped_short"
UNFINISHED = "failed|incomplete|paused"
CLAIMED = f"{GOOD}|zero_effect|contradicted|forbidden_effect|unknown"
UP = "sum(effectspan:collector:up)"
HEADINGS = {
    NAME: "Name",
    ENVIRONMENT: "Environment",
    NAMESPACE: "Namespace",
    "gen_ai_work_resource": "Resource",
    VERDICT: "Verdict",
    "gen_ai_work_warning_code": "Warning",
    "schedule": "Schedule",
    TRACE: "Trace",
    "gen_ai_work_expected": "Expected",
    "gen_ai_work_explanation": "Explanation",
    "counter": "Kind",
}


def counted(counter, verdicts=".*", window="$__range", offset=""):
    """How many were judged. Tools belong to no one job, so the job variable doesn't narrow them."""
    job = PLACE if counter == "tool_calls" else JOB
    return (
        f'sum_over_time(effectspan:spans:new{{counter=~"{counter}", {VERDICT}=~"{verdicts}", {job}}}[{window}]{offset})'
    )


def query(expression, ref="A"):
    return prometheus.Dataquery().datasource(SOURCE).ref_id(ref).expr(expression)


def panel(kind, title, description, width, height=8):
    return kind.Panel().title(title).description(description).datasource(SOURCE).span(width).height(height)


def colour(name):
    return dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color(name)


def tile(title, description, expression, colour_name, without_data):
    return (
        panel(stat, title, description, width=4, height=4)
        .with_target(query(expression).instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .decimals(0)
        .no_value(without_data)
        .color_scheme(colour(colour_name))
    )


def total(title, description, verdicts, colour_name):
    """It is 0 only where the rules are there to count."""
    expression = f"sum({counted('runs', verdicts)}) or 0 * max(effectspan:rules:loaded)"
    return tile(title, description, expression, colour_name, "Rules not loaded")


def listing(title, description, expression, value, width):
    headings = {"excludeByName": {"Time": True, "__name__": True}, "renameByName": HEADINGS | {"Value": value}}
    return (
        panel(table, title, description, width)
        .with_target(query(expression).instant().format(PromQueryFormat.TABLE))
        .with_transformation(models.DataTransformerConfig(id_val="organize", options=headings))
        .sort_by([common.TableSortByFieldState().display_name(value).desc(True)])
    )


def setting(name, value):
    return [models.DynamicConfigValue(id_val=name, value=value)]


def claimed_against_observed():
    """Grafana draws a point at each whole interval. A bar looks ahead from its point, so the newest runs are in one."""
    claimed, observed = (
        f"sum({counted('runs', verdicts, '$__interval', ' offset -$__interval')})" for verdicts in (CLAIMED, GOOD)
    )
    description = (
        "Claimed: runs that did not fail, pause or stop short. Observed: those judged verified, changed or no_change. "
        "What shows of the red bar is flagged or unknown."
    )
    return (
        panel(timeseries, "Claimed against observed success", description, width=24)
        .with_target(query(claimed).range().legend_format("Claimed"))
        .with_target(query(observed, ref="B").range().legend_format("Observed"))
        .interval("1m")
        .max_data_points(120)
        .draw_style(options.GraphDrawStyle.BARS)
        .bar_alignment(options.BarAlignment.AFTER)
        .fill_opacity(100)
        .legend(common.VizLegendOptions().show_legend(True))
        .decimals(0)
        .min(0)
        .override_by_name("Claimed", setting("color", colour("red").build()))
        .override_by_name("Observed", setting("color", colour("green").build()))
    )


def flagged_runs():
    labels = f"{JOB_LABELS}, {VERDICT}, {TRACE}, gen_ai_work_expected, gen_ai_work_explanation"
    runs = f'gen_ai_work_flagged_run_seconds{{{JOB}, gen_ai_work_test_run=""}}'
    ended = f"topk(100, max by ({labels}) (max_over_time({runs}[$__range]))) * 1000"
    link = {"title": "Open the trace", "url": "${trace_url:raw}${__value.raw}", "targetBlank": True}
    return (
        listing("Recent flagged runs", "The last 100, paged or not.", ended, "Ended", width=24)
        .override_by_name("Ended", setting("unit", "dateTimeAsIso"))
        .override_by_name("Trace", setting("links", [link]))
    )


def since_last_effect():
    never = f"max by ({JOB_LABELS}) (effectspan:last_run:time{{{JOB}}}) * Inf"
    age = f"time() - effectspan:last_effect:time{{{JOB}}} or {never}"
    description = "Infinite for a job that has run and never had an effect."
    return listing("Time since each job's last effect", description, age, "Age", width=12).unit("s")


def missed_jobs():
    description = "Scheduled jobs whose run is overdue. It needs the rules that `effectspan alerts` writes."
    # A job that has never run has no place, and a choice of environment must not hide it.
    place = f'{ENVIRONMENT}=~"$environment|", {NAMESPACE}=~"$namespace|"'
    missed = f'effectspan:job:missed{{{NAME}=~"$job", {place}}} * 1000'
    return listing("Missed jobs", description, missed, "Last seen", width=12).unit("dateTimeAsIso")


def warnings():
    counts = f"sum by ({JOB_LABELS}, gen_ai_work_warning_code) ({counted('warnings')}) > 0"
    return listing("Warnings", "Runs that did something, but perhaps not their job.", counts, "Runs", width=12)


def collector_health():
    """Spans at risk, from the Collectors' own metrics. They are told from other Collectors' by their job."""
    ours = "and on (job) effectspan:collector:up"
    series = {
        "Spans refused a second": f'sum(rate({{__name__=~"otelcol_receiver_refused_spans(_total)?"}}[5m]) {ours})',
        "Spans not sent a second": f'sum(rate({{__name__=~"otelcol_exporter_send_failed_spans(_total)?"}}[5m]) {ours})',
        "Requests queued": f"sum(otelcol_exporter_queue_size {ours})",
        "Targets down": "sum(1 - effectspan:collector:up)",
    }
    chart = panel(timeseries, "The Collector's health", "All of these should stay at or near 0.", width=24)
    for ref, (legend, expression) in zip("ABCD", series.items(), strict=True):
        chart.with_target(query(expression, ref).range().legend_format(legend))
    return chart.legend(common.VizLegendOptions().show_legend(True)).min(0)


def label_variable(name, title, label):
    """Its "All" also matches a series without the label."""
    return (
        dashboard.QueryVariable(name)
        .label(title)
        .datasource(SOURCE)
        .query(f"label_values(effectspan:last_run:time, {label})")
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .multi(True)
        .include_all(True)
        .all_value(".*")
    )


def build():
    return (
        dashboard.Dashboard("Agent runs: claimed and observed")
        .uid("effectspan")
        .tags(["effectspan"])
        .time("now-7d", "now")
        .refresh("1m")
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(label_variable("environment", "Environment", ENVIRONMENT))
        .with_variable(label_variable("namespace", "Namespace", NAMESPACE))
        .with_variable(label_variable("job", "Job", NAME))
        .with_variable(
            dashboard.TextBoxVariable("trace_url").label("Trace URL").default_value("http://localhost:16686/trace/")
        )
        .with_panel(total("Runs", "Every run that was judged: the next four, added up.", ".*", "text"))
        .with_panel(total("Good", "Runs judged verified, changed or no_change.", GOOD, "green"))
        .with_panel(total("Flagged", "Runs that need a person.", FLAGGED, "red"))
        .with_panel(total("Unknown", "Runs that could not be judged.", "unknown", "orange"))
        .with_panel(total("Unfinished", "Runs that failed, were incomplete or paused.", UNFINISHED, "yellow"))
        .with_panel(
            tile("Collector targets up", "Ports that are scraped, and Collectors that push.", UP, "text", "None seen")
        )
        .with_panel(claimed_against_observed())
        .with_panel(flagged_runs())
        .with_panel(missed_jobs())
        .with_panel(warnings())
        .with_panel(
            listing(
                "Verdicts by job",
                "Runs and subruns.",
                f"sum by ({JOB_LABELS}, counter, {VERDICT}) ({counted('runs|subruns')}) > 0",
                "Count",
                width=12,
            )
        )
        .with_panel(since_last_effect())
        .with_panel(
            listing(
                "Tools that say ok and change nothing",
                "Calls that owed an effect, returned without an error, and had none.",
                f"sum by ({JOB_LABELS}) ({counted('tool_calls', 'zero_effect')}) > 0",
                "Calls",
                width=12,
            )
        )
        .with_panel(
            listing(
                "Blind spots",
                "Jobs and tools judged unknown. A silent failure there would not be paged.",
                f"sum by ({JOB_LABELS}, counter) ({counted('runs|subruns', 'unknown')} "
                f"or {counted('tool_calls', 'unknown')}) > 0",
                "Unknown",
                width=12,
            )
        )
        .with_panel(collector_health())
        .build()
    )


def as_json():
    return json.dumps(build(), cls=JSONEncoder, indent=2, sort_keys=True) + "\n"


if __name__ == "__main__":
    OUTPUT.write_text(as_json(), encoding="utf-8")
