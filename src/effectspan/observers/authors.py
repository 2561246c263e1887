"""Which kind of tool made each effect. A read tool's writes are scratch, and a write tool's count under `watch` too."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from effectspan.context.operations import Operation
from effectspan.model.access import ToolAccess
from effectspan.model.effects import Effect, Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import EffectKind, GapCause
from effectspan.observers.base import SystemObserver
from effectspan.observers.files.paths import file_uri, path_of
from effectspan.observers.scope import Scope
from effectspan.observers.sql.addresses import file_of

_CACHE = re.compile(r"(?<![a-z])caches?(?![a-z])", re.IGNORECASE)


@dataclass(slots=True)
class Authors:
    """What the finished tool calls inside one operation did. The sets hold URIs."""

    scratch: set[str] = field(default_factory=set)
    work: set[str] = field(default_factory=set)
    remote_writes: set[str] = field(default_factory=set)
    remote_gaps: list[Gap] = field(default_factory=list)


class Scratch(SystemObserver):
    """With no scope: takes out what only read tools wrote, and the entries of local caches."""

    title = "telling work from scratch"

    def __init__(self, owner: Operation, scope: Scope) -> None:
        self._owner = owner
        self._scope = scope

    def observe(self, seen: Observation) -> Observation:
        if not (seen.effects or seen.gaps):
            return seen
        leftovers = {file_uri(gap.subject): gap for gap in seen.gaps if gap.cause is GapCause.TEMPORARY_FILE}
        scratch = set() if self._scope.forbids_all else self._scratch_among(seen.effects, set(leftovers))
        scratch -= {effect.uri for effect in seen.forbidden}
        effects = tuple(effect for effect in seen.effects if effect.uri not in scratch)
        # A temporary file raises a doubt only when it is all that there is.
        settled = {gap for uri, gap in leftovers.items() if effects or uri in scratch}
        gaps = tuple(gap for gap in seen.gaps if gap not in settled)
        return replace(seen, effects=effects, gaps=gaps, uncounted=(*seen.uncounted, *sorted(scratch)))

    def _scratch_among(self, effects: Sequence[Effect], leftovers: set[str]) -> set[str]:
        owner, uris = self._owner, {effect.uri for effect in effects} | leftovers
        inner = owner.state(Authors)
        scratch = uris & inner.scratch
        if not owner.is_tool:
            return scratch - inner.work
        declared = (each.access for each in (owner, *owner.ancestors) if each.access is not ToolAccess.UNDECLARED)
        if (access := next(declared, ToolAccess.UNDECLARED)) is ToolAccess.READ:
            scratch = uris
        elif access is ToolAccess.UNDECLARED:
            scratch |= {effect.uri for effect in effects if _fills_a_cache(effect)}
        scratch = scratch - inner.work
        for each in owner.open_ancestry():
            each.state(Authors).scratch |= scratch
            each.state(Authors).work |= uris - scratch
        return scratch


def of_write_tools(owner: Operation, scope: Scope) -> Authors:
    """Under `watch`: what the write tools among the operation and its calls did to systems other than files."""
    if owner.access is ToolAccess.WRITE and scope.files.watch:
        uris = {effect.uri for effect in owner.effects if not _shows_in_files(effect, scope)}
        gaps = [gap for gap in owner.gaps if gap.cause is not GapCause.UNSEEN_WRITE]
        for each in owner.open_ancestry():
            authors = each.state(Authors)
            authors.remote_writes |= uris
            authors.remote_gaps += [gap for gap in gaps if gap not in authors.remote_gaps]
    return owner.state(Authors)


def _fills_a_cache(effect: Effect) -> bool:
    """A SQLite file or table with that word in its name. To empty one can be a job."""
    is_named_so = effect.uri.startswith("sqlite:") and _CACHE.search(unquote(effect.uri.rpartition("/")[2]))
    return bool(is_named_so) and effect.change not in ("deleted", "truncated", "dropped")


def _shows_in_files(effect: Effect, scope: Scope) -> bool:
    database = file_of(effect.uri)
    return effect.kind == EffectKind.FILE or (database is not None and scope.files.covers(path_of(database)))
