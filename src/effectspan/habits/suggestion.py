"""The declaration that a job's history implies, and how its past runs would have been judged under it."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from effectspan.habits.departures import Habits
from effectspan.habits.places import COMMIT, is_file, place_of
from effectspan.habits.schedules import cron_of
from effectspan.habits.summary import RunSummary, changes_of, teaches
from effectspan.model import attributes as attr
from effectspan.model.explanation import location, strings
from effectspan.model.text import counted, first_few, printable
from effectspan.model.values import Expectation, FinishReason, Level, Verdict, WarningCode
from effectspan.model.verdict import is_owed, judge
from effectspan.otlp.spans import SpanRecord
from effectspan.store.history import count_of

_FEWEST_CALLS = 5
# What a job keeps for itself, which changes whether or not it did its work.
_BOOKKEEPING = re.compile(
    r"(?i)(?:^|/)\.(?!\./|git(?:hub|lab))|\.(?:log|lock|pid|tmp)$"
    r"|(?<![a-z])(?:cursor|checkpoint|offset|state|last.?(?:run|seen|id)|watermark|cache|heartbeat)(?![a-z])[^/]*$"
)


@dataclass(frozen=True, slots=True)
class Suggestion:
    """What to declare for one job. Paths are relative to `cwd`."""

    job: str
    cwd: str
    runs: int
    """How many good runs it rests on."""
    files: tuple[str, ...] = ()
    commits: bool = False
    elsewhere: tuple[str, ...] = ()
    """Places that it always changes and that only a check with credentials could read back."""
    always_changes_something: bool = False
    ignore: tuple[str, ...] = ()
    read_tools: tuple[str, ...] = ()
    write_tools: tuple[str, ...] = ()
    unclear_tools: tuple[str, ...] = ()
    """Tools with no effect that we could see, which also did something that we can't see."""
    schedule: str | None = None

    def toml(self) -> str:
        return "\n".join(self._lines()) + "\n"

    def _lines(self) -> Iterator[str]:
        yield _comment(f"From {counted(self.runs, 'good run')} of this job, in {self.cwd}.")
        yield f"[jobs.{self.job if re.fullmatch(r'[A-Za-z0-9_-]+', self.job) else _quoted(self.job)}]"
        if checks := [*(_quoted(_glob(place)) for place in self.files), *['{ git = "commit" }'] * self.commits]:
            yield f"expect = [{', '.join(checks)}]"
        elif self.always_changes_something:
            yield 'effects = "required"'
        if self.elsewhere:
            yield _comment(f"It also always changes {first_few(self.elsewhere)}.")
            yield f'flag_on = ["{WarningCode.MISSING_PLACE}"]'
        for key, values in (
            ("ignore", tuple(map(_glob, self.ignore))),
            ("read_tools", self.read_tools),
            ("write_tools", self.write_tools),
        ):
            if values:
                yield f"{key} = [{', '.join(map(_quoted, values))}]"
        if self.unclear_tools:
            yield _comment(f"Add these to read_tools if they only read: {', '.join(self.unclear_tools)}.")
        if self.schedule:
            yield f"schedule = {_quoted(self.schedule)}"
            yield 'timezone = "UTC"'

    def verdict_of(self, run: SpanRecord) -> Verdict:
        """How a stored run would have been judged, going by the artifacts that its span lists."""
        facts = dict(run.attributes)
        changes = {
            uri: change for uri, change in changes_of(run) if not any(self._is_in(uri, each) for each in self.ignore)
        }
        written = [uri for uri, change in changes.items() if change != "deleted"]
        found = [sum(self._is_in(uri, place) for uri in written) for place in self.files]
        found += [sum(place_of(uri, self.cwd) == COMMIT for uri in changes)] * self.commits
        dropped = count_of(run, attr.ARTIFACT_DROPPED_COUNT)
        if found or self.always_changes_something:
            facts.setdefault(attr.EXPECTATION, str(Expectation.REQUIRED))
        if attr.EFFECT_COUNT in facts:
            # With no `watch`, what is expected is the whole scope.
            is_narrowed = found and attr.PROCESS_EXECUTABLE_NAME not in facts
            facts[attr.EFFECT_COUNT] = (sum(found) if is_narrowed else len(changes)) + dropped
        if is_owed(*map(facts.get, (attr.EXPECTATION, attr.CLAIM_STATUS, attr.CLAIM_SOURCE))):
            # What its span doesn't list, or what it couldn't see then, a check might have found.
            is_unsure = dropped or facts.get(attr.OBSERVATION_STATUS) != "complete"
            unmet = attr.CHECK_UNKNOWN_COUNT if is_unsure else attr.CHECK_FAILED_COUNT
            facts[unmet] = count_of(run, unmet) + found.count(0)
            facts[attr.CHECK_PASSED_COUNT] = count_of(run, attr.CHECK_PASSED_COUNT) + len(found) - found.count(0)
        if self.elsewhere and WarningCode.MISSING_PLACE in strings(facts, attr.WARNINGS):
            facts[attr.CHECK_FAILED_COUNT] = 1
        return judge(facts)

    def _is_in(self, uri: str, place: str) -> bool:
        pattern = "[^/]*".join(map(re.escape, place.split("*")))
        return re.fullmatch(pattern, location(uri).removeprefix(self.cwd + "/")) is not None


