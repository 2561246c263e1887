"""Runs, with what they hold, their other attempts, and the decisions about them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.model.explanation import strings
from effectspan.model.values import Level
from effectspan.model.verdict import FLAGGED
from effectspan.otlp.spans import SpanRecord

ANY_FLAGGED = "flagged"
ANY_WARNING = "any"


@dataclass(frozen=True, slots=True)
class Selection:
    """A filter for runs.

    Jobs are names or globs. A run's time is its end, in nanoseconds, and `until` is not included.
    """

    jobs: tuple[str, ...] = ()
    verdicts: tuple[str, ...] = ()
    since: int | None = None
    until: int | None = None
    warnings: tuple[str, ...] = ()

    def matches(self, run: SpanRecord) -> bool:
        name, verdict = job_name(run), str(run.attributes.get(attr.VERDICT))
        return (
            (not self.jobs or any(name == job or fnmatchcase(name, job) for job in self.jobs))
            and (not self.verdicts or verdict in self.verdicts or (ANY_FLAGGED in self.verdicts and verdict in FLAGGED))
            and (self.since is None or run.end_time >= self.since)
            and (self.until is None or run.end_time < self.until)
            and (not self.warnings or any(map(self._wants_warning, strings(run.attributes, attr.WARNINGS))))
        )

    def _wants_warning(self, code: str) -> bool:
        return code in self.warnings or ANY_WARNING in self.warnings


class History:
    """An index of spans, which finds runs and what belongs to each."""

    def __init__(self, spans: Iterable[SpanRecord], source: str) -> None:
        """Indexes the spans. Of two copies of one, the later stands. `source` names their origin in messages."""
        self.source = source
        self._runs: dict[tuple[str, str], SpanRecord] = {}
        self._children: dict[tuple[str, str], list[SpanRecord]] = defaultdict(list)
        self._reviews: dict[tuple[str, str], list[SpanRecord]] = defaultdict(list)
        self._retries: dict[tuple[str, str], list[SpanRecord]] = defaultdict(list)
        for span in sorted({key_of(span): span for span in spans}.values(), key=_ended):
            self.add(span)

    def add(self, span: SpanRecord) -> None:
        """Indexes one more span. A run or a review must be the latest so far."""
        self._children[span.trace_id, span.parent_span_id].append(span)
        if is_run(span):
            self._runs[key_of(span)] = span
        if linked := span.linked_run():
            (self._reviews if is_review(span) else self._retries)[linked].append(span)

    def newest_first(self) -> Iterator[SpanRecord]:
        """Every run and subrun."""
        return reversed(self._runs.values())

    def runs(self, selection: Selection, *, with_subruns: bool) -> list[SpanRecord]:
        """The selected runs, newest first."""
        wanted = (run for run in self.newest_first() if with_subruns or not is_subrun(run))
        return list(filter(selection.matches, wanted))

    def find(self, wanted: str | None) -> SpanRecord:
        """The run whose span id or trace id starts with `wanted`, or the latest of the job of that name, or of all."""
        runs = self.runs(Selection(), with_subruns=True)
        outermost = [run for run in runs if not is_subrun(run)]
        if wanted is None:
            if not runs:
                raise InputError(f"no runs are stored in {self.source}")
            return (outermost or runs)[0]
        if not wanted:
            raise InputError("the run's id is empty; see `effectspan runs`")
        if named := [run for run in runs if job_name(run) == wanted]:
            return named[0]
        found = [run for run in runs if run.span_id.startswith(wanted.lower())]
        found = found or [run for run in outermost if run.trace_id.startswith(wanted.lower())]
        if len(found) != 1:
            raise InputError(f"{len(found) or 'no'} runs in {self.source} match '{wanted}'; see `effectspan runs`")
        return found[0]

    def descendants(self, run: SpanRecord) -> list[tuple[int, SpanRecord]]:
        """The tool calls, receipts and subruns of a run, in order of their start, each with its depth."""
        found, pending, seen = [], [(0, run)], {run.span_id}
        while pending:
            depth, span = pending.pop()
            found.append((depth, span))
            inner = {
                child.span_id: child for child in self._children.get(key_of(span), ()) if child.span_id not in seen
            }
            seen.update(inner)
            pending += [(depth + 1, child) for child in sorted(inner.values(), key=lambda child: -child.start_time)]
        return found[1:]

    def reviews(self, run: SpanRecord) -> list[SpanRecord]:
        """The decisions about a run, oldest first."""
        return self._reviews.get(key_of(run), [])

    def previous_attempt(self, run: SpanRecord) -> SpanRecord | None:
        linked = run.linked_run()
        return self._runs.get(linked) if linked else None

    def retries(self, run: SpanRecord) -> list[SpanRecord]:
        """The runs that name this one as their previous attempt."""
        return self._retries.get(key_of(run), [])

    def attempts(self, run: SpanRecord) -> list[SpanRecord]:
        """Every attempt at the same task that is still there, oldest first, this one included."""
        found, pending = {}, [run]
        while pending:
            if key_of(attempt := pending.pop()) not in found:
                found[key_of(attempt)] = attempt
                pending += filter(None, [self.previous_attempt(attempt), *self.retries(attempt)])
        return sorted(found.values(), key=_ended)


def key_of(span: SpanRecord) -> tuple[str, str]:
    return span.trace_id, span.span_id


def job_name(run: SpanRecord) -> str:
    return str(run.attributes.get(attr.NAME) or run.name)


def is_subrun(run: SpanRecord) -> bool:
    return run.attributes.get(attr.LEVEL) == Level.SUBRUN


def count_of(span: SpanRecord, name: str) -> int:
    """The value of an integer attribute. It is 0 where it is absent, or where whoever set it used another type."""
    value = span.attributes.get(name)
    return value if isinstance(value, int) else 0


def attempt_number(run: SpanRecord) -> int:
    return count_of(run, attr.ATTEMPT_NUMBER) or 1


def is_run(span: SpanRecord) -> bool:
    """Whether it is a run or a subrun."""
    return span.attributes.get(attr.LEVEL) in (Level.RUN, Level.SUBRUN)


def is_review(span: SpanRecord) -> bool:
    return attr.ACCEPTANCE_STATUS in span.attributes


def is_run_or_review(span: SpanRecord) -> bool:
    return is_run(span) or is_review(span)


def _ended(span: SpanRecord) -> int:
    return span.end_time
