"""What to do about a run that is flagged or `unknown`. Following the advice must never page an honest run."""

from collections.abc import Mapping, Sequence
from typing import Any

from effectspan.model import attributes as attr
from effectspan.model.gaps import Gap
from effectspan.model.text import entries
from effectspan.model.values import GapCause, Verdict

_LOOK = "See why its tools changed nothing, and run it again."
_FOR_A_VERDICT = {
    Verdict.FORBIDDEN_EFFECT: "Undo that change, or take it out of `forbid` if it is allowed.",
    Verdict.CONTRADICTED: "Mend what the check found, and run it again.",
    Verdict.STOPPED_SHORT: "Raise the limit or reword the task, and run it again.",
}


def remedies(facts: Mapping[str, Any], verdict: object, gaps: Sequence[Gap]) -> list[str]:
    """Whole sentences, the most useful first. A verdict that needs nobody has none."""
    if verdict == Verdict.UNKNOWN:
        return list(dict.fromkeys(gap.remedy for gap in gaps)) or [_for_no_gap(facts)]
    if verdict == Verdict.ZERO_EFFECT:
        return [_for_a_zero(facts)]
    return [advice for each, advice in _FOR_A_VERDICT.items() if each == verdict]


def _for_no_gap(facts: Mapping[str, Any]) -> str:
    if facts.get(attr.CHECK_UNKNOWN_COUNT):
        return Gap(GapCause.UNANSWERED_CHECK, "").remedy
    return "Call effectspan.instrument() in the agent, or start it with `effectspan run`."


def _for_a_zero(facts: Mapping[str, Any]) -> str:
    uncounted = facts.get(attr.OBSERVATION_UNCOUNTED)
    if isinstance(uncounted, list | tuple) and uncounted and not facts.get(attr.CHECK_FAILED_COUNT):
        if all(uri.startswith("file:") for uri in entries([*map(str, uncounted)])):
            return 'If that is the work, declare expect = ["PATH"] for this job.'
        return 'If that is the work, declare write_tools = ["TOOL"] for the tool that did it.'
    if facts.get(attr.EXPECTATION) is None and facts.get(attr.CLAIM_STATUS) is None:
        return 'Run it again, or declare effects = "optional" if this job may rightly change nothing.'
    return _LOOK
