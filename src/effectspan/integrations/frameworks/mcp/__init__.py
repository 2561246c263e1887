"""MCP. A server reports what its tools did, and a client counts that for its run."""

from effectspan.context.patching import Patches
from effectspan.integrations.frameworks.mcp import client, server, stdio


def install(patches: Patches) -> None:
    server.install(patches)
    client.install(patches)
    stdio.install(patches)
