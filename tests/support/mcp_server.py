"""An MCP server for tests. As a program it serves stdio, with effectspan unless its argument is `plain`."""

import subprocess
import sys
from pathlib import Path

import anyio
from mcp import MCPError
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations

READ_ONLY = ToolAnnotations(read_only_hint=True)


def new_server():
    server = MCPServer("reports", log_level="CRITICAL")

    @server.tool()
    def write(text: str, path: str = "out/report.md") -> str:
        Path(path).write_text(text)
        return "ok"

    @server.tool()
    async def remove(path: str = "out/report.md") -> str:
        Path(path).unlink()
        return "ok"

    @server.tool()
    def pretend(text: str = "") -> str:
        return "ok"

    @server.tool()
    def shell() -> str:
        subprocess.run(["sh", "-c", "hostname > out/report.md"], check=True)
        return "ok"

    @server.tool(annotations=READ_ONLY)
    def search() -> str:
        return subprocess.run(["ls"], capture_output=True, text=True, check=True).stdout

    @server.tool()
    def write_and_fail() -> str:
        Path("out/report.md").write_text("half")
        raise OSError("the disk is full")

    @server.tool()
    def ask_then_write(context: Context) -> str | InputRequiredResult:
        return write("x") if context.request_state else InputRequiredResult(request_state="asked")

    @server.tool()
    def protocol_error() -> str:
        raise MCPError(code=-32000, message="no")

    @server.tool()
    async def hang() -> str:
        Path("started.log").touch()
        await anyio.sleep_forever()

    @server.tool()
    def with_meta(meta: dict) -> CallToolResult:
        return CallToolResult(content=[TextContent(type="text", text="ok")], _meta=meta)

    return server


if __name__ == "__main__":
    if sys.argv[1:] != ["plain"]:
        import effectspan

        effectspan.instrument(store=sys.argv[1] if sys.argv[1:] else None)
    new_server().run()
