"""`Check`, which every check extends, and what a check may consult."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from effectspan.model.effects import CheckResult, Effect, Observation
from effectspan.model.values import CheckStatus
from effectspan.observers.files.watch import FileChanges
from effectspan.parsing.globs import Glob


@dataclass(frozen=True, slots=True)
class CheckContext:
    """What a check may consult once the run has ended."""

    cwd: str
    observation: Observation
    file_changes: Callable[[], FileChanges]
    """The run's net changes to watched files. Every call but the first looks again."""
    unseen: Sequence[str] = ()
    """Why tool calls may have had effects that in-process observers missed."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """To lay over the environment of any command that the check runs."""
    result: object = None
    """What the framework's run gave its caller. None if there is no such thing."""


class Check(ABC):
    """Something that must hold after a run. One instance serves many runs at once, so it keeps no state.

    If a method raises or runs out of time, the result is unknown. One that demands a change reports the changes that
    it saw as `effects`: a run with no effect at all is `zero_effect`, whatever passed.
    """

    name: str
    """What is expected, in a few words. It is exported, so it holds no content and no secret."""
    demands_change: bool = True
    """Such a check makes an effect `required`, and what it reads is part of the run's scope."""
    forbids_change: bool = False
    """Such a check is asked even when the run did not finish."""
    within: float = 0
    """Seconds to keep asking while it doesn't pass."""
    timeout: float | None = 30
    """Seconds for one answer."""
    globs: tuple[Glob, ...] = ()
    """Files that the file observer must watch for it."""

    def before(self, cwd: str) -> Any:
        """Read whatever `after` needs to tell this run's work from what was already there."""
        return None

    @abstractmethod
    def after(self, before: Any, aftermath: CheckContext) -> CheckResult: ...

    def covers(self, effect: Effect) -> bool:
        """Whether an effect that a tool call was seen to have is on the system that this check reads."""
        return False

    def patience(self, seen: Observation) -> float:
        """Seconds to keep asking after a run of which this was seen."""
        return self.within

    def passed(self, detail: str = "", *, effects: Iterable[Effect] = ()) -> CheckResult:
        return CheckResult(self.name, CheckStatus.PASSED, detail, effects=tuple(effects))

    def failed(self, detail: str, *, values: str = "", effects: Iterable[Effect] = ()) -> CheckResult:
        return CheckResult(self.name, CheckStatus.FAILED, detail, values, tuple(effects))

    def unknown(self, detail: str) -> CheckResult:
        return CheckResult(self.name, CheckStatus.UNKNOWN, detail)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"
