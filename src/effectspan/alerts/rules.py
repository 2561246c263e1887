"""The rule file that `effectspan alerts` writes. It works with collector-config/prometheus/rules/effectspan.yaml."""

import json
import math
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import yaml

from effectspan.alerts.calendar import cron_matches, zone_queries
from effectspan.alerts.schedule import Cron, parse_schedule
from effectspan.declarations.config import Job
from effectspan.model.errors import InputError
from effectspan.model.text import printable
from effectspan.model.verdict import GOOD

Rule = dict[str, Any]

DEFAULT_GRACE = 3600.0
MAX_GRACE_DAYS = 7  # the rules look this far back, so it has to be within Prometheus's retention
MAX_PAGE_AFTER = 1000
_NAME = "gen_ai_work_name"
_TRACE = "gen_ai_work_trace_id"
_PAGE_LABELS = f"{_NAME}, gen_ai_work_verdict, {_TRACE}, gen_ai_work_expected, gen_ai_work_explanation"
_HEADER = "# Written by `effectspan alerts` from effectspan.toml. Run it again when a job changes.\n"

# Users' text is only ever in a recording rule's labels or in a quoted string. An alert's own fields are templates.
_MISSED: Rule = {
    "alert": "AgentJobMissed",
    "expr": f"effectspan:job:due > on ({_NAME}) group_left effectspan:job:seen",
    # After its own restart, Prometheus needs a scrape to learn of the runs that it missed.
    "for": "1m",
    "labels": {"severity": "page"},
    "annotations": {
        "summary": "{{ $labels.gen_ai_work_name }}: a scheduled run is missing",
        "description": "Its schedule is {{ $labels.schedule }}, and no run ended in time.",
    },
}


class _Dumper(yaml.SafeDumper):
    """Writes a query of several lines as a YAML block, which keeps it readable."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def rule_file(jobs: Iterable[Job], year: int | None = None) -> str:
    """The rules as YAML. Time zones' clock changes are written out from `year` on, by default this one."""
    rules: list[Rule] = []
    zones: dict[str, tzinfo] = {}
    names: set[str] = set()
    for job in jobs:
        name = printable(job.name)  # as on its spans
        try:
            if name in names:
                raise InputError("another job has the same name on its spans")
            rules += _paging_rules(job, name)
            rules += _schedule_rules(job, name, zones)
        except InputError as error:
            raise InputError(f"job {job.name!r}: {error}") from None
        names.add(name)
    if not rules:
        raise InputError("no job is declared: add a [jobs.NAME] table to effectspan.toml")

    year = year or datetime.now(UTC).year
    clocks = [rule for key, zone in zones.items() for rule in _zone_rules(key, zone, year)]
    group = {"name": "effectspan-declared-jobs", "interval": "15s", "rules": [*clocks, *rules, _MISSED]}
    return _HEADER + yaml.dump({"groups": [group]}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)


def _record(name: str, query: str, **labels: str) -> Rule:
    return {"record": name, "expr": query} | ({"labels": labels} if labels else {})


def _matchers(**labels: str) -> str:
    return ", ".join(f"{label}={json.dumps(value, ensure_ascii=False)}" for label, value in labels.items())


