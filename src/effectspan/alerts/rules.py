"""The rule file that `effectspan alerts` writes. It works with collector-config/prometheus/rules/effectspan.yaml."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from effectspan.alerts.calendar import cron_matches, zone_queries
from effectspan.alerts.documents import as_yaml
from effectspan.alerts.schedule import Cron, parse_schedule
from effectspan.declarations.config import Job
from effectspan.model.errors import InputError
from effectspan.model.text import printable
from effectspan.model.verdict import GOOD

Rule = dict[str, Any]

DEFAULT_GRACE = 3600.0
MAX_GRACE_DAYS = 7  # the rules look this far back, so it has to be within Prometheus's retention
MAX_PAGE_AFTER = 1000
RUNBOOKS = "http://localhost:9090/user/"
HEADER = "# Written by `effectspan alerts` from effectspan.toml. Run it again when a job changes.\n"
_NAME, _ENVIRONMENT, _NAMESPACE = "gen_ai_work_name", "deployment_environment_name", "service_namespace"
_JOB = f"{_NAME}, {_ENVIRONMENT}, {_NAMESPACE}, gen_ai_work_resource"
_TRACE = "gen_ai_work_trace_id"
_PAGE_LABELS = f"{_JOB}, gen_ai_work_verdict, {_TRACE}, gen_ai_work_expected, gen_ai_work_explanation"


@dataclass(frozen=True, slots=True)
class Deployment:
    """The part of a job's place that its rules name. An empty text stands for any."""

    environment: str = ""
    namespace: str = ""


@dataclass(frozen=True, slots=True)
class _Subject:
    """A job in a scope, as labels."""

    name: str
    scope: Deployment

    @property
    def labels(self) -> dict[str, str]:
        return {label: value for label, value in self._all_labels.items() if value or label == _NAME}

    @property
    def anywhere(self) -> str:
        """Matchers for the job's series in each place that the scope covers."""
        return _matchers(**self.labels)

    @property
    def itself(self) -> str:
        """Matchers for the series that are recorded for this scope, and not for a narrower one."""
        return _matchers(**self._all_labels)

    @property
    def _all_labels(self) -> dict[str, str]:
        # printable() spells each as the Collector does.
        labels = {_NAME: self.name, _ENVIRONMENT: self.scope.environment, _NAMESPACE: self.scope.namespace}
        return {label: printable(value) for label, value in labels.items()}


def rule_file(jobs: Iterable[Job], year: int | None = None) -> str:
    """The rules as YAML, for the jobs wherever they run."""
    return HEADER + as_yaml({"groups": [rule_group(jobs, year=year)]})


def rule_group(
    jobs: Iterable[Job],
    scopes: Sequence[Deployment] = (Deployment(),),
    runbooks: str = RUNBOOKS,
    year: int | None = None,
) -> dict[str, Any]:
    """The rules of each job in each scope. Clock changes are written from `year` on, by default this one."""
    if "{{" in runbooks or not runbooks.startswith(("http://", "https://")):
        raise InputError(f"the runbooks' address {runbooks!r} is not an http or https URL")
    rules: list[Rule] = []
    zones: dict[str, tzinfo] = {}
    names: set[str] = set()
    scheduled: list[_Subject] = []
    for job in jobs:
        try:
            if printable(job.name) in names:
                raise InputError("another job has the same name on its spans")
            for subject in (_Subject(job.name, scope) for scope in scopes):
                rules += _paging_rules(job, subject)
                rules += _schedule_rules(job, subject, zones)
                if job.schedule is not None:
                    scheduled.append(subject)
        except InputError as error:
            raise InputError(f"job {job.name!r}: {error}") from None
        names.add(printable(job.name))
    if not rules:
        raise InputError("no job is declared: add a [jobs.NAME] table to effectspan.toml")

    year = year or datetime.now(UTC).year
    clocks = [rule for key, zone in zones.items() for rule in _zone_rules(key, zone, year)]
    alerts = [_missed_alert(scheduled, runbooks)] if scheduled else []
    return {"name": "effectspan-declared-jobs", "interval": "15s", "rules": [*clocks, *rules, *alerts]}


def _record(name: str, query: str, **labels: str) -> Rule:
    return {"record": name, "expr": query} | ({"labels": labels} if labels else {})


def _matchers(**labels: str) -> str:
    return ", ".join(f"{label}={json.dumps(value, ensure_ascii=False)}" for label, value in labels.items())


def _missed_alert(subjects: list[_Subject], runbooks: str) -> Rule:
    """The alert for these jobs, and not for another file's. Its annotations are templates, so no name is put there."""
    return {
        "alert": "AgentJobMissed",
        "expr": "\nor ".join(f"effectspan:job:missed{{{subject.anywhere}}}" for subject in subjects),
        # After its own restart, Prometheus needs a scrape to learn of the runs that it missed.
        "for": "1m",
        "labels": {"severity": "page"},
        "annotations": {
            "summary": "{{ $labels.gen_ai_work_name }}: a scheduled run is missing",
            "description": "Its schedule is {{ $labels.schedule }}, and no run has ended since "
            '{{ $value | printf "%.0f" | humanizeTimestamp }}.',
            "runbook_url": f"{runbooks.rstrip('/')}/AgentJobMissed.md",
        },
    }


