"""What observers and checks report."""

from dataclasses import dataclass, field, replace

from effectspan.model.gaps import Gap
from effectspan.model.values import CheckStatus, EffectKind, Evidence, GapCause, ObservationStatus

_KINDS = {kind.value: kind for kind in EffectKind}


@dataclass(frozen=True, slots=True)
class Effect:
    """One net change to the world. Its fields are exported, so they hold no content and no credentials."""

    kind: str
    """`file`, `git`, `db`, `http` or `message`. Any other word becomes `custom`."""
    uri: str
    change: str = "modified"
    """`created`, `modified`, `deleted`, or another past participle that suits the system."""
    evidence: str = Evidence.READ_BACK
    """`read_back` if the state was read, and `acknowledged` if the other system only confirmed a request."""
    digest: str = ""
    """The SHA-256 of the artifact as it was left, in hex, where that is known."""
    exact_uri: str = field(default="", repr=False, compare=False, kw_only=True)
    """The URI before parts of it were masked, for checks to match. Unlike the rest, it stays in this process."""

    def __post_init__(self) -> None:
        # Users make these too. What is wrong must show here, inside their observer, and not when the span is written.
        if not (isinstance(self.uri, str) and isinstance(self.change, str) and isinstance(self.digest, str)):
            raise TypeError("an effect's uri, change and digest must be text")
        if type(self.kind) is not EffectKind:
            object.__setattr__(self, "kind", _KINDS.get(self.kind, EffectKind.CUSTOM))
        if type(self.evidence) is not Evidence:
            object.__setattr__(self, "evidence", Evidence(self.evidence))


@dataclass(frozen=True, slots=True)
class CheckResult:
    """The answer of one check."""

    name: str
    """What was expected, in a few words."""
    status: CheckStatus
    detail: str = ""
    """What was found. It is exported, so it holds no content."""
    values: str = field(default="", repr=False)
    """The expected and the found values. They are content, so they stay in this process."""
    effects: tuple[Effect, ...] = ()
    """What the check itself saw change. Each counts unless an observer already counted its URI."""
    forbidden: tuple[Effect, ...] = field(default=(), repr=False, kw_only=True)
    """What the check saw change that had to stay as it was. Each counts, as a forbidden effect."""

    def __post_init__(self) -> None:
        if not all(isinstance(effect, Effect) for effect in (*self.effects, *self.forbidden)):
            raise TypeError("a check's effects must each be an Effect")
        object.__setattr__(self, "status", CheckStatus(self.status))
        object.__setattr__(self, "detail", str(self.detail))


@dataclass(frozen=True, slots=True)
class Observation:
    """What was seen of one run or tool call. With no `scopes`, nothing was observing."""

    scopes: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()
    gaps: tuple[Gap, ...] = ()
    """Why a zero can't be trusted."""
    forbidden: tuple[Effect, ...] = ()
    """Those of `effects` that touched something that had to stay as it was."""
    uncounted: tuple[str, ...] = ()
    """Changes that were seen outside the scope, or that are noise. They only help the explanation."""
    blind_forbids: tuple[Gap, ...] = ()
    """Why something that had to stay as it was could not be observed."""

    @property
    def status(self) -> ObservationStatus:
        if not self.scopes:
            return ObservationStatus.NONE
        return ObservationStatus.PARTIAL if self.gaps else ObservationStatus.COMPLETE

    def __add__(self, other: "Observation") -> "Observation":
        return Observation(
            self.scopes + other.scopes,
            self.effects + other.effects,
            self.gaps + other.gaps,
            self.forbidden + other.forbidden,
            self.uncounted + other.uncounted,
            self.blind_forbids + other.blind_forbids,
        )

    def with_gaps(self, *gaps: Gap) -> "Observation":
        return replace(self, gaps=self.gaps + gaps) if gaps else self

    def with_result(self, result: CheckResult) -> "Observation":
        """The observation with what a check saw change. This is the one place where an effect is counted once."""
        known = {effect.uri for effect in self.effects}
        new = (effect for effect in (*result.effects, *result.forbidden) if effect.uri not in known)
        read_back = {effect.uri for effect in result.effects if effect.evidence == Evidence.READ_BACK}
        confirmed = (
            replace(each, evidence=Evidence.READ_BACK) if each.uri in read_back else each for each in self.effects
        )
        effects = (*confirmed, *new)
        off_limits = {effect.uri for effect in (*self.forbidden, *result.forbidden)}
        forbidden = {effect.uri: effect for effect in effects if effect.uri in off_limits}
        seen = replace(self, effects=effects, forbidden=tuple(forbidden.values()))
        if result.status == CheckStatus.UNKNOWN:  # What it reads is in scope, and was not seen.
            return seen.with_gaps(Gap(GapCause.UNANSWERED_CHECK, f"{result.name}: {result.detail}"))
        return seen
