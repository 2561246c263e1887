"""`effectspan.tool`."""

from collections.abc import Callable
from functools import partial
from typing import Any, overload

from effectspan.model.errors import InputError
from effectspan.model.values import Expectation
from effectspan.parsing import arguments
from effectspan.runs.invocation import Invocation
from effectspan.runs.recorder import current_recorder
from effectspan.runs.tool_recorder import ToolRecorder
from effectspan.runs.wrapping import Function, wrap
from effectspan.settings import settings


@overload
def tool(function: Function, /, *, name: str | None = None, effects: str | None = None) -> Function: ...
@overload
def tool(*, name: str | None = None, effects: str | None = None) -> Callable[[Function], Function]: ...
def tool(function: Any = None, /, *, name: str | None = None, effects: str | None = None) -> Any:
    """Observe each call of a function as a tool call. Put it below the framework's own decorator.

    Args:
        name: By default, the function's.
        effects: `required` for a tool that must change something, `forbidden` for one that must not, or `optional`.
    """
    expectation = None if effects is None else arguments.choice("effects", effects, Expectation)
    if function is None:
        return partial(tool, name=name, effects=effects)
    if isinstance(function, type) or not (callable(function) or isinstance(function, classmethod)):
        raise InputError(
            f"effectspan.tool wraps a function, not {type(function).__name__}: put it below other tool decorators"
        )
    tool_name = arguments.text("name", name) if name else _name_of(function)
    settings.sees_tools = settings.wraps_tools = True

    def new_call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Invocation | None:
        hooked = current_recorder()
        if isinstance(hooked, ToolRecorder) and hooked.is_call_of(tool_name):
            hooked.declare(tool_name, expectation)
            return None
        return Invocation(ToolRecorder(tool_name, expectation, (*args, *kwargs.values()), parent=hooked, tool=function))

    return wrap(function, new_call, _note_result)


def _note_result(call: Invocation, result: object) -> None:
    if isinstance(call.recorder, ToolRecorder):
        call.recorder.returned = result


def _name_of(function: Any) -> str:
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))
