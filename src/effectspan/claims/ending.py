"""What an agent's output says about how it ended."""

from dataclasses import dataclass

from effectspan.model.values import FinishReason


@dataclass(frozen=True)
class Ending:
    """An agent's final message, and why it stopped. Each is None when the output doesn't tell."""

    message: str | None = None
    finish_reason: FinishReason | None = None
