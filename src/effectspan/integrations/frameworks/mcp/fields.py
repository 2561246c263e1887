"""Reads the fields of MCP's models, which MCP 2 renamed."""

_IN_MCP_1 = {"is_error": "isError", "open_world_hint": "openWorldHint", "read_only_hint": "readOnlyHint"}


def field(model: object, name: str) -> object:
    """`name` is MCP 2's. None if the model has no such field."""
    return getattr(model, name if hasattr(model, name) else _IN_MCP_1[name], None)
