"""What was expected, and whether it holds. Each kind of check is one module."""

KINDS = {"file": "File"}
"""For each key that starts a check's table in effectspan.toml, the class in the module of that name."""
