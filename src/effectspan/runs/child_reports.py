"""What the runs directly inside a run say about how the whole ended, and what those in a child process observed."""

from collections.abc import Mapping
from typing import Any

from effectspan.model import attributes as attr
from effectspan.model.effects import Effect, Observation
from effectspan.model.explanation import gaps, strings
from effectspan.model.facts import Claim
from effectspan.model.gaps import REPEATED_CLAIM, UNREAD_MESSAGE, Gap
from effectspan.model.values import ClaimSource, ClaimStatus, EffectKind, Evidence, FinishReason, GapCause
from effectspan.model.verdict import malformed_fact
from effectspan.observers.files.paths import path_of
from effectspan.observers.files.scope import FileScope
from effectspan.observers.sql.addresses import file_of

# These end without an exception or an exit status, so the outer run has no other way to learn of them.
_QUIET_ENDINGS = (FinishReason.LIMIT, FinishReason.REFUSED, FinishReason.PAUSED)
_SCHEMES = {"file": EffectKind.FILE, "git": EffectKind.GIT, "http": EffectKind.HTTP, "https": EffectKind.HTTP}


class ChildReports:
    """The endings and claims of the runs directly inside one run."""

    def __init__(self) -> None:
        self._last_ending: object = None
        self._has_subruns = False
        self.doubt: Gap | None = None
        """Why the last one's message doesn't tell whether an effect is owed."""
        self._claims: dict[tuple[object, object], Claim | None] = {}
        self._effects: dict[str, Effect] = {}
        self._gaps: list[Gap] = []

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

    def add_evidence(self, facts: Mapping[str, Any]) -> None:
        """A span lists the kinds of its effects apart from their URIs, so each one's kind is told from its scheme."""
        others = [kind for kind in strings(facts, attr.EFFECT_KINDS) if kind not in _SCHEMES.values()]
        columns = (strings(facts, name) for name in (attr.ARTIFACT_URIS, attr.ARTIFACT_CHANGES, attr.ARTIFACT_DIGESTS))
        for uri, change, digest in zip(*columns, strict=False):
            kind = _SCHEMES.get(uri.partition(":")[0].partition("+")[0]) or next(iter(others), EffectKind.CUSTOM)
            evidence = Evidence.READ_BACK if kind in (EffectKind.FILE, EffectKind.GIT) else Evidence.ACKNOWLEDGED
            self._effects[uri] = Effect(kind, uri, change, evidence, digest)
        self._gaps += [gap for gap in gaps(facts) if gap.cause not in (GapCause.NOT_OBSERVED, GapCause.MISSING_CLAIM)]

    def added_to(self, seen: Observation, files: FileScope) -> Observation:
        """`seen` with the evidence that was added. For the files that it watched itself, it has the last word."""

        def is_watched(uri: str) -> bool:
            local = uri[4:].rpartition("@")[0] if uri.startswith("git+") else file_of(uri) or uri
            return local.startswith("file://") and files.covers(path_of(local))

        known = {effect.uri for effect in seen.effects}
        effects = tuple(each for uri, each in self._effects.items() if uri not in known and not is_watched(uri))
        doubts = tuple(gap for gap in self._gaps if not (gap.subject.startswith("/") and files.covers(gap.subject)))
        return seen + Observation(effects=effects, gaps=doubts)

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
