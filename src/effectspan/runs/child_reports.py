"""What the runs directly inside a run say about how the whole ended."""

from collections.abc import Mapping
from typing import Any

from effectspan.model import attributes as attr
from effectspan.model.facts import Claim
from effectspan.model.gaps import REPEATED_CLAIM, UNREAD_MESSAGE, Gap
from effectspan.model.values import ClaimSource, ClaimStatus, FinishReason
from effectspan.model.verdict import malformed_fact

# These end without an exception or an exit status, so the outer run has no other way to learn of them.
_QUIET_ENDINGS = (FinishReason.LIMIT, FinishReason.REFUSED, FinishReason.PAUSED)


class ChildReports:
    """The endings and claims of the runs directly inside one run."""

    def __init__(self) -> None:
        self._last_ending: object = None
        self._has_subruns = False
        self.doubt: Gap | None = None
        """Why the last one's message doesn't tell whether an effect is owed."""
        self._claims: dict[tuple[object, object], Claim | None] = {}

    def add(self, facts: Mapping[str, Any]) -> None:
        if malformed_fact(facts):
            return
        # A pause that was resumed said nothing final.
        if self._last_ending == FinishReason.PAUSED:
            self._claims.pop((None, None), None)
        self._has_subruns |= attr.LEVEL in facts
        self._last_ending = facts.get(attr.FINISH_REASON)
        gaps = facts.get(attr.OBSERVATION_GAPS) or ()
        self.doubt = next((gap for gap in (UNREAD_MESSAGE, REPEATED_CLAIM) if gap.text in gaps), None)
        status, source = facts.get(attr.CLAIM_STATUS), facts.get(attr.CLAIM_SOURCE)
        reason = str(facts.get(attr.CLAIM_REASON, ""))
        claim = Claim(ClaimStatus(status), ClaimSource(source), reason) if status and source else None
        self._claims.pop((status, source), None)
        self._claims[status, source] = claim

    def finish_reason(self) -> FinishReason | None:
        return next((ending for ending in _QUIET_ENDINGS if ending == self._last_ending), None)

    def claim(self, *, from_subruns: bool) -> Claim | None:
        """Any `done` stands for the whole. Otherwise the last claim does, but all must agree on `nothing_to_do`."""
        if self._has_subruns and not from_subruns:  # A subrun speaks of its own job, and can't excuse the outer one.
            return None
        claims = list(self._claims.values())
        if done := next((claim for claim in claims if claim and claim.status is ClaimStatus.DONE), None):
            return done
        last = claims[-1] if claims else None
        return None if last and last.status is ClaimStatus.NOTHING_TO_DO and len(claims) > 1 else last
