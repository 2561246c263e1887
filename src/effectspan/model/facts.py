"""The four facts about a piece of work, and their form as span attributes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from effectspan.model import attributes as attr
from effectspan.model.effects import CheckResult, Effect, Observation
from effectspan.model.explanation import explain
from effectspan.model.gaps import Gap
from effectspan.model.text import printable
from effectspan.model.values import (
    CheckStatus,
    ClaimSource,
    ClaimStatus,
    Evidence,
    Expectation,
    FinishReason,
    GapCause,
    Level,
    Support,
)
from effectspan.model.verdict import FLAGGED, judge
from effectspan.model.warnings import RunWarning

AttributeValue = str | int | bool | tuple[str, ...]

MAX_ARTIFACTS = 64
MAX_LIST = 16
_MAX_URI_LENGTH = 4096
_WORST_FIRST = (CheckStatus.FAILED, CheckStatus.UNKNOWN, CheckStatus.PASSED, CheckStatus.SKIPPED)


@dataclass(frozen=True, slots=True)
class Claim:
    """What the agent said of its work, and whether its caller stated that or we read it from a message."""

    status: ClaimStatus
    source: ClaimSource
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that the final message says was done, beside the evidence."""

    claim: str
    needed: str
    support: Support
    found: str

    @property
    def is_against(self) -> bool:
        return self.support is Support.CONTRADICTED

    def check(self) -> CheckResult:
        return CheckResult(f"the claim that {self.claim}", CheckStatus.FAILED, self.found)


@dataclass(frozen=True, slots=True)
class Facts:
    """All that is known of one run or tool call, ready to be judged."""

    level: Level
    name: str
    finish_reason: FinishReason | None
    claim: Claim | None
    expectation: Expectation | None
    observation: Observation
    checks: Sequence[CheckResult] = ()
    tool_calls: int | None = None
    findings: Sequence[Finding] = ()
    warnings: Sequence[RunWarning] = ()

    def attributes(self) -> dict[str, AttributeValue]:
        """The facts and their judgement, by full attribute name. Enums become plain strings, which exporters need."""
        facts: dict[str, AttributeValue] = {attr.LEVEL: str(self.level), attr.NAME: printable(self.name)}
        if self.finish_reason:
            facts[attr.FINISH_REASON] = str(self.finish_reason)
        if self.claim:
            facts[attr.CLAIM_STATUS] = str(self.claim.status)
            facts[attr.CLAIM_SOURCE] = str(self.claim.source)
            if self.claim.reason:
                facts[attr.CLAIM_REASON] = printable(self.claim.reason)
        if self.expectation:
            facts[attr.EXPECTATION] = str(self.expectation)
        if self.tool_calls is not None:
            facts[attr.TOOL_CALL_COUNT] = self.tool_calls
        facts |= _observation_attributes(self.observation)
        if self.observation.effects:
            facts |= _effect_attributes(self.observation)
        if self.checks:
            facts |= _check_attributes(self.checks)
        if self.findings:
            facts |= _finding_attributes(self.findings)
        if self.warnings:
            facts[attr.WARNINGS] = tuple(str(warning.code) for warning in self.warnings)
            facts[attr.WARNING_DETAILS] = tuple(printable(warning.detail) for warning in self.warnings)
        return facts | judgement(facts)


def judgement(facts: Mapping[str, Any]) -> dict[str, AttributeValue]:
    """The attributes that judging adds. None of them is a fact."""
    verdict = judge(facts)
    return {
        attr.VERDICT: str(verdict),
        attr.FLAGGED: verdict in FLAGGED,
        attr.VERDICT_SOURCE: "sdk",
        attr.EXPLANATION: explain(facts, verdict),
    }


def _observation_attributes(seen: Observation) -> dict[str, AttributeValue]:
    facts: dict[str, AttributeValue] = {attr.OBSERVATION_STATUS: str(seen.status)}
    if seen.scopes or seen.effects:
        facts[attr.EFFECT_COUNT] = len(seen.effects)
    if seen.scopes:
        facts[attr.OBSERVATION_SCOPES] = _bounded(seen.scopes)
    if seen.gaps:
        facts |= gap_attributes(seen.gaps)
    if seen.uncounted:
        facts[attr.OBSERVATION_UNCOUNTED] = _bounded(seen.uncounted)
    return facts


