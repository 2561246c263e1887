"""What `instrument()` was told. `run` and `tool` work with these defaults when it was never called."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from opentelemetry.trace import TracerProvider

from effectspan.declarations.declaration import Declaration
from effectspan.observers.files import noise
from effectspan.runtime import runtime
from effectspan.store import folder
from effectspan.store.folder import Store

ClaimReader = Callable[[str], str | None]
"""Takes an agent's final message, and gives a claim status, or None if it can't tell."""
VerdictListener = Callable[[Any], object]
"""Takes the recorder of a run that has ended."""


@dataclass(slots=True)
class Settings:
    """The options that hold for every run in this process."""

    tracer_provider: TracerProvider | None = None
    defaults: Declaration = field(default_factory=Declaration)
    claim_reader: ClaimReader | None = None
    store: Store | None = None
    keeps_undelivered: bool = True
    """Whether, with no store, a flagged run that could not be delivered goes to the default one."""
    is_command_line: bool = False
    """Whether this process is our own, which prints its verdicts and closes its providers itself."""
    on_verdict: VerdictListener | None = None
    owes_a_first_word: bool = False
    """Whether `instrument()` was called, and no run has ended since."""
    error_status: bool = False
    send_back: int = 0
    sees_tools: bool = False
    """Whether any tool in this process is wrapped or hooked, so that "no tool was called" means something."""
    wraps_tools: bool = False
    """Whether `effectspan.tool` is in use, which outlasts `uninstrument()`."""

    def reset(self) -> None:
        initial = Settings(sees_tools=self.wraps_tools, wraps_tools=self.wraps_tools)
        for each in fields(self):
            setattr(self, each.name, getattr(initial, each.name))

    def chosen_store(self) -> Store | None:
        """The store that runs are written to, or None: the library writes there only when asked to."""
        chosen = self.store or (Store.default() if os.environ.get(folder.VARIABLE) else None)
        if chosen:
            noise.declare_own(chosen.folder)
        return chosen


settings = runtime.add("settings", Settings(), reset=Settings.reset)
