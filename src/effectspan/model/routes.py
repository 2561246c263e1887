"""HTTP routes that users declare as reads or writes."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Route:
    text: str

    @classmethod
    def parse(cls, text: str) -> "Route":
        return cls(text)