def _paging_rules(job: Job, name: str) -> Iterator[Rule]:
    """The recording rules that apply a job's `page_after` and `alert`."""
    if job.alert == "ratio" and job.page_after > 1:
        raise InputError('page_after has no meaning with alert = "ratio"')
    if job.page_after > MAX_PAGE_AFTER:
        raise InputError(f'page_after is at most {MAX_PAGE_AFTER}: for a busy job use alert = "ratio"')
    page_after = 0 if job.alert == "ratio" else job.page_after
    yield _record("effectspan:job:page_after", f"vector({page_after})", **{_NAME: name})
    if page_after <= 1:
        return

    this = _matchers(**{_NAME: name})
    good = f'{this}, gen_ai_work_verdict=~"{"|".join(sorted(GOOD))}"'
    remembered = f"last_over_time(effectspan:last_run:time{{{good}}}[1d])"
    last_good = f"max(gen_ai_work_last_run_time_seconds{{{good}}} or {remembered})"
    # The offset gives a good run that came just before a flagged one the time to be scraped too.
    recent = f"max_over_time(gen_ai_work_flagged_run_seconds{{{this}}}[1h] offset 15s)"
    streak, tolerated = f"effectspan:flagged_run:streak{{{this}}}", f"effectspan:flagged_run:tolerated{{{this}}}"
    yield _record(
        "effectspan:flagged_run:streak",
        f"(max by ({_NAME}, {_TRACE}) ({recent}) or last_over_time({tolerated}[1d]))\n"
        f"> scalar({last_good} or vector(0))",
    )
    yield _record("effectspan:flagged_run:tolerated", f"bottomk({page_after - 1}, {streak})")
    yield _record(
        "effectspan:flagged_run:in_a_row",
        f"max by ({_PAGE_LABELS}) ({recent})\nand on ({_TRACE}) ({streak} unless {tolerated})",
    )


def _schedule_rules(job: Job, name: str, zones: dict[str, tzinfo]) -> Iterator[Rule]:
    """The recording rules for when a job was last seen and last due. It adds the job's time zone to `zones`."""
    if job.schedule is None:
        return
    schedule = parse_schedule(job.schedule)
    grace = DEFAULT_GRACE if job.grace is None else job.grace
    if grace > MAX_GRACE_DAYS * 86400:
        raise InputError(f"grace is at most {MAX_GRACE_DAYS} days")
    this = _matchers(**{_NAME: name})
    labels = {_NAME: name, "schedule": " ".join(job.schedule.split())}

    # The end of the last run, or else the time when this rule was first loaded: a fresh install has missed nothing.
    yield _record(
        "effectspan:job:seen",
        f"max(gen_ai_work_last_run_time_seconds{{{this}}} or last_over_time(effectspan:job:seen{{{this}}}[1d]))\n"
        "or vector(time())",
        **{_NAME: name},
    )
    if not isinstance(schedule, Cron):
        yield _record("effectspan:job:due", f"vector(time() - {math.ceil(schedule.seconds + grace)})", **labels)
        return

    zone = job.timezone or "UTC"
    zones[zone] = _zone(zone)
    labels["schedule"] += f" ({zone})"
    offset, since = (f"effectspan:zone:{fact}{{{_matchers(timezone=zone)}}}" for fact in ("offset", "since"))
    loaded, fired = (f"effectspan:job:{fact}{{{_matchers(**labels)}}}" for fact in ("loaded", "fired"))
    fires = cron_matches(schedule, f"vector(time() + scalar({offset} @ end()))")
    yield _record("effectspan:job:loaded", f"max(last_over_time({loaded}[1d])) or vector(time())", **labels)
    # Each minute of the last hour is tried, since Prometheus may have been down in the one that was due.
    yield _record(
        "effectspan:job:fired",
        f"max_over_time((vector(time()) and {fires})[1h:1m])\n"
        f">= scalar({since}) > scalar({loaded})\nor max(last_over_time({fired}[1d]))",
        **labels,
    )
    yield _record("effectspan:job:due", f"last_over_time({fired}[1d] offset {max(math.ceil(grace), 1)}s)")


def _zone_rules(key: str, zone: tzinfo, year: int) -> Iterator[Rule]:
    offset, since = zone_queries(zone, year)
    yield _record("effectspan:zone:offset", offset, timezone=key)
    yield _record("effectspan:zone:since", since, timezone=key)


def _zone(key: str) -> tzinfo:
    try:
        return UTC if key == "UTC" else ZoneInfo(key)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f'the timezone {key!r} is not known: use a name such as "Europe/Paris"') from None
