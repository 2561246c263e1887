"""An MCP server that any supported release can run. As a program it serves stdio, with effectspan."""

from pathlib import Path

from mcp.types import ToolAnnotations

try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer


def new_server():
    server = MCPServer("reports", log_level="CRITICAL")

    @server.tool()
    def write() -> str:
        Path("out/report.md").write_text("Total: 3")
        return "ok"

    @server.tool()
    def pretend() -> str:
        return "ok"

    @server.tool()
    def fail() -> str:
        raise OSError("the disk is full")

    @server.tool(annotations=ToolAnnotations(readOnlyHint=True))
    def search() -> str:
        return "nothing"

    return server


if __name__ == "__main__":
    import effectspan

    effectspan.instrument()
    new_server().run()
