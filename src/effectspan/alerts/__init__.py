"""Writes Prometheus rules for the jobs in effectspan.toml: when to page, and when a scheduled run is missing.

1. `schedule` reads a job's schedule as an interval or a cron expression.
2. `calendar` turns a cron expression and its time zone into PromQL.
3. `rules.rule_group` makes the rules of all the jobs.
4. `documents` writes them as a rule file, or as a PrometheusRule.
5. `output.save` replaces the rule file in one step.

What the rules do at the edges:

- A run's end is read from the Collector's clock, except that a span over 90 seconds old keeps its own time.
- A new cron expression is not applied to the past. With `--environment`, a job that never ran there is missed.
- Where a name has both runs and subruns, its last 3 are its runs, and each kind has a ratio of its own.
- A job has stopped having effects only if at most one of its earlier good runs in 50 had none.
- A flagged run doesn't page again after Prometheus was down, unless that began within two minutes of its page.
"""
