"""Writes Prometheus rules for the jobs in effectspan.toml: when to page, and when a scheduled run is missing.

1. `schedule` reads a job's schedule as an interval or a cron expression.
2. `calendar` turns a cron expression and its time zone into PromQL.
3. `rules.rule_group` makes the rules of all the jobs.
4. `documents` writes them as a rule file, or as a PrometheusRule.
5. `output.save` replaces the rule file in one step.
"""