def suggest(job: str, runs: Sequence[SpanRecord], calls: Iterable[SpanRecord], cwd: str) -> Suggestion:
    """`runs` are the job's, oldest first, and `calls` are the spans inside them."""
    good = [RunSummary.of_span(run, cwd) for run in runs if teaches(run.attributes)]
    habits = Habits(good, weekday=None)
    places = list(habits.places())
    files = list(filter(is_file, places))
    own = [place for place in files if _BOOKKEEPING.search(place)]
    deleted = {place for run in runs if teaches(run.attributes) for place in _only_deleted(run, cwd)}
    always = bool(habits.always_changes_something())
    expected = [place for place in files if place not in own and place not in deleted and always]
    commits = COMMIT in places and always
    return Suggestion(
        job,
        cwd,
        len(good),
        tuple(expected),
        commits,
        tuple(place for place in places if place not in (*own, *[COMMIT] * commits) and place not in expected),
        always,
        tuple(own) if len(own) < len(places) else (),  # On a quiet day they may be all that it changes.
        *_tools(calls),
        cron_of([run.start_time / 1e9 for run in runs if attr.ATTEMPT_PREVIOUS_SPAN_ID not in run.attributes]),
    )


def folder_of(runs: Sequence[SpanRecord], here: str) -> str:
    """Where the job probably runs: here, if its files are below that, and otherwise the folder that it watched."""
    files = [
        location(uri) for run in runs for uri in strings(run.attributes, attr.ARTIFACT_URIS) if uri.startswith("file:")
    ]
    watched = [
        location(uri) for uri in strings(runs[-1].attributes, attr.OBSERVATION_SCOPES) if uri.startswith("file:")
    ]
    return here if any(path.startswith(here + os.sep) for path in files) or len(watched) != 1 else watched[0]


def _only_deleted(run: SpanRecord, cwd: str) -> set[str]:
    changes = [(place_of(uri, cwd), change == "deleted") for uri, change in changes_of(run)]
    return {place for place, _ in changes} - {place for place, is_deleted in changes if not is_deleted}


def _tools(calls: Iterable[SpanRecord]) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """The tools that only read, those that always write, and those that may do either out of sight."""
    by_name: dict[str, list[SpanRecord]] = defaultdict(list)
    for call in calls:
        facts = call.attributes
        if facts.get(attr.LEVEL) == Level.TOOL and facts.get(attr.FINISH_REASON) == FinishReason.SUCCESS:
            by_name[str(facts.get(attr.NAME))].append(call)
    readers, writers, unclear = list[str](), list[str](), list[str]()
    for name, made in sorted(by_name.items()):
        share = sum(bool(count_of(call, attr.EFFECT_COUNT)) for call in made) / len(made)
        has_gaps = any(call.attributes.get(attr.OBSERVATION_STATUS) != "complete" for call in made)
        if len(made) >= _FEWEST_CALLS and share >= 0.9:
            writers.append(name)
        elif len(made) >= _FEWEST_CALLS and not share:
            (unclear if has_gaps else readers).append(name)
    return tuple(readers), tuple(writers), tuple(unclear)


def _glob(place: str) -> str:
    """A place as a glob, in which only `*` is special."""
    return re.sub(r"[\[?{\\]", r"\\\g<0>", place)


def _quoted(text: str) -> str:
    return json.dumps(printable(text, 4096), ensure_ascii=False)


def _comment(text: str) -> str:
    return f"# {printable(text, 4096)}"