def _paging_rules(job: Job, subject: _Subject) -> Iterator[Rule]:
    """The recording rules that apply a job's `page_after` and `alert`. Each place has a row of its own."""
    if job.alert == "ratio" and job.page_after > 1:
        raise InputError('page_after has no meaning with alert = "ratio"')
    if job.page_after > MAX_PAGE_AFTER:
        raise InputError(f'page_after is at most {MAX_PAGE_AFTER}: for a busy job use alert = "ratio"')
    page_after = 0 if job.alert == "ratio" else job.page_after
    yield _record("effectspan:job:page_after", f"vector({page_after})", **subject.labels)
    if page_after <= 1:
        return

    this = subject.anywhere
    good = f'{this}, gen_ai_work_verdict=~"{"|".join(sorted(GOOD))}"'
    # The offset gives a good run that came just before a flagged one the time to be scraped too.
    recent = f"max_over_time(gen_ai_work_flagged_run_seconds{{{this}}}[1h] offset 15s)"
    streak, tolerated = f"effectspan:flagged_run:streak{{{this}}}", f"effectspan:flagged_run:tolerated{{{this}}}"
    flagged = f"(max by ({_JOB}, {_TRACE}) ({recent}) or last_over_time({tolerated}[1d]))"
    yield _record(
        "effectspan:flagged_run:streak",
        f"{flagged}\n> on ({_JOB}) group_left () max by ({_JOB}) (\n"
        f"  max_over_time(gen_ai_work_last_run_time_seconds{{{good}}}[15m])\n"
        f"  or last_over_time(effectspan:last_run:time{{{good}}}[1d])\n"
        f"  or 0 * {flagged}\n)",
    )
    yield _record("effectspan:flagged_run:tolerated", f"bottomk by ({_JOB}) ({page_after - 1}, {streak})")
    yield _record(
        "effectspan:flagged_run:in_a_row",
        f"max by ({_PAGE_LABELS}) ({recent})\nand on ({_JOB}, {_TRACE}) ({streak} unless {tolerated})",
    )


def _schedule_rules(job: Job, subject: _Subject, zones: dict[str, tzinfo]) -> Iterator[Rule]:
    """The recording rules for when a job was last due, and where it is missed. It adds the job's zone to `zones`."""
    if job.schedule is None:
        return
    schedule, text = parse_schedule(job.schedule), " ".join(job.schedule.split())
    grace = DEFAULT_GRACE if job.grace is None else job.grace
    if grace > MAX_GRACE_DAYS * 86400:
        raise InputError(f"grace is at most {MAX_GRACE_DAYS} days")
    last_runs = f"max_over_time(gen_ai_work_last_run_time_seconds{{{subject.anywhere}}}[15m])"
    if isinstance(schedule, Cron):
        zone = job.timezone or "UTC"
        zones[zone] = _zone(zone)
        text += f" ({zone})"
        yield from _cron_rules(schedule, zone, grace, subject, text)
        # A fast node's cron starts a run before it is due. A lead of a whole gap or more would hide a dead job.
        last_runs += (
            f"\nor max_over_time(gen_ai_work_last_run_node_time_seconds{{{subject.anywhere}}}[15m])"
            f"\n  < on ({_JOB}) group_left () max by ({_JOB}) ({last_runs}) + {schedule.shortest_gap}"
        )
    else:
        deadline = f"vector(time() - {math.ceil(schedule.seconds + grace)})"
        yield _record("effectspan:job:due", deadline, **subject.labels, schedule=text)
    yield from _missed_rules(subject, text, last_runs)


def _cron_rules(schedule: Cron, zone: str, grace: float, subject: _Subject, text: str) -> Iterator[Rule]:
    labels = subject.labels | {"schedule": text}
    offset, since = (f"effectspan:zone:{fact}{{{_matchers(timezone=zone)}}}" for fact in ("offset", "since"))
    this = f"{subject.itself}, {_matchers(schedule=text)}"
    loaded, fired = f"effectspan:job:loaded{{{this}}}", f"effectspan:job:fired{{{this}}}"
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


def _missed_rules(subject: _Subject, schedule: str, last_runs: str) -> Iterator[Rule]:
    """A job is missed in each place where it has run, and in its scope as a whole if no such place is left."""
    in_place = f"effectspan:place:seen{{{subject.anywhere}}}"
    # A place is not learned from a series that has ended: a Collector that was just upgraded kept no places.
    yield _record(
        "effectspan:place:seen",
        f"max by ({_JOB}) ({last_runs}\nor last_over_time({in_place}[1d]))\n"
        f"and on ({_JOB}) (gen_ai_work_last_run_time_seconds{{{subject.anywhere}}} or last_over_time({in_place}[1d]))",
    )

    # Another team's rule file may need effectspan:job:seen to have one series for each name.
    seen = "effectspan:job:seen" if subject.scope == Deployment() else "effectspan:scope:seen"
    in_scope = f"{seen}{{{subject.itself}}}"
    # With no run, it is the time when this rule was first loaded: a fresh install has missed nothing.
    yield _record(seen, f"max({last_runs}\nor last_over_time({in_scope}[1d]))\nor vector(time())", **subject.labels)

    # A place that has been missed for a week was probably taken down.
    due = f"effectspan:job:due{{{subject.itself}, {_matchers(schedule=schedule)}}}"
    yield _record(
        "effectspan:job:missed",
        f"({in_place} < scalar({due}) unless {in_place} < scalar(last_over_time({due}[1d] offset 7d)))\n"
        f"or on ({_NAME}) {in_scope} < scalar({due})",
        schedule=schedule,
    )


def _zone_rules(key: str, zone: tzinfo, year: int) -> Iterator[Rule]:
    offset, since = zone_queries(zone, year)
    yield _record("effectspan:zone:offset", offset, timezone=key)
    yield _record("effectspan:zone:since", since, timezone=key)


def _zone(key: str) -> tzinfo:
    try:
        return UTC if key == "UTC" else ZoneInfo(key)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f'the timezone {key!r} is not known: use a name such as "Europe/Paris"') from None
