"""An MCP server over stdio that has no effectspan in it."""

from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("files", log_level="CRITICAL")


@server.tool(annotations=ToolAnnotations(open_world_hint=False))
def write(path: str) -> str:
    if path:
        Path(path.replace("|", "/")).write_text("x")
    return "ok"


@server.tool()
def send() -> str:
    return "ok"


if __name__ == "__main__":
    server.run()
