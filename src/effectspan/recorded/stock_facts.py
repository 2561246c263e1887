"""The facts of a run that no effectspan watched. Its spans can show that nothing was written, never that it was."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from effectspan.model import attributes as attr
from effectspan.model.effects import Observation
from effectspan.model.explanation import explain
from effectspan.model.facts import Claim, Facts, gap_attributes, judgement
from effectspan.model.gaps import UNREAD_MESSAGE, Gap
from effectspan.model.text import first_few, printable
from effectspan.model.values import (
    ClaimSource,
    ClaimStatus,
    Expectation,
    FinishReason,
    GapCause,
    Level,
    ObservationStatus,
    Verdict,
)
from effectspan.recorded.runs import RecordedCall, RecordedRun
from effectspan.recorded.trees import outermost

_NOT_OBSERVED = "the trace holds no observation"
_NO_ANSWER = "the trace ends on a tool call, with no answer from the model"
_NO_TOOL_SPANS = "its instrumentation may not record tool calls"
_MAY_BE_PAUSED = "a part of it may be waiting for approval"
_SKIPPED_INPUT = "a requested tool has no span, and a part of the input was skipped"
_UUID = re.compile(r"[-_ ]?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SUCCESS = FinishReason.SUCCESS


class StockJudge:
    """Judges the runs of stock instrumentation, which carry no `gen_ai.work.*` facts.

    It goes by what the user declared: the tools that write, as names or globs, and whether effects are owed.
    """

    def __init__(self, write_tools: Sequence[str], expectation: Expectation | None) -> None:
        self._write_tools = tuple(dict.fromkeys(write_tools))
        self._expectation = expectation
        # Most runs of one agent have the same facts.
        self._writes = lru_cache(maxsize=1024)(self._is_write_tool)
        self._judged = lru_cache(maxsize=4096)(self._judge)

    def run_attributes(self, run: RecordedRun, missing: str, input_is_damaged: bool) -> dict[str, Any]:
        """The facts and the verdict of a run.

        `missing` says why some of this trace's spans may be absent, or is empty.
        """
        ending, claim = run.conclude()
        shows_calls = run.shows_tool_calls()
        if ending is _SUCCESS:
            gap = self._doubt(run, shows_calls, missing, input_is_damaged)
            if run.is_unread and self._expectation in (None, Expectation.OPTIONAL):
                gap = gap or UNREAD_MESSAGE.text
        elif missing and ending in (None, FinishReason.PAUSED) and not run.was_ever_paused():
            ending, gap = None, missing  # what looks like a pause may be a lost span
        else:
            gap = _NOT_OBSERVED if ending else _NO_ANSWER
        calls = len(run.calls) if shows_calls and not missing else None
        name = run.agent_name or _stable_name(run.root.summary.span_name)
        expectation = self._expectation or (Expectation.OPTIONAL if run.had_no_tools() else None)
        attributes = self._judged(name, ending, claim, expectation, calls, gap).copy()
        return _with_inner_effects(attributes, run) if run.has_facts else attributes

    def call_attributes(self, call: RecordedCall) -> dict[str, Any]:
        name = call.span.summary.name
        expectation = Expectation.REQUIRED if self._writes(name) else Expectation.OPTIONAL
        seen = Observation(gaps=(Gap(GapCause.NOT_OBSERVED, _NOT_OBSERVED),))
        return Facts(Level.TOOL, name, call.ending, None, expectation, seen).attributes()

    def _is_write_tool(self, name: str) -> bool:
        return any(name == pattern or fnmatchcase(name, pattern) for pattern in self._write_tools)

    def _doubt(self, run: RecordedRun, shows_calls: bool, missing: str, input_is_damaged: bool) -> str:
        """Why we can't say that a successful run wrote nothing, or empty when we can."""
        if not self._write_tools:
            return _NOT_OBSERVED
        for call in run.calls:
            said = call.span.summary
            if (self._writes(said.name) or not said.name) and call.may_have_written():
                return f"{said.name or 'a tool with no name'} ran without error, which is no proof of a change"
        if not shows_calls:
            return _NO_TOOL_SPANS
        if run.was_ever_paused():
            return _MAY_BE_PAUSED
        return missing or (_SKIPPED_INPUT if input_is_damaged and run.has_unanswered_request() else "")

    def _judge(
        self,
        name: str,
        ending: FinishReason | None,
        claim: ClaimStatus | None,
        expectation: Expectation | None,
        calls: int | None,
        gap: str,
    ) -> MappingProxyType[str, Any]:
        scopes = tuple(f"tool:{tool}" for tool in self._write_tools)
        seen = Observation(gaps=(Gap(GapCause.NOT_OBSERVED, gap),)) if gap else Observation(scopes)
        said = Claim(claim, ClaimSource.MESSAGE) if claim else None
        facts = Facts(Level.RUN, name, ending, said, expectation, seen, tool_calls=calls).attributes()
        if facts[attr.VERDICT] == Verdict.ZERO_EFFECT:
            # No place was watched, so the sentence names the tools instead.
            sentence = explain(facts | {attr.OBSERVATION_SCOPES: ()}, Verdict.ZERO_EFFECT, advises=False)
            reason = f": no call to {first_few(self._write_tools)} wrote anything."
            facts[attr.EXPLANATION] = printable(sentence.removesuffix(".") + reason) if calls else sentence
        return MappingProxyType(facts)


def _stable_name(span_name: str) -> str:
    """A job's name from a span's, without the operation or an id that differs for each run."""
    return _UUID.sub("", span_name).removeprefix("invoke_agent ").removeprefix("invoke_workflow ")


def _with_inner_effects(attributes: Mapping[str, Any], run: RecordedRun) -> dict[str, Any]:
    """The run's facts, judged again with the effects that an instrumented tool or server inside it observed."""
    observed = [node.summary for node in outermost(run.root, lambda summary: summary.effects)]
    facts = dict(attributes)
    if observed:
        facts[attr.OBSERVATION_STATUS] = str(ObservationStatus.PARTIAL)
        facts |= gap_attributes([Gap(GapCause.NOT_OBSERVED, "only some of its spans hold an observation")])
        facts[attr.EFFECT_COUNT] = min(sum(summary.effects or 0 for summary in observed), 2**63 - 1)
        facts[attr.EFFECT_FORBIDDEN_COUNT] = min(sum(summary.forbidden_effects for summary in observed), 2**63 - 1)
        facts |= judgement(facts)
    return facts
