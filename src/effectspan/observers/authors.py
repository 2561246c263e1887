"""Which kind of tool made each effect. A read tool's writes are scratch, and a write tool's count under `watch` too."""

import re
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from effectspan.context.operations import Operation
from effectspan.model.access import ToolAccess
from effectspan.model.effects import Effect, Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import EffectKind, GapCause
from effectspan.observers.files.paths import path_of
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


def without_scratch(owner: Operation, seen: Observation) -> Observation:
    """With no scope: the observation less what only read tools wrote, and less the entries of caches."""
    authors, uris = owner.state(Authors), {effect.uri for effect in seen.effects}
    if owner.is_tool:
        declared = (each.access for each in (owner, *owner.ancestors) if each.access is not ToolAccess.UNDECLARED)
        access = next(declared, ToolAccess.UNDECLARED)
        if access is ToolAccess.READ:
            scratch = uris - authors.work
        else:
            cached = {
                effect.uri for effect in seen.effects if access is not ToolAccess.WRITE and _fills_a_cache(effect)
            }
            scratch = (cached | (uris & authors.scratch)) - authors.work
        for each in owner.open_ancestry():
            each.state(Authors).scratch |= scratch
            each.state(Authors).work |= uris - scratch
    scratch = (uris & authors.scratch) - authors.work - {effect.uri for effect in seen.forbidden}
    if not scratch:
        return seen
    effects = tuple(effect for effect in seen.effects if effect.uri not in scratch)
    return replace(seen, effects=effects, uncounted=(*seen.uncounted, *sorted(scratch)))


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
    """A table or a key with that word in its name. To empty one can be a job."""
    is_named_so = _CACHE.search(unquote(effect.uri.partition("#")[2]))
    return (
        effect.kind == EffectKind.DB and effect.change not in ("deleted", "truncated", "dropped") and bool(is_named_so)
    )


def _shows_in_files(effect: Effect, scope: Scope) -> bool:
    database = file_of(effect.uri)
    return effect.kind == EffectKind.FILE or (database is not None and scope.files.covers(path_of(database)))
