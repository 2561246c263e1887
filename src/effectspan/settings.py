"""What `instrument()` was told. `run` and `tool` work with these defaults when it was never called."""

from collections.abc import Callable
from dataclasses import dataclass, field

from opentelemetry.trace import TracerProvider

from effectspan.declarations.declaration import Declaration
from effectspan.store.folder import Store

ClaimReader = Callable[[str], str | None]
"""Takes an agent's final message, and gives a claim status, or None if it can't tell."""


@dataclass(slots=True)
class Settings:
    tracer_provider: TracerProvider | None = None
    defaults: Declaration = field(default_factory=Declaration)
    claim_reader: ClaimReader | None = None
    store: Store | None = None
    error_status: bool = False
    send_back: int = 0
    sees_tools: bool = False
    """Whether any tool in this process is wrapped or hooked, so that "no tool was called" means something."""
    wraps_tools: bool = False
    """Whether `effectspan.tool` is in use, which outlasts `uninstrument()`."""


settings = Settings()
