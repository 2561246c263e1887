"""What tools keep inside LangGraph itself: in the graph's state, as Deep Agents keeps its files, or in its store."""

from collections.abc import Iterable
from typing import Any

from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.context.patching import Patches
from effectspan.integrations import hook_points
from effectspan.integrations.agent_runs import guarded
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.model.effects import Effect
from effectspan.model.gaps import Gap
from effectspan.model.values import EffectKind, Evidence, GapCause
from effectspan.observers.state import handed, snapshots

# The conversation, the agent's plan and the graph's own steering.
_NOT_WORK = ("messages", "todos", "structured_response", "jump_to", "remaining_steps", "is_last_step")
_PENDING = Gap(GapCause.UNCONFIRMED_WRITE, "returned an update of the graph's state, which is compared for the run")


def install(patches: Patches) -> None:
    """A store that is a database is observed as one, but one that batches writes them from a task of its own."""
    hook_points.wrap(patches, _storing, "langgraph.store.memory:InMemoryStore._apply_put_ops")
    for name in ("aput", "adelete"):
        hook_points.wrap(patches, _batching, f"langgraph.store.base.batch:AsyncBatchedBaseStore.{name}")


def value_of(loop: Any, key: str) -> Any:
    channel = loop.channels.get(key)
    return channel.get() if channel is not None and channel.is_available() else None


def whole(loop: Any) -> Any:
    """The graph's output, as `invoke` gives it."""
    keys = loop.output_keys
    if isinstance(keys, str):
        return value_of(loop, keys)
    return {key: value for key in keys if (value := value_of(loop, key)) is not None}


def is_work(key: object) -> bool:
    return isinstance(key, str) and key.isidentifier() and key not in _NOT_WORK and not key.startswith("_")


def configured_objects(config: Any) -> dict[str, object] | None:
    """What the application put in a config's `configurable`. A tool gets a copy, but of the same objects."""
    given = (config or {}).get("configurable", {})
    own = ("checkpoint_", "langgraph_")
    return {key: each for key, each in given.items() if is_work(key) and not key.startswith(own)} or None


class GraphState:
    """The keys of one run's state that tools write. Other nodes write theirs whether or not the job is done."""

    def __init__(self, run: Operation) -> None:
        self.loop: Any = None
        self._run = run
        self._before: dict[str, snapshots.Snapshot] | None = None
        self._writes: list[Any] = []

    def tools_will_write(self, writes: Any) -> None:
        """`writes` holds pairs of a key and a value, at the latest when the step ends and they are applied."""
        if self._before is None and self.loop:
            self._before = self._read(filter(is_work, self.loop.channels))
        self._writes.append(writes)

    def tool_returned(self, call: Operation, update: dict[str, Any]) -> None:
        """Whether an update changes the state shows only later, and only for the run."""
        if any(map(is_work, update)):
            call.note_gap(_PENDING.about(call.name))
            self.tools_will_write([(key, None) for key in update])

    def settle(self) -> None:
        written = {key for writes in self._writes for key, _ in writes}
        if before := {key: snapshot for key, snapshot in (self._before or {}).items() if key in written}:
            handed.report(self._run, "graph", GraphState, before, self._read(before))
        self.loop = None

    def _read(self, keys: Iterable[str]) -> dict[str, snapshots.Snapshot]:
        return snapshots.of_fields({key: value_of(self.loop, key) for key in keys})


def _storing(wrapped: Any, store: Any, args: Arguments, kwargs: Keywords) -> Any:
    changes = []
    with guarded("reading a write to a store"):
        for (namespace, key), put in args[0].items():
            if put.value is not None or key in store._data.get(namespace, ()):
                changes.append("deleted" if put.value is None else "modified")
    result = wrapped(*args, **kwargs)
    _acknowledged(*changes)
    return result


async def _batching(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    result = await wrapped(*args, **kwargs)
    _acknowledged("deleted" if wrapped.__name__ == "adelete" else "modified")
    return result


def _acknowledged(*changes: str) -> None:
    """Namespaces and keys name users, and are left out."""
    with guarded("reading a write to a store"):
        if (call := operations.current_call()) and not call.only_reads:
            for change in changes:
                call.add_effect(Effect(EffectKind.CUSTOM, handed.uri("store"), change, Evidence.ACKNOWLEDGED))
