"""The shipped rules, and those that `effectspan alerts` writes, under promtool."""

import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from croniter import croniter

from effectspan.alerts.calendar import cron_matches
from effectspan.alerts.documents import as_yaml
from effectspan.alerts.rules import Deployment, rule_file, rule_group
from effectspan.alerts.schedule import parse_schedule
from effectspan.declarations.config import Job
from effectspan.model.text import printable
from tests.support.servers import BUILD, CONFIG
from tests.support.shared import ROOT

SHIPPED_RULES = CONFIG / "prometheus" / "rules" / "effectspan.yaml"
RELEASED_RULES = ROOT / "tests" / "compatibility" / "rules.yaml"
MONDAY = "2027-03-01T00:00"


def promtool(*arguments):
    result = subprocess.run([BUILD / "promtool", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def unit_test(folder, series, checks, **settings):
    test = {"interval": "1m", "input_series": series, "promql_expr_test": checks}
    (folder / "test.yaml").write_text(yaml.safe_dump({"tests": [test], **settings}))
    promtool("test", "rules", folder / "test.yaml")


def full_name(label):
    return "deployment_environment_name" if label == "environment" else f"gen_ai_work_{label}"


def selector(metric="", **labels):
    pairs = (f"{full_name(key)}={json.dumps(value)}" for key, value in labels.items() if value)
    return f"{metric}{{{', '.join(pairs)}}}"


def interrupted(rules, minutes):
    if minutes:
        outage = f"vector(time()) >= {60 * minutes.start} < {60 * minutes.stop}"
        for group in rules["groups"]:
            for rule in group["rules"]:
                rule["expr"] = f"({rule['expr']}) unless on () ({outage})"
    return rules


@pytest.fixture
def firing(tmp_path):
    """Check which values of `label` an alert has at some minutes, given the runs as {minute: verdict}.

    A verdict may be followed by `@` and an environment. `down` is the minutes in which no rule is evaluated.
    `rules` stands in for the job's. They are evaluated every `step` minutes. The node's clock is `fast` minutes ahead.
    """

    def check(
        job, alert, runs, expected, start=MONDAY, label="name", down=range(0), scraped_for=1, rules=None, step=1, fast=0
    ):
        epoch = int(datetime.fromisoformat(start).replace(tzinfo=UTC).timestamp())
        for name, text in {"jobs": rules or rule_file([job], 2027), "shipped": SHIPPED_RULES.read_text()}.items():
            # promtool's clock starts in 1970.
            shifted = yaml.safe_load(text.replace("time()", f"(time() + {epoch})"))
            (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(interrupted(shifted, down)))
        series = []
        for minute, run in runs.items():
            verdict, _, environment = run.partition("@")
            # Each run is scraped from a Collector that then restarts.
            labels = {
                "name": printable(job.name),
                "verdict": verdict,
                "collector_id": str(minute),
                "environment": environment,
            }
            values = "_ " * minute + f"{epoch + 60 * minute} " * scraped_for + "stale"
            series.append({"series": selector("gen_ai_work_last_run_time_seconds", **labels), "values": values})
            if fast:
                node_time = selector("gen_ai_work_last_run_node_time_seconds", **labels | {"verdict": ""})
                series.append({"series": node_time, "values": "_ " * minute + f"{epoch + 60 * (minute + fast)} stale"})
            if verdict == "zero_effect":
                flagged = selector("gen_ai_work_flagged_run_seconds", **labels, trace_id=str(minute))
                series.append({"series": flagged, "values": values})
        query = f'group by ({full_name(label)}) (ALERTS{{alertname="{alert}", alertstate="firing"}})'
        checks = [
            {
                "expr": query,
                "eval_time": f"{minute}m",
                "exp_samples": [{"labels": selector(**{label: value}), "value": 1} for value in values],
            }
            for minute, values in expected.items()
        ]
        order = ["effectspan-declared-jobs", "effectspan-jobs", "effectspan-pages", "effectspan-collector"]
        unit_test(
            tmp_path,
            series,
            checks,
            rule_files=["jobs.yaml", "shipped.yaml"],
            group_eval_order=order,
            evaluation_interval=f"{step}m",
        )

    return check


def test_the_shipped_rules_pass_their_tests():
    promtool("check", "config", CONFIG / "prometheus" / "prometheus.yaml")
    promtool("test", "rules", CONFIG / "prometheus" / "tests.yaml")


def test_a_job_that_never_ran_pages_but_not_on_a_fresh_install(firing):
    firing(Job("a", schedule="2h", grace=600), "AgentJobMissed", {}, {0: [], 130: [], 133: ["a"]})


def test_an_interval_counts_from_the_last_run_with_an_hour_of_grace(firing):
    expected = {200: [], 280: [], 283: ["a"], 299: ["a"], 300: []}
    firing(Job("a", schedule="2h"), "AgentJobMissed", {100: "failed", 300: "changed"}, expected)


def test_the_last_run_is_remembered_for_longer_than_any_window(firing):
    due = 10 + 49 * 60
    firing(Job("a", schedule="2d"), "AgentJobMissed", {10: "changed"}, {due: [], due + 20: ["a"]}, step=10)


def test_a_weekday_job_pages_on_the_day_it_is_missed_and_not_at_the_weekend(firing):
    job, day = Job("a", schedule="0 9 * * mon-fri", grace=1800), 24 * 60
    expected = {30: [], 2 * day: [], 3 * day + 80: [], 3 * day + 100: ["a"], 3 * day + 200: []}
    firing(
        job, "AgentJobMissed", {65: "changed", 3 * day + 200: "changed"}, expected, start="2027-03-05T08:00", step=10
    )


def test_a_run_that_was_due_before_the_install_is_not_missed(firing):
    firing(
        Job("a", schedule="0 2 * * *", grace=60), "AgentJobMissed", {}, {5: [], 600: []}, start="2027-03-01T02:00:30"
    )


@pytest.mark.parametrize(
    ("start", "schedule", "runs", "expected"),
    [
        ("2027-01-10T00:00", "0 3 * * *", {}, {128: [], 133: ["a"]}),
        ("2027-07-10T00:00", "0 3 * * *", {}, {68: [], 73: ["a"]}),
        ("2036-07-10T00:00", "0 3 * * *", {}, {68: [], 73: ["a"]}),
        ("2027-03-28T00:00", "30 2 * * *", {}, {45: [], 105: [], 240: []}),  # there is no 02:30
        ("2027-10-31T00:00", "30 2 * * *", {31: "changed"}, {45: [], 105: [], 240: []}),  # there are two
        ("2027-03-28T00:00", "0 2 * * *", {}, {45: [], 75: [], 240: []}),
        ("2027-03-28T00:00", "0 3 * * *", {}, {68: [], 73: ["a"]}),
        ("2027-10-31T00:00", "0 2 * * *", {1: "changed"}, {45: [], 75: [], 240: []}),
        ("2027-10-31T00:00", "0 3 * * *", {}, {75: [], 128: [], 133: ["a"]}),
    ],
)
def test_cron_follows_the_jobs_time_zone(firing, start, schedule, runs, expected):
    firing(Job("a", schedule=schedule, timezone="Europe/Paris", grace=600), "AgentJobMissed", runs, expected, start)


@pytest.mark.parametrize(("runs", "missed"), [({}, ["a"]), ({50: "changed"}, [])])
def test_a_run_that_was_due_while_prometheus_was_down_is_still_expected(firing, runs, missed):
    job = Job("a", schedule="30 1 1 * *", timezone="Europe/Paris", grace=1800)
    firing(job, "AgentJobMissed", runs, {55: [], 80: missed}, down=range(25, 45))


def test_a_new_schedule_is_not_applied_to_the_past(firing):
    job = Job("a", schedule="30 0 * * *", grace=60)
    firing(job, "AgentJobMissed", {5: "changed"}, {45: [], 100: []}, down=range(40), scraped_for=100)


def test_a_page_is_not_sent_again_after_prometheus_was_down(firing):
    expected = {9: ["5"], 21: ["20"], 40: ["20"]}
    runs = {5: "zero_effect", 20: "zero_effect"}
    firing(Job("a"), "AgentRunFlagged", runs, expected, label="trace_id", down=range(10, 20))


def test_a_page_that_may_not_have_left_is_sent_after_prometheus_was_down(firing):
    firing(Job("a"), "AgentRunFlagged", {9: "zero_effect"}, {21: ["a"]}, down=range(10, 20))


def test_a_good_run_still_ends_the_row_after_prometheus_was_down(firing):
    runs = {1: "zero_effect", 5: "verified", 8: "zero_effect"}
    firing(Job("a", page_after=2), "AgentRunFlagged", runs, {9: [], 20: [], 21: []}, down=range(10, 20))


def test_a_job_pages_from_its_third_flagged_run_in_a_row(firing):
    bad = "zero_effect"
    runs = {1: bad, 5: bad, 10: "verified", 15: bad, 20: "unknown", 1600: bad, 1700: bad, 1710: bad}
    runs |= {1720: "changed", 1725: bad}
    expected = {9: [], 19: [], 1605: [], 1705: ["1700"], 1715: ["1700", "1710"], 1730: []}
    firing(Job("a", page_after=3), "AgentRunFlagged", runs, expected, label="trace_id")


def test_a_policy_holds_when_prometheus_is_back_and_has_not_yet_recorded_it(firing):
    late = interrupted(yaml.safe_load(rule_file([Job("a", alert="ratio")])), range(10, 21))
    expected = {20: [], 21: []}
    firing(Job("a"), "AgentRunFlagged", {15: "zero_effect"}, expected, down=range(10, 20), rules=yaml.safe_dump(late))


def test_a_good_run_in_staging_does_not_end_productions_row(firing):
    runs = {1: "zero_effect@production", 3: "zero_effect@staging", 5: "changed@staging", 8: "zero_effect@production"}
    firing(Job("a", page_after=2), "AgentRunFlagged", runs, {7: [], 12: ["production"]}, label="environment")


@pytest.mark.parametrize("schedule", ["1h", "0 * * * *"])
def test_a_healthy_staging_job_does_not_hide_a_dead_production_job(firing, schedule):
    runs = {2: "changed@production", 201: "changed@production"} | dict.fromkeys(range(1, 200, 60), "changed@staging")
    expected = {65: [], 80: ["production"], 200: ["production"], 202: []}
    firing(Job("a", schedule=schedule, grace=600), "AgentJobMissed", runs, expected, label="environment")


def test_only_the_named_environments_are_held_to_a_schedule_even_if_the_job_never_ran_there(firing):
    job = Job("a", schedule="0 * * * *", grace=600)
    rules = as_yaml({"groups": [rule_group([job], [Deployment("production"), Deployment("staging")], year=2027)]})
    runs = {1: "changed@laptop", 2: "changed@staging", 61: "changed@staging"}
    firing(job, "AgentJobMissed", runs, {65: [], 80: ["production"]}, label="environment", rules=rules)


def test_a_run_that_a_fast_nodes_cron_started_early_is_not_missed(firing):
    job = Job("a", schedule="0 * * * *", grace=300)
    firing(job, "AgentJobMissed", {10: "changed@production"}, {70: [], 124: [], 128: ["a"]}, fast=50)


def test_a_fast_clock_does_not_hide_a_dead_job(firing):
    firing(Job("a", schedule="*/10 * * * *", grace=120), "AgentJobMissed", {11: "changed"}, {25: ["a"]}, fast=50)


def test_what_a_collector_served_before_its_upgrade_is_not_a_place(firing):
    runs = {1: "changed", 30: "changed@production", 80: "changed@production"}
    firing(Job("a", schedule="1h", grace=600), "AgentJobMissed", runs, {90: []}, down=range(5))


def test_a_place_that_was_taken_down_is_forgotten_after_a_week(firing):
    day = 24 * 60
    runs = {2: "changed@preview"} | dict.fromkeys(range(1, 9 * day, day), "changed@production")
    expected = {8 * day: ["preview"], 8 * day + 120: []}
    firing(Job("a", schedule="1d"), "AgentJobMissed", runs, expected, label="environment", scraped_for=60, step=60)


def test_rules_that_a_released_version_wrote_still_work(firing):
    """They are for a job with `schedule = "0 * * * *"`, `grace = 600` and `page_after = 2`."""
    runs, rules = {1: "zero_effect@production", 8: "zero_effect@production"}, RELEASED_RULES.read_text()
    firing(Job("a"), "AgentRunFlagged", runs, {7: [], 12: ["production"]}, label="environment", rules=rules)
    firing(Job("a"), "AgentJobMissed", runs, {65: [], 80: ["a"]}, rules=rules)


@pytest.mark.parametrize(("alert", "pages"), [("each", ["a"]), ("ratio", [])])
def test_a_job_that_uses_the_ratio_gets_no_page_for_one_run(firing, alert, pages):
    firing(Job("a", alert=alert), "AgentRunFlagged", {5: "zero_effect"}, {4: [], 5: pages})


@pytest.mark.parametrize("name", ['a"} or vector(1) # \\', "{{ .Nope }} ${HOME} $1", "a\nb: [c]", "née 'x' `y`", "no"])
def test_a_jobs_name_stays_text(firing, name):
    job, runs = Job(name, schedule="*/10 * * * *", grace=120, page_after=2), {5: "zero_effect", 11: "zero_effect"}
    firing(job, "AgentRunFlagged", runs, {9: [], 15: [printable(name)]})
    firing(job, "AgentJobMissed", runs, {19: [], 25: [printable(name)]})


@pytest.mark.parametrize(
    ("text", "step", "either_day"),
    [
        ("* * * * *", "1m", True),
        ("*/15 9-17 * * *", "1m", True),
        ("0-4,30,58-59 */6 * * *", "1m", True),
        ("0 0 * * 1-5", "1d", True),
        ("0 0 * * 5-7", "1d", True),
        ("0 0 1,15 jan-mar,dec *", "1d", True),
        ("0 0 13 * fri", "1d", True),
        ("0 0 */2 * fri", "1d", False),
        ("0 0 29 2 *", "1d", True),
        ("0 0 1,L * *", "1d", True),
        ("0 0 * * fri#2", "1d", True),
        ("0 0 * * L5", "1d", True),
        ("@weekly", "1d", True),
    ],
)
def test_the_query_fires_when_croniter_does(tmp_path, text, step, either_day):
    end, window = datetime(2029, 1, 1, tzinfo=UTC), timedelta(days=1 if step == "1m" else 730) - timedelta(seconds=1)
    times = croniter(text, end - window, day_or=either_day)
    fired = list(iter(lambda: min(times.get_next(), end.timestamp() + 1), end.timestamp() + 1))
    clock = f"vector(time() + {int(end.timestamp())})"
    query = f"({clock} and ({cron_matches(parse_schedule(text), clock)}))[{int(window.total_seconds())}s:{step}]"
    checks = [
        {"expr": f"{function}_over_time({query})", "exp_samples": [{"labels": "{}", "value": value}]}
        for function, value in {"count": len(fired), "sum": sum(fired)}.items()
    ]
    unit_test(tmp_path, [], checks)
