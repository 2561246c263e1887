"""The rule: a pure function from a span's facts to its verdict."""

from collections.abc import Mapping
from typing import Any

from effectspan.model import attributes as attr
from effectspan.model.values import ClaimSource, ClaimStatus, Expectation, FinishReason, ObservationStatus, Verdict

FLAGGED = frozenset({Verdict.ZERO_EFFECT, Verdict.CONTRADICTED, Verdict.FORBIDDEN_EFFECT, Verdict.STOPPED_SHORT})
GOOD = frozenset({Verdict.VERIFIED, Verdict.CHANGED, Verdict.NO_CHANGE})

_LISTED_VALUES: dict[str, frozenset[str]] = {
    attr.FINISH_REASON: frozenset(FinishReason),
    attr.CLAIM_STATUS: frozenset(ClaimStatus),
    attr.CLAIM_SOURCE: frozenset(ClaimSource),
    attr.EXPECTATION: frozenset(Expectation),
    attr.OBSERVATION_STATUS: frozenset(ObservationStatus),
}
_COUNTS = (
    attr.EFFECT_COUNT,
    attr.EFFECT_FORBIDDEN_COUNT,
    attr.CHECK_PASSED_COUNT,
    attr.CHECK_FAILED_COUNT,
    attr.CHECK_UNKNOWN_COUNT,
)


def judge(attributes: Mapping[str, Any]) -> Verdict:
    """The verdict for a mapping of full `gen_ai.work.*` attribute names. The first matching row wins."""
    fact = attributes.get
    finish = fact(attr.FINISH_REASON)
    if finish is None or malformed_fact(attributes):
        return Verdict.UNKNOWN

    claim, expectation, count = fact(attr.CLAIM_STATUS), fact(attr.EXPECTATION), fact(attr.EFFECT_COUNT)
    owed = is_owed(expectation, claim, fact(attr.CLAIM_SOURCE))
    changed = bool(count)
    trusted_zero = count == 0 and fact(attr.OBSERVATION_STATUS) == "complete"

    if fact(attr.EFFECT_FORBIDDEN_COUNT) or (expectation == "forbidden" and changed):
        return Verdict.FORBIDDEN_EFFECT
    if finish == "paused":
        return Verdict.PAUSED
    if finish in ("limit", "refused") and owed:
        return Verdict.STOPPED_SHORT
    if finish != "success":
        return Verdict.INCOMPLETE if changed else Verdict.FAILED
    if owed and trusted_zero:
        return Verdict.ZERO_EFFECT
    if fact(attr.CHECK_FAILED_COUNT):
        return Verdict.CONTRADICTED
    if fact(attr.CHECK_UNKNOWN_COUNT) or not (changed or trusted_zero):
        return Verdict.UNKNOWN
    if fact(attr.CHECK_PASSED_COUNT):
        return Verdict.VERIFIED
    if claim in ("gave_up", "in_progress"):
        return Verdict.INCOMPLETE if changed else Verdict.FAILED
    return Verdict.CHANGED if changed else Verdict.NO_CHANGE


def is_owed(expectation: str | None, claim: str | None, claim_source: str | None) -> bool:
    """Whether the work had to have an effect."""
    if claim == "nothing_to_do" and claim_source == "explicit":
        return False
    if expectation is None:
        return claim in ("done", "in_progress", None)
    return expectation == "required" or (expectation == "optional" and claim == "done")


def malformed_fact(attributes: Mapping[str, Any]) -> str | None:
    """The name of the first fact that the rule reads and that is mistyped, negative or not a listed value."""
    for name, listed in _LISTED_VALUES.items():
        value = attributes.get(name)
        if value is not None and not (isinstance(value, str) and value in listed):
            return name
    for name in _COUNTS:
        value = attributes.get(name)
        if value is not None and (not isinstance(value, int) or isinstance(value, bool) or value < 0):
            return name
    return None
