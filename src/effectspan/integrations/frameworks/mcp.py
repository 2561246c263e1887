"""MCP. A server reports what its tools did, and a client counts that for its run."""

from effectspan.integrations.frameworks import _mcp_client, _mcp_server
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    _mcp_server.install(patches)
    _mcp_client.install(patches)
