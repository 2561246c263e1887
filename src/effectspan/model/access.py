"""What a tool is declared to do."""

from enum import Enum, auto


class ToolAccess(Enum):
    """A read tool leaves no gap, and a write tool must have an effect."""

    UNDECLARED = auto()
    READ = auto()
    WRITE = auto()

    def or_else(self, other: "ToolAccess") -> "ToolAccess":
        """This, unless it is undeclared."""
        return other if self is ToolAccess.UNDECLARED else self

    @classmethod
    def hinted(cls, read_only: object) -> "ToolAccess":
        """What a tool's own hint says. That it is not read-only doesn't make it a write tool."""
        return cls.READ if read_only else cls.UNDECLARED
