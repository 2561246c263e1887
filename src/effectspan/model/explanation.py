"""One sentence for the person who was paged, made from a span's attributes alone."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from effectspan.model import attributes as attr
from effectspan.model.gaps import Gap
from effectspan.model.remedies import remedies
from effectspan.model.text import MAX_LENGTH, counted, first_few, printable
from effectspan.model.values import GapCause, Verdict, WarningCode
from effectspan.model.verdict import malformed_fact
from effectspan.model.warnings import RunWarning

Attributes = Mapping[str, Any]

_CAUSES = {cause.value: cause for cause in GapCause}
_ENDINGS = {
    "success": "finished successfully",
    "error": "ended with an error",
    "limit": "hit a limit",
    "refused": "was refused by the model",
    "cancelled": "was cancelled",
    "paused": "is paused, waiting for approval or input",
}
_CLAIMS = {
    "done": "said it was done",
    "in_progress": "promised more work and stopped",
    "needs_input": "asked for input",
    "answered": "gave an answer",
    "nothing_to_do": "said there was nothing to do",
    "gave_up": "gave up",
}


def explain(facts: Attributes, verdict: Verdict, *, advises: bool = True) -> str:
    """The advice is for a person. An agent that is sent back must not be told how to change its declaration."""
    subject = "The tool call" if facts.get(attr.LEVEL) == "tool" else "The run"
    if name := malformed_fact(facts):
        return f"{subject} can't be judged, because {name} has an invalid value."
    if facts.get(attr.FINISH_REASON) is None:
        why = _aside(strings(facts, attr.OBSERVATION_GAPS))
        return printable(f"{subject} can't be judged, because how it ended is not known{why}.")
    ending = _ENDINGS[facts[attr.FINISH_REASON]]
    if facts[attr.FINISH_REASON] == "success":
        ending = _CLAIMS.get(facts.get(attr.CLAIM_STATUS, ""), ending)
    finding = f"{subject} {ending}{_FINDINGS.get(verdict, _effects)(facts)}"
    # A tool call pages nobody, and its run's sentence has the advice.
    advice = remedies(facts, verdict, gaps(facts))[:1] if advises and facts.get(attr.LEVEL) != "tool" else []
    if not advice:
        return printable(f"{finding}.")
    clause = printable(f"; {advice[0][0].lower()}{advice[0][1:]}", MAX_LENGTH // 2)
    return printable(finding, MAX_LENGTH - len(clause)) + clause


def finding_of(facts: Attributes) -> str:
    """The explanation of facts that have been judged, without the advice."""
    return explain(facts, Verdict(facts[attr.VERDICT]), advises=False)


def strings(facts: Attributes, name: str) -> list[str]:
    """A string-array attribute, or nothing when whoever set it used another type."""
    value = facts.get(name)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list | tuple) else []


def checks(facts: Attributes) -> list[tuple[str, str, str]]:
    """The name, status and detail of each listed check."""
    columns = (strings(facts, name) for name in (attr.CHECK_NAMES, attr.CHECK_STATUSES, attr.CHECK_DETAILS))
    return list(zip(*columns, strict=False))


def gaps(facts: Attributes) -> list[Gap]:
    """The listed gaps that have a cause. A span from a release that exported only the sentences has none."""
    columns = (attr.OBSERVATION_GAP_CAUSES, attr.OBSERVATION_GAPS, attr.OBSERVATION_GAP_SUBJECTS)
    rows = zip(*(strings(facts, name) for name in columns), strict=False)
    return [Gap(_CAUSES.get(cause, GapCause.OTHER), text, subject) for cause, text, subject in rows]


def warnings(facts: Attributes) -> list[RunWarning]:
    """The listed warnings whose codes this release knows."""
    rows = zip(strings(facts, attr.WARNINGS), strings(facts, attr.WARNING_DETAILS), strict=False)
    return [RunWarning(WarningCode(code), detail) for code, detail in rows if code in set(WarningCode)]


def location(uri: str) -> str:
    """An artifact's URI as a person would write it."""
    if uri.startswith("file://"):
        return printable(unquote(uri.removeprefix("file://"), errors="surrogateescape"))
    return printable(uri)


def _aside(items: list[str]) -> str:
    return f" ({first_few(items, 2)})" if items else ""


def _findings(facts: Attributes, status: str) -> list[str]:
    return [f"{name}: {detail}" if detail else name for name, result, detail in checks(facts) if result == status]


def _unmet(facts: Attributes) -> str:
    names = [name for name, status, _ in checks(facts) if status == "failed"]
    return f"; expected {first_few(names)}" if names else ""


def _effects(facts: Attributes) -> str:
    if count := facts.get(attr.EFFECT_COUNT):
        return f", with {counted(count, 'effect')} observed"
    return ", with no effect observed"


def _zero_effect(facts: Attributes) -> str:
    finding = ", but nothing changed"
    if scopes := strings(facts, attr.OBSERVATION_SCOPES):
        finding += f" in {first_few([location(scope) for scope in scopes])}"
    if facts.get(attr.TOOL_CALL_COUNT) == 0:
        finding += " and no tool was called"
    finding += _unmet(facts)
    if uncounted := strings(facts, attr.OBSERVATION_UNCOUNTED):
        finding += f"; seen but not counted: {first_few([location(uri) for uri in uncounted])}"
    return finding


def _forbidden_effect(facts: Attributes) -> str:
    count = facts.get(attr.EFFECT_FORBIDDEN_COUNT) or facts[attr.EFFECT_COUNT]
    where = [location(uri) for uri in strings(facts, attr.ARTIFACT_URIS)[:count]]
    return f", but it made {counted(count, 'forbidden change')}{_aside(where)}"


def _contradicted(facts: Attributes) -> str:
    return f", but {counted(facts[attr.CHECK_FAILED_COUNT], 'check')} failed{_aside(_findings(facts, 'failed'))}"


def _unknown(facts: Attributes) -> str:
    if count := facts.get(attr.CHECK_UNKNOWN_COUNT):
        return f", but {counted(count, 'check')} gave no answer{_aside(_findings(facts, 'unknown'))}"
    why = _aside(strings(facts, attr.OBSERVATION_GAPS))
    if facts.get(attr.EFFECT_COUNT) is None:
        return f", but its effects were not observed{why}"
    return f", and no effect was seen, but the observation was not complete{why}"


_FINDINGS: dict[Verdict, Callable[[Attributes], str]] = {
    Verdict.ZERO_EFFECT: _zero_effect,
    Verdict.FORBIDDEN_EFFECT: _forbidden_effect,
    Verdict.CONTRADICTED: _contradicted,
    Verdict.UNKNOWN: _unknown,
    Verdict.STOPPED_SHORT: lambda facts: f" before its work was done{_effects(facts)}{_unmet(facts)}",
    Verdict.VERIFIED: lambda facts: f", and {counted(facts[attr.CHECK_PASSED_COUNT], 'check')} passed",
    Verdict.NO_CHANGE: lambda facts: " and changed nothing, which was allowed",
    Verdict.PAUSED: lambda facts: "",
}
