"""Counts a change to an object that a tool was handed as an effect of the call."""

from collections.abc import Container
from typing import NamedTuple

from effectspan.context.operations import Operation, open_operations
from effectspan.model.effects import Effect
from effectspan.model.gaps import Gap
from effectspan.model.values import EffectKind, GapCause
from effectspan.observers.state import snapshots
from effectspan.observers.state.snapshots import Snapshot
from effectspan.observers.uris import is_plain

_ABSENT = Snapshot()


def uri(place: str, field: str = "") -> str:
    """A key that is not a plain name may be the user's data, and is left out."""
    return f"state://{place}/{field}" if field.isidentifier() and is_plain(field) else f"state://{place}"


class _StateChange(NamedTuple):
    subject: object
    field: str
    uri: str
    old: Snapshot
    new: Snapshot


Fields = dict[str, Snapshot]
Sharers = list[tuple[Operation, set[int]]]
"""The calls that ran at the same time, each with the ids of the objects that it could reach too."""


class HandedState:
    """The objects that one tool call was handed, each as it was before the call."""

    def __init__(self, call: Operation, places: dict[str, object], left_out: Container[str] = ()) -> None:
        """`places` has each object by the framework's word for it. `left_out` names the framework's own fields."""
        self._call, self._left_out = call, left_out
        self._before = [(place, each, snapshots.of_fields(each, left_out)) for place, each in places.items()]
        self._holders = {held for *_, fields in self._before for each in fields.values() for held in each.holders}
        self._holders.update(map(id, places.values()))
        self._sharers: Sharers = []
        call.attach(HandedState, self)
        for other in tuple(open_operations):
            theirs = None if call.is_related_to(other) else other.find(HandedState)
            if theirs and (shared := self._holders & theirs._holders):
                self._sharers.append((other, shared))
                theirs._sharers.append((call, shared))

    def settle(self, *, failed: bool) -> None:
        for place, subject, before in self._before:
            after = snapshots.of_fields(subject, self._left_out)
            report(self._call, place, subject, before, after, failed=failed, sharers=self._sharers[:])
        self._before, self._sharers = [], []


def report(
    work: Operation,
    place: str,
    subject: object,
    before: Fields,
    after: Fields,
    *,
    failed: bool = False,
    sharers: Sharers | None = None,
) -> None:
    """Count the fields that differ. What a call that `failed` leaves may be only a note of the failure."""
    for name in dict.fromkeys([*before, *after]):
        old, new, where = before.get(name, _ABSENT), after.get(name, _ABSENT), uri(place, name)
        is_changed = not _are_equal(old, new)
        if is_changed and not failed and old.is_whole == new.is_whole:
            rivals = [other for other, shared in sharers or () if shared & (old.holders | new.holders)]
            _count(work, _StateChange(subject, name, where, old, new), rivals)
        elif is_changed or old.notes != new.notes:
            work.add_gap(GapCause.OPAQUE_WRITE, f"changed {where}, which may be only its own notes")
        elif not (old.is_whole and new.is_whole):
            work.add_gap(GapCause.OPAQUE_WRITE, f"could change {where}, which is too large or opaque to compare")


def _count(work: Operation, change: _StateChange, rivals: list[Operation]) -> None:
    """It counts for an operation only if every call that could have made it is part of that."""
    for operation in work.open_ancestry():
        if operation.only_reads:
            return
        if all(operation in rival.ancestors for rival in rivals):
            operation.state(_NetChanges).update(operation.effects, change)
        else:
            operation.note_gap(Gap(GapCause.OVERLAP, f"{change.uri} changed while another call had it too", work.name))


def _are_equal(old: Snapshot, new: Snapshot) -> bool:
    """Apart from their notes. A field that holds nothing, or only a client, is as good as none."""
    return _data(old) == _data(new)


def _data(snapshot: Snapshot) -> list[object]:
    return snapshot.values if snapshot.values != [None] else []


class _NetChanges:
    """The fields that an operation's calls changed. Each counts once, and not at all if it is back as it was."""

    def __init__(self) -> None:
        self._first: dict[tuple[int, str], tuple[object, Snapshot]] = {}
        """It keeps the object too, so that no other gets its id."""
        self._effects: dict[tuple[int, str], Effect] = {}

    def update(self, effects: list[Effect], change: _StateChange) -> None:
        key = id(change.subject), change.field
        _, first = self._first.setdefault(key, (change.subject, change.old))
        if earlier := self._effects.pop(key, None):
            effects.remove(earlier)
        if not _are_equal(first, change.new):
            how = "created" if first is _ABSENT else "deleted" if change.new is _ABSENT else "modified"
            self._effects[key] = Effect(EffectKind.CUSTOM, change.uri, how)
            effects.append(self._effects[key])
