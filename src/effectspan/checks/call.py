"""The `Call` check, which is what a function in `expect` becomes."""

import inspect
import os
import pkgutil
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import quote

from effectspan.checks.base import Check, CheckContext
from effectspan.interruptions import pass_on, suppress
from effectspan.model.effects import CheckResult, Effect
from effectspan.model.errors import InputError
from effectspan.model.values import CheckStatus, EffectKind
from effectspan.parsing import arguments

# What reading something that isn't there yet raises. Any other error leaves it open whether it was there.
_NOT_THERE_YET = (LookupError, FileNotFoundError, TypeError, AttributeError)


class Call(Check):
    """Holds when `function()` is true. If it was false before the run, that is an effect.

    Args:
        function: Sync or async, with no arguments, or its name as `"module:function"`. It runs in another thread.
            One whose parameter is named `result` is given the run's result, and is called only after the run.
            A failed `assert` is false. None, or any other exception, is unknown.
        name: Exported. By default the function's.
        demands_change: With False it is only called after the run, and implies nothing, like `Command`.
        within: Seconds to keep asking after the run has ended.
        timeout: Seconds for one answer.
    """

    def __init__(
        self,
        function: Callable[..., Any] | str,
        *,
        name: str | None = None,
        demands_change: bool = True,
        within: float = 0,
        timeout: float = 30,
    ) -> None:
        self._function = _usable(function)
        self.name = _name_of(function) if name is None else arguments.text("name", name)
        self.demands_change = arguments.flag("demands_change", demands_change)
        self.within = arguments.seconds("within", within)
        self.timeout = arguments.time_limit(timeout)

    def covers(self, effect: Effect) -> bool:
        """What it reads isn't known. Files have a scope of their own."""
        return not effect.uri.startswith("file:")

    def before(self, cwd: str) -> CheckStatus | None:
        try:
            if self.demands_change and _takes_the_result(self._resolved()):
                return CheckStatus.FAILED
            return self._answer().status if self.demands_change else None
        except _NOT_THERE_YET:
            pass_on()
            return CheckStatus.FAILED

    def after(self, before: CheckStatus | None, aftermath: CheckContext) -> CheckResult:
        result = self._answer(aftermath.result)
        if result.status != CheckStatus.PASSED or before is None:
            return result
        if before == CheckStatus.PASSED:
            return self.passed("it held before the run too")
        is_counted = any(not effect.uri.startswith("check:") for effect in aftermath.observation.effects)
        return self.passed(effects=[] if is_counted else [Effect(EffectKind.CUSTOM, f"check:{quote(self.name)}")])

    def _resolved(self) -> Any:
        return pkgutil.resolve_name(self._function) if isinstance(self._function, str) else self._function

    def _answer(self, result: object = None) -> CheckResult:
        function = self._resolved()
        if _takes_the_result(function):
            if result is None:
                return self.unknown("the run gave no result")
            function = partial(function, result=result)
        try:
            answer = function()
            if inspect.isawaitable(answer):
                import asyncio

                answer = asyncio.run(_awaited(answer))
        except AssertionError as error:
            return self.failed("an assertion failed", values=str(error))
        if answer is None or inspect.isgenerator(answer) or inspect.isasyncgen(answer):
            return self.unknown(f"it returned {'None' if answer is None else 'a generator'}, and not true or false")
        return self.passed() if answer else self.failed("it returned false", values=f"expected true, found {answer!r}")


async def _awaited(answer: Awaitable[Any]) -> Any:
    return await answer


def _takes_the_result(function: Any) -> bool:
    with suppress(TypeError, ValueError):
        parameter = inspect.signature(function).parameters.get("result")
        return parameter is not None and parameter.default is parameter.empty
    return False


def _usable(function: Any) -> Any:
    if isinstance(function, str) and re.fullmatch(r"[\w.]+:[\w.]+", function):
        return function
    if not callable(function):
        raise InputError('a call check takes a function, or its name as "module:function"')
    try:
        inspect.signature(function).bind(**{"result": None} if _takes_the_result(function) else {})
    except TypeError:
        pass_on()
        how = "with no arguments, or with one named result"
        raise InputError(f"{_name_of(function)} is called {how}: use a lambda or a partial") from None
    except ValueError:
        pass_on()  # Some builtins have no signature.
    return function


def _name_of(function: Any) -> str:
    """A function's name for export. It is never the repr, which shows a partial's arguments."""
    if isinstance(function, str):
        return function
    function = getattr(function, "func", function)
    name = str(getattr(function, "__name__", type(function).__name__))
    if name == "<lambda>":
        return f"lambda at {os.path.basename(function.__code__.co_filename)}:{function.__code__.co_firstlineno}"
    return name
