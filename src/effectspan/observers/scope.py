"""What counts as the work of a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from effectspan.model.effects import Effect
from effectspan.observers.files.paths import file_uri
from effectspan.observers.files.scope import FileScope

TOOL_CALLS = "tool calls"
"""The scope's label when none is declared."""


@dataclass(frozen=True, slots=True)
class Scope:
    """The files and the other systems that were declared."""

    files: FileScope
    labels: tuple[str, ...] = ()
    """What was declared, for people. With none, the scope is whatever tool calls do."""
    systems: tuple[Callable[[Effect], bool], ...] = ()
    """For each declared system other than files: whether an effect is on it."""
    forbids_all: bool = False
    """Whether any effect is forbidden, so that even a read tool's writes matter."""


def labels_of(files: FileScope, others: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*map(file_uri, files.watch), *others]))
