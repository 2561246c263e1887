"""Files that native code wrote during a tool call. No patch sees that coming, so there is no before-image."""

import ctypes
import os
import stat
import struct
from collections import deque
from collections.abc import Container, Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from effectspan import clock
from effectspan.context.operations import Operation, open_operations
from effectspan.interruptions import pass_on
from effectspan.model.effects import Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.commands.footprint import mentioned_paths
from effectspan.observers.files import net_change, unseen, writes
from effectspan.observers.files.paths import file_uri, resolve
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import Change, FileChange, read_states, stamp_of
from effectspan.observers.files.survey import WAL
from effectspan.observers.git.ignore import IgnoredFrom
from effectspan.observers.places.folders import BUDGET
from effectspan.observers.state import snapshots
from effectspan.runtime import runtime

_MAX_ENTRIES = 10_000
_MAX_NAMED = 32
_WAKE_UP_BYTES = 64  # Event loops write a few to wake themselves.
_AT_FDCWD, _STATX_BTIME = -100, 0x800
_STATX = struct.Struct("I76xqI164x")  # the fields that were filled in, and the time of birth


class WritingPeriod(NamedTuple):
    """A tool call during which the process wrote to something."""

    tool: str
    run_id: int
    start_ns: int
    end_ns: int
    texts: tuple[str, ...]
    """Its arguments, some of which may name files."""
    reached_a_disk: bool
    unexplained: int | None
    """See `WriteCounts.unexplained_since`."""
    may_be_output: bool
    """See `WriteCounts.may_be_output_since`."""

    @property
    def shows_a_native_write(self) -> bool:
        return self.reached_a_disk and (self.unexplained or 0) > _WAKE_UP_BYTES

    def holds(self, moment_ns: int) -> bool:
        """A file from just before the call is suspected only when no known write explains the activity."""
        early = 0 if self.unexplained == 0 or not self.reached_a_disk else unseen.CLOCK_TICK_NS
        return self.start_ns - early <= moment_ns <= self.end_ns


_latest = runtime.add("the latest tool calls that wrote", deque[WritingPeriod](maxlen=256), reset=deque.clear)


def period_of(
    call: Operation, arguments: Iterable[object], reached_a_disk: bool, unexplained: int | None, *, may_be_output: bool
) -> WritingPeriod:
    texts = tuple(islice(texts_in(arguments), _MAX_NAMED))
    period = WritingPeriod(
        call.name, id(call.root), call.started, clock.time_ns(), texts, reached_a_disk, unexplained, may_be_output
    )
    _latest.append(period._replace(texts=()))
    return period


def texts_in(values: Iterable[Any], depth: int = 3) -> Iterator[str]:
    """The strings and paths among a tool's arguments, and in their lists, dictionaries and models."""
    for value in islice(values, 256):
        kind = type(value)  # `isinstance` asks for `__class__`, which makes a lazy object load.
        if issubclass(kind, str | os.PathLike):
            yield str(value)
        elif depth and issubclass(kind, dict):
            yield from texts_in(tuple(dict.values(value)), depth - 1)
        elif depth and issubclass(kind, list | tuple):
            yield from texts_in(value, depth - 1)
        elif depth and snapshots.is_record(value):
            yield from texts_in(snapshots.attributes_of(value).values(), depth - 1)


def observe(periods: list[WritingPeriod], since_ns: int, scope: FileScope, compared: Container[str]) -> Observation:
    """A new file is an effect, and so is a write to a store that native code holds open. Any other is a doubt."""
    held = unseen.files_held_open()
    named = list(mentioned_paths((text for period in periods for text in period.texts), [scope.cwd]))
    nearby = chain(*map(unseen.files_under, named), unseen.files_under(scope.cwd))
    changes: dict[str, Change] = {}
    gaps, uncounted, ignored = [], [], IgnoredFrom(scope.cwd)
    for candidate in chain(named, held, islice(nearby, _MAX_ENTRIES)):
        status = _status(candidate)
        period = status and next((each for each in periods if each.holds(status.st_ctime_ns)), None)
        if not (status and period) or not unseen.is_unaccounted(path := resolve(candidate), since_ns, scope):
            continue
        if path in compared or _is_a_neighbours(path, status, period):
            continue
        if path in ignored:
            uncounted.append(file_uri(path))
        elif change := _proven_change(path, status, period, is_a_store=path in held and held[path].is_read_too):
            changes[path] = change
        elif path not in held or held[path].is_read_too:
            gaps.append(
                Gap(GapCause.UNSEEN_WRITE, f"{path} was written during {period.tool}, with no earlier copy", path)
            )
    if not (changes or gaps or uncounted):
        evident = [period for period in periods if period.shows_a_native_write]
        changes = {path: Change.CREATED for period in evident for path in _made_further_off(period, since_ns, scope)}
        lost = () if changes else (period.tool for period in evident if not period.may_be_output)
        gaps += [
            Gap(GapCause.UNSEEN_WRITE, f"{tool} wrote from native code to a file that was not found") for tool in lost
        ]
    after = read_states(changes, BUDGET.hashed_bytes)
    found = [FileChange(path, change, after[path]) for path, change in changes.items()]
    return net_change.as_evidence(found, scope) + Observation(gaps=tuple(gaps[:1]), uncounted=tuple(uncounted))


