"""What observers and checks report."""

from dataclasses import dataclass, field

from effectspan.model.values import CheckStatus, EffectKind, Evidence, ObservationStatus


@dataclass(frozen=True, slots=True)
class Effect:
    """One net change to the world. Its fields are exported, so they hold no content and no credentials."""

    kind: EffectKind
    uri: str
    change: str
    """`created`, `modified`, `deleted`, or another past participle that suits the system."""
    evidence: Evidence = Evidence.READ_BACK
    digest: str = ""
    """The SHA-256 of the artifact as it was left, in hex, where that is known."""


@dataclass(slots=True)
class Observation:
    """What was seen of one run or tool call. With no `scopes`, nothing was observing."""

    scopes: list[str] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """Why a zero can't be trusted."""
    forbidden: list[Effect] = field(default_factory=list)
    """Those of `effects` that touched something that had to stay as it was."""
    uncounted: list[str] = field(default_factory=list)
    """Changes that were seen outside the scope, or that are noise. They only help the explanation."""

    @property
    def status(self) -> ObservationStatus:
        if not self.scopes:
            return ObservationStatus.NONE
        return ObservationStatus.PARTIAL if self.gaps else ObservationStatus.COMPLETE

    def merge(self, other: "Observation") -> None:
        self.scopes += other.scopes
        self.effects += other.effects
        self.gaps += other.gaps
        self.forbidden += other.forbidden
        self.uncounted += other.uncounted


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
