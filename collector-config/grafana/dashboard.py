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
JOB = f'{NAME}=~"$job"'
GOOD = "verified|changed|no_change"
FLAGGED = "zero_effect|contradicted|forbidden_effect|stopped_short"
CLAIMED = f"{GOOD}|zero_effect|contradicted|forbidden_effect|unknown"
HEADINGS = {
    NAME: "Name",
    VERDICT: "Verdict",
    TRACE: "Trace",
    "gen_ai_work_expected": "Expected",
    "gen_ai_work_explanation": "Explanation",
    "counter": "Kind",
}


def counted(counter, verdicts=".+", window="$__range"):
    """How many were judged. Tools belong to no one job, so the job variable doesn't narrow them."""
    job = "" if "tool_calls" in counter else f", {JOB}"
    return f'sum_over_time(effectspan:spans:new{{counter=~"{counter}", {VERDICT}=~"{verdicts}"{job}}}[{window}])'


def query(expression, ref="A"):
    return prometheus.Dataquery().datasource(SOURCE).ref_id(ref).expr(expression)


def panel(kind, title, description, width, height=8):
    return kind.Panel().title(title).description(description).datasource(SOURCE).span(width).height(height)


def colour(name):
    return dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color(name)


def total(title, description, verdicts, colour_name):
    return (
        panel(stat, title, description, width=6, height=4)
        .with_target(query(f"sum({counted('runs', verdicts)}) or vector(0)").instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .decimals(0)
        .color_scheme(colour(colour_name))
    )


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
    claimed, observed = (f"sum({counted('runs', verdicts, '$__interval')})" for verdicts in (CLAIMED, GOOD))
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
        .fill_opacity(100)
        .legend(common.VizLegendOptions().show_legend(True))
        .decimals(0)
        .min(0)
        .override_by_name("Claimed", setting("color", colour("red").build()))
        .override_by_name("Observed", setting("color", colour("green").build()))
    )


def flagged_runs():
    labels = f"{NAME}, {VERDICT}, {TRACE}, gen_ai_work_expected, gen_ai_work_explanation"
    ended = f"topk(100, max by ({labels}) (max_over_time(gen_ai_work_flagged_run_seconds{{{JOB}}}[$__range]))) * 1000"
    link = {"title": "Open the trace", "url": "${trace_url:raw}${__value.raw}", "targetBlank": True}
    return (
        listing("Recent flagged runs", "The last 100, paged or not.", ended, "Ended", width=24)
        .override_by_name("Ended", setting("unit", "dateTimeAsIso"))
        .override_by_name("Trace", setting("links", [link]))
    )


def since_last_effect():
    never = f"max by ({NAME}) (effectspan:last_run:time{{{JOB}}}) * Inf"
    age = f"time() - effectspan:last_effect:time{{{JOB}}} or {never}"
    description = "Infinite for a job that has run and never had an effect."
    return listing("Time since each job's last effect", description, age, "Age", width=12).unit("s")


def job_variable():
    return (
        dashboard.QueryVariable("job")
        .label("Job")
        .datasource(SOURCE)
        .query(f"label_values(effectspan:last_run:time, {NAME})")
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .multi(True)
        .include_all(True)
        .all_value(".+")
    )


def build():
    return (
        dashboard.Dashboard("Agent runs: claimed and observed")
        .uid("effectspan")
        .tags(["effectspan"])
        .time("now-7d", "now")
        .refresh("1m")
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(job_variable())
        .with_variable(
            dashboard.TextBoxVariable("trace_url").label("Trace URL").default_value("http://localhost:16686/trace/")
        )
        .with_panel(total("Runs", "Every run that was judged.", ".+", "text"))
        .with_panel(total("Good", "Runs judged verified, changed or no_change.", GOOD, "green"))
        .with_panel(total("Flagged", "Runs that need a person.", FLAGGED, "red"))
        .with_panel(total("Unknown", "Runs that could not be judged.", "unknown", "orange"))
        .with_panel(claimed_against_observed())
        .with_panel(flagged_runs())
        .with_panel(
            listing(
                "Verdicts by job",
                "Runs and subruns.",
                f"sum by ({NAME}, counter, {VERDICT}) ({counted('runs|subruns')}) > 0",
                "Count",
                width=12,
            )
        )
        .with_panel(since_last_effect())
        .with_panel(
            listing(
                "Tools that say ok and change nothing",
                "Calls that owed an effect, returned without an error, and had none.",
                f"sum by ({NAME}) ({counted('tool_calls', 'zero_effect')}) > 0",
                "Calls",
                width=12,
            )
        )
        .with_panel(
            listing(
                "Blind spots",
                "Jobs and tools judged unknown. A silent failure there would not be paged.",
                f"sum by ({NAME}, counter) ({counted('runs|subruns', 'unknown')} "
                f"or {counted('tool_calls', 'unknown')}) > 0",
                "Unknown",
                width=12,
            )
        )
        .build()
    )


def as_json():
    return json.dumps(build(), cls=JSONEncoder, indent=2, sort_keys=True) + "\n"


if __name__ == "__main__":
    OUTPUT.write_text(as_json(), encoding="utf-8")
