"""An MCP server that is a child of this process. What its tools do to local files can be seen without its help."""

from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from typing import Any
from weakref import WeakKeyDictionary

from effectspan.context.forks import cached_property
from effectspan.context.operations import Operation, muted
from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.integrations.frameworks.mcp.fields import field
from effectspan.model.values import GapCause
from effectspan.observers.commands import lasting
from effectspan.observers.commands.lasting import LastingChild
from effectspan.observers.files.unseen import files_held_open
from effectspan.observers.places import native, visits
from effectspan.observers.places.counters import read_counter
from effectspan.runtime import runtime

# These only relay the conversation to a server whose files and counters are elsewhere.
_RELAYS = frozenset({"docker", "podman", "nerdctl", "kubectl", "ssh", "wsl"})

_started: ContextVar["list[LocalServer] | None"] = ContextVar("effectspan.mcp_server", default=None)
"""The server that this task has just started, until the session that is opened next takes it."""
_servers: WeakKeyDictionary[Any, "LocalServer"] = WeakKeyDictionary()
_annotations = runtime.add("local MCP servers' tools", dict[tuple[str, ...], dict[str, Any]](), reset=dict.clear)
"""By the server's command, since some clients list the tools in one process and call each in another."""


def install(patches: Patches) -> None:
    patches.wrap(import_module("mcp.client.stdio"), "_create_platform_compatible_process", _starting)
    patches.wrap(import_module("mcp.client.session").ClientSession, "__init__", _opening_a_session)


def server_of(session: Any) -> "LocalServer | None":
    return _servers.get(session)


async def _starting(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    process = await wrapped(*args, **kwargs)
    with Guard("following an MCP server"):
        if child := lasting.children.get(process.pid):
            child.is_announced = True
            _started.set([LocalServer(child)])
    return process


def _opening_a_session(wrapped: Any, session: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (waiting := _started.get()) and not (server := waiting.pop()).child.has_ended:
        _servers[session] = server
    return wrapped(*args, **kwargs)


class LocalServer:
    def __init__(self, child: LastingChild) -> None:
        self.child = child

    def note_tools(self, tools: Iterable[Any]) -> None:
        _annotations.setdefault(tuple(self.child.argv), {}).update({tool.name: tool.annotations for tool in tools})

    def hint(self, tool: str, name: str) -> object:
        """One of a tool's annotations."""
        return field(_annotations.get(tuple(self.child.argv), {}).get(tool), name)

    @cached_property
    def family(self) -> list[int]:
        """A launcher such as npx or uvx leaves the work to a child of its own."""
        return [self.child.pid, *lasting.descendants(self.child.pid)]

    def written(self) -> tuple[object, ...] | None:
        """Differs whenever the server has written to a disk, or to a file that it holds open. None without /proc."""
        counts = [read_counter(pid, b"write_bytes") for pid in self.family]
        held = [path for pid in self.family for path, file in files_held_open(pid).items() if file.descriptor > 2]
        return None if counts[0] is None else (*counts, *map(native.stamp, held))

    def is_connected(self) -> bool:
        import psutil

        for pid in self.family:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                connections = getattr(process, "net_connections", None) or process.connections  # before psutil 6
                if process.name() in _RELAYS or connections("inet"):
                    return True
        return False


class LocalCall:
    """One call of a local server's tool. Make it before the request is sent."""

    def __init__(self, server: LocalServer, tool: str, arguments: object, call: Operation) -> None:
        self._server, self._tool, self._call = server, tool, call
        with muted():
            self._visit = visits.look_at(call, server.child.surroundings(list(native.texts_in([arguments]))))
            self._is_closed = server.hint(tool, "open_world_hint") is False
            self._written = server.written() if self._visit and self._is_closed else None

    def settle(self, result: Any) -> bool:
        """Whether all that it can have done shows in the places that are being looked at."""
        if self._visit is None or not self._is_closed or result is None:
            return False
        failed = field(result, "is_error")
        self._visit.is_thorough = True
        with muted():
            is_quiet = self._written is not None and self._written == self._server.written()
            if not failed and (not is_quiet or self._server.is_connected()):
                doubt = "ran on an MCP server that may have written elsewhere"
                self._visit.doubts.append(partial(self._call.add_gap, GapCause.NO_REPORT, doubt))
        return True
