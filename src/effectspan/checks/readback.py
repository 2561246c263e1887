"""What checks have in common that read another system before and after a run, on a connection of their own."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import Any

from effectspan.checks.base import Check, CheckContext
from effectspan.checks.content import Content
from effectspan.model.effects import CheckResult, Effect, Observation
from effectspan.model.errors import InputError, Unreadable
from effectspan.model.text import counted
from effectspan.model.values import Evidence
from effectspan.parsing import arguments
from effectspan.parsing.arguments import Count

MAX_BYTES = 16 << 20
MAX_ITEMS = 100_000
LAG = 3.0
"""Seconds that a replica, a cache or an index may take to show a write that was acknowledged."""
ANY_BUT_ZERO = Count(1, None)


class ReadBack(Check):
    """A check that reads the state at `uri` before and after the run. A subclass gives `read` and `compare`."""

    kind: str
    uri: str
    timeout: float

    def __init__(self, within: float, timeout: float) -> None:
        self.within = arguments.seconds("within", within)
        self.timeout = arguments.time_limit(timeout)

    @abstractmethod
    def read(self, before: Any, cwd: str = ".") -> Any:
        """The state now. `before` is None the first time. Raises Unreadable."""

    @abstractmethod
    def compare(self, before: Any, after: Any, aftermath: CheckContext) -> CheckResult:
        """The result, from the states before and after the run. May raise Unreadable."""

    def before(self, cwd: str) -> Any:
        try:
            return self.read(None, cwd)
        except Unreadable as error:
            return error

    def after(self, before: Any, aftermath: CheckContext) -> CheckResult:
        if isinstance(before, Unreadable):
            return self.unknown(f"before the run, {before}")
        try:
            return self.compare(before, self.read(before, aftermath.cwd), aftermath)
        except Unreadable as error:
            return self.unknown(str(error))

    def covers(self, effect: Effect) -> bool:
        return effect.uri == self.uri

    def patience(self, seen: Observation) -> float:
        is_acknowledged = any(each.evidence == Evidence.ACKNOWLEDGED and self.covers(each) for each in seen.effects)
        return max(self.within, LAG) if is_acknowledged else self.within

    def effect(self, change: str, aftermath: CheckContext) -> list[Effect]:
        """If an observer saw the write, under whatever address, this confirms that one and adds none."""
        seen = [effect.uri for effect in aftermath.observation.effects if self.covers(effect)]
        return [Effect(self.kind, self.uri if self.uri in seen or not seen else seen[-1], change)]


class ValueReadBack(ReadBack):
    """A `ReadBack` for a system that holds either one value or a list of items at an address."""

    def __init__(self, content: Content, count: object, absent: object, within: float, timeout: float) -> None:
        super().__init__(within, timeout)
        self.content = content
        self.count = None if count is None else Count.parse("count", count)
        self.absent = arguments.flag("absent", absent)
        if self.absent and (content or self.count):
            raise InputError("absent can't be combined with what a value must hold, or with count")
        refuse_zero(self.count)

    def compare_values(self, before: str | None, after: str | None, aftermath: CheckContext) -> CheckResult:
        if after is None:
            effects = [] if before is None else self.effect("deleted", aftermath)
            if not self.absent:
                return self.failed("it does not exist", effects=effects)
            return self.passed("deleted", effects=effects) if effects else self.failed("it was absent before the run")
        change = "created" if before is None else "modified"
        changed = before is None or self.content.essence(before) != self.content.essence(after)
        if self.absent:
            return self.failed("it still exists")
        effects = self.effect(change, aftermath) if changed else []
        if fault := self.content.fault(after):
            return self.failed(fault.detail, values=fault.values, effects=effects)
        if not changed:
            return self.failed("it was like that before the run" if self.content else "it has not changed")
        return self.passed(change, effects=effects)

    def compare_items(self, before: Iterable[str], after: Iterable[str], aftermath: CheckContext) -> CheckResult:
        """Counts how many more items hold the content than did before."""
        earlier, later = Counter(before), Counter(after)
        new, gone = list((later - earlier).elements()), (earlier - later).elements()
        faults = [fault for item in new if (fault := self.content.fault(item))]
        grown = max(len(new) - len(faults) - sum(not self.content.fault(item) for item in gone), 0)
        effects = self.effect("modified", aftermath) if grown or later.total() > earlier.total() else []
        found, count = counted(grown, "new matching item" if self.content else "new item"), self.count or ANY_BUT_ZERO
        if grown in count:
            return self.passed(found, effects=effects)
        if faults and grown < count.least:
            detail = f"{found}, expected {count}; in another item, {faults[0].detail}"
            return self.failed(detail, values=faults[0].values, effects=effects)
        return self.failed(f"{found}, expected {count}", effects=effects)


def refuse_zero(count: Count | None) -> None:
    if count and count.most == 0:
        raise InputError('count must allow at least one; use effects="forbidden" for a run that must change nothing')


def missing_driver(extra: str) -> Unreadable:
    return Unreadable(f"its driver is not installed: install effectspan[{extra}]")
