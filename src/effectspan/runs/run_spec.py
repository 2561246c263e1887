"""What is known of a run before it starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from effectspan.declarations.declaration import Declaration
from effectspan.otlp.spans import SpanRecord
from effectspan.settings import ClaimReader, VerdictListener


@dataclass(frozen=True, slots=True)
class RunSpec:
    """What a `RunRecorder` is made from."""

    name: str
    declaration: Declaration
    defaults: Declaration = field(default_factory=Declaration)
    """They hold only for the outermost run of a process."""
    claim_reader: ClaimReader | None = None
    stands_alone: bool = False
    """Whether it needs a verdict of its own inside another run, even if it declares nothing."""
    cwd: str | None = None
    retry_of: SpanRecord | None = None
    """The earlier attempt."""
    program: str | None = None
    """The executable's name, for an agent that is a command."""
    adds_up: bool = False
    """Whether nobody chose its `watch`, so that what the runs in its command observed counts too."""
    is_a_turn: bool = False
    """Whether it is one turn of a coding agent's conversation, whose message may speak of earlier ones."""
    is_a_trial: bool = False
    """Whether it is one of a set of trials, which say nothing of the job's habits."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """To lay over the environment of the commands that its checks run."""
    on_verdict: VerdictListener | None = None
