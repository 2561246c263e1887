"""What observers and checks report."""

from dataclasses import dataclass, field

from effectspan.model.values import CheckStatus, EffectKind, Evidence, ObservationStatus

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

    def __post_init__(self) -> None:
        # Users make these too. What is wrong must show here, inside their observer, and not when the span is written.
        if not all(isinstance(text, str) for text in (self.uri, self.change, self.digest)):
            raise TypeError("an effect's uri, change and digest must be text")
        object.__setattr__(self, "kind", _KINDS.get(self.kind, EffectKind.CUSTOM))
        object.__setattr__(self, "evidence", Evidence(self.evidence))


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

    def __post_init__(self) -> None:
        if not all(isinstance(effect, Effect) for effect in self.effects):
            raise TypeError("a check's effects must each be an Effect")
        object.__setattr__(self, "status", CheckStatus(self.status))
        object.__setattr__(self, "detail", str(self.detail))