def _made_further_off(period: WritingPeriod, since_ns: int, scope: FileScope) -> list[str]:
    """The new files beside the working directory, if their sizes add up to what was written.

    Other processes work there too, so the time alone would prove nothing.
    """
    parent, sizes = os.path.dirname(scope.cwd), {}
    for path in islice(unseen.files_under(parent), _MAX_ENTRIES if parent != os.path.dirname(parent) else 0):
        status = _status(path)
        is_new = status and period.holds(status.st_ctime_ns) and period.holds(birth_ns(path, status))
        if status and is_new and unseen.is_unaccounted(path, since_ns, scope):
            sizes[path] = status.st_size
    adds_up = 0 <= (period.unexplained or 0) - sum(sizes.values()) <= _WAKE_UP_BYTES
    return list(sizes) if adds_up and not _overlapped(period, period.end_ns) else []


def _proven_change(path: str, status: os.stat_result, period: WritingPeriod, *, is_a_store: bool) -> Change | None:
    is_evident = period.shows_a_native_write or (period.unexplained != 0 and status.st_ctime_ns > period.start_ns)
    if not (is_evident and status.st_size and (period.reached_a_disk or is_a_store)):
        return None
    if _overlapped(period, status.st_ctime_ns):
        return None
    if period.holds(birth_ns(path, status)) and not path.endswith(WAL):
        return Change.CREATED
    return Change.MODIFIED if is_a_store and period.holds(status.st_mtime_ns) else None


def _is_a_neighbours(path: str, status: os.stat_result, period: WritingPeriod) -> bool:
    """Whether Python code wrote it just before the call, in a process where other runs work at the same time.

    Their writes move the counts, which makes every file of the last clock tick a suspect.
    """
    if status.st_ctime_ns > period.start_ns:
        return False
    beside = (each for each in tuple(_latest) if each.start_ns <= period.end_ns and each.end_ns >= period.start_ns)
    has_company = any(each.run_id != period.run_id for each in beside) or _overlapped(period, period.end_ns)
    return has_company and writes.recent.was_opened(path, status.st_ctime_ns - unseen.CLOCK_TICK_NS)


def _overlapped(period: WritingPeriod, moment_ns: int) -> bool:
    """Whether a tool call of another run was open at that moment."""
    calls = (each for each in tuple(open_operations) if each.is_tool and not each.only_reads)
    others = {id(each.root) for each in calls if each.started <= moment_ns + unseen.CLOCK_TICK_NS}
    return bool((others | {each.run_id for each in tuple(_latest) if each.holds(moment_ns)}) - {period.run_id})


def stamp(path: str) -> int | None:
    """Differs after any write to the file."""
    return stamp_of(status) if (status := _status(path)) else None


def _status(path: str) -> os.stat_result | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        pass_on()
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def birth_ns(path: str, status: os.stat_result) -> int:
    """0 where the system doesn't say."""
    if seconds := getattr(status, "st_birthtime", 0):
        return int(seconds * 1e9)
    answer = ctypes.create_string_buffer(_STATX.size)
    if (statx := _statx()) is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer) != 0:
        return 0
    filled, seconds, nanoseconds = _STATX.unpack(answer.raw)
    return int(seconds * 10**9 + nanoseconds) if filled & _STATX_BTIME else 0


@cache
def _statx() -> Any:
    return getattr(ctypes.CDLL(None), "statx", None) if os.name == "posix" else None