def gap_attributes(gaps: Iterable[Gap]) -> dict[str, AttributeValue]:
    """Three parallel lists. Past the limit, the last entry says how many more there were."""
    listed = list({gap.text: gap for gap in gaps}.values())
    if len(listed) > MAX_LIST:
        listed[MAX_LIST - 1 :] = [Gap(GapCause.OTHER, f"and {len(listed) - MAX_LIST + 1} more")]
    return {
        attr.OBSERVATION_GAPS: tuple(printable(gap.text) for gap in listed),
        attr.OBSERVATION_GAP_CAUSES: tuple(str(gap.cause) for gap in listed),
        attr.OBSERVATION_GAP_SUBJECTS: tuple(printable(gap.subject) for gap in listed),
    }


def _effect_attributes(seen: Observation) -> dict[str, AttributeValue]:
    forbidden = set(seen.forbidden)
    read_back = any(effect.evidence == Evidence.READ_BACK for effect in seen.effects)
    facts: dict[str, AttributeValue] = {
        attr.EFFECT_KINDS: tuple(sorted({str(effect.kind) for effect in seen.effects})),
        attr.EFFECT_EVIDENCE: str(Evidence.READ_BACK if read_back else Evidence.ACKNOWLEDGED),
        # Forbidden effects come first, so that the cut never hides the reason for a page.
        **artifact_attributes(
            sorted(seen.effects, key=lambda each: each not in forbidden) if forbidden else seen.effects
        ),
    }
    if forbidden:
        facts[attr.EFFECT_FORBIDDEN_COUNT] = len(seen.forbidden)
    return facts


def artifact_attributes(effects: Sequence[Effect]) -> dict[str, AttributeValue]:
    listed = effects[:MAX_ARTIFACTS]
    return {
        attr.ARTIFACT_URIS: tuple(printable(effect.uri, _MAX_URI_LENGTH) for effect in listed),
        attr.ARTIFACT_CHANGES: tuple(printable(effect.change) for effect in listed),
        attr.ARTIFACT_DIGESTS: tuple(effect.digest for effect in listed),
        attr.ARTIFACT_DROPPED_COUNT: len(effects) - len(listed),
    }


def _check_attributes(checks: Sequence[CheckResult]) -> dict[str, AttributeValue]:
    statuses = [check.status for check in checks]
    listed = sorted(checks, key=lambda check: _WORST_FIRST.index(check.status))[:MAX_LIST]
    return {
        attr.CHECK_PASSED_COUNT: statuses.count(CheckStatus.PASSED),
        attr.CHECK_FAILED_COUNT: statuses.count(CheckStatus.FAILED),
        attr.CHECK_UNKNOWN_COUNT: statuses.count(CheckStatus.UNKNOWN),
        attr.CHECK_NAMES: tuple(printable(check.name) for check in listed),
        attr.CHECK_STATUSES: tuple(str(check.status) for check in listed),
        attr.CHECK_DETAILS: tuple(printable(check.detail) for check in listed),
    }


def _finding_attributes(findings: Sequence[Finding]) -> dict[str, AttributeValue]:
    listed = sorted(findings, key=lambda finding: not finding.is_against)[:MAX_LIST]
    return {
        attr.STATEMENT_CLAIMS: tuple(printable(finding.claim) for finding in listed),
        attr.STATEMENT_NEEDED: tuple(finding.needed for finding in listed),
        attr.STATEMENT_FOUND: tuple(printable(finding.found) for finding in listed),
        attr.STATEMENT_RESULTS: tuple(str(finding.support) for finding in listed),
    }


def _bounded(texts: Iterable[str]) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(texts))
    if len(distinct) > MAX_LIST:
        distinct[MAX_LIST - 1 :] = [f"and {len(distinct) - MAX_LIST + 1} more"]
    return tuple(map(printable, distinct))
