"""asyncio starts its processes through `Popen`, but waits for them and reads them by itself."""

from asyncio.subprocess import Process
from typing import Any

from effectspan.observers.commands import children
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    for name in ("wait", "communicate"):
        patches.wrap(Process, name, lambda wrapped, process, args, kwargs: _noting(process, wrapped, args, kwargs))


async def _noting(process: Any, wrapped: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    popen = process._transport.get_extra_info("subprocess")
    result = await wrapped(*args, **kwargs)
    children.note_status(popen, process.returncode)
    if isinstance(result, tuple):
        children.note_output(popen, result)
    return result
