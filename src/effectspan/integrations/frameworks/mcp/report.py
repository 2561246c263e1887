"""The report that an MCP server puts in a tool result's `_meta`. It is a wire format: see docs/mcp.md."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from effectspan.context.operations import Operation
from effectspan.model.effects import Effect, Observation
from effectspan.model.facts import MAX_LIST
from effectspan.model.gaps import Gap
from effectspan.model.text import printable
from effectspan.model.values import EffectKind, Evidence, GapCause
from effectspan.observers.files.paths import path_of
from effectspan.observers.files.writes import Writes

KEY = "effectspan/report"
VERSION = 1
MAX_EFFECTS = 128
MAX_URI = 2048
MAX_TEXT = 256

_DIGEST = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class Report:
    effects: tuple[Effect, ...] = ()
    gaps: tuple[Gap, ...] = ()
    """Each completes a sentence that starts with the tool's name."""

    def credit(self, call: Operation) -> None:
        """Count the effects for a call and its ancestors. A file counts once, however many calls changed it."""
        call.miss_commands()  # A report does not list them.
        for each in call.open_ancestry():
            for effect in self.effects:
                _add_net(each.effects, effect)
                if effect.uri.startswith("file://"):  # If it is watched, and runs overlap, this says whose it is.
                    each.state(Writes).own.add(path_of(effect.uri))


def write(seen: Observation) -> dict[str, Any]:
    gaps = list(dict.fromkeys(gap.text for gap in seen.gaps))
    if len(seen.effects) > MAX_EFFECTS:
        gaps.insert(0, f"{len(seen.effects) - MAX_EFFECTS} more effects are left out")
    return {
        "version": VERSION,
        "effects": [_written(effect) for effect in seen.effects[:MAX_EFFECTS]],
        "gaps": [printable(gap, MAX_TEXT) for gap in gaps[:MAX_LIST]],
    }


def _written(effect: Effect) -> dict[str, str]:
    fields = {
        "kind": str(effect.kind),
        "uri": printable(effect.uri, MAX_URI),
        "change": printable(effect.change, MAX_TEXT),
        "evidence": str(effect.evidence),
    }
    return fields | ({"digest": effect.digest} if effect.digest else {})


def read(meta: object) -> Report:
    """Takes whatever a server sent as `_meta`. What can't be read is a gap, and never a zero."""
    report = meta.get(KEY) if isinstance(meta, Mapping) else None
    if report is None:
        return Report(gaps=(Gap(GapCause.NO_REPORT, "ran on an MCP server that sent no report"),))
    version, listed, gaps = map((report if isinstance(report, Mapping) else {}).get, ("version", "effects", "gaps"))
    if type(version) in (int, float) and version != VERSION:
        return Report(gaps=(Gap(GapCause.REMOTE_WORK, "ran on an MCP server whose report has an unknown version"),))
    if type(version) not in (int, float) or not isinstance(listed, list) or not isinstance(gaps, list):
        return Report(gaps=(Gap(GapCause.REMOTE_WORK, "ran on an MCP server whose report is malformed"),))
    effects = [_effect(entry) for entry in listed[:MAX_EFFECTS]]
    doubts = [f"ran on an MCP server that says: {_text(gap, MAX_TEXT) or 'there is a gap'}" for gap in gaps[:MAX_LIST]]
    if None in effects or len(listed) > MAX_EFFECTS:
        doubts.append("ran on an MCP server whose report was read only in part")
    return Report(tuple(filter(None, effects)), tuple(Gap(GapCause.REMOTE_WORK, doubt) for doubt in doubts))


def _effect(entry: object) -> Effect | None:
    if not isinstance(entry, Mapping):
        return None
    uri = _text(entry.get("uri"), MAX_URI)
    kind, change, evidence, digest = (
        _text(entry.get(key), MAX_TEXT) for key in ("kind", "change", "evidence", "digest")
    )
    if not (uri and kind and change):
        return None
    return Effect(
        kind,
        uri,
        change,
        Evidence.READ_BACK if evidence == Evidence.READ_BACK else Evidence.ACKNOWLEDGED,
        digest if _DIGEST.fullmatch(digest) else "",
    )


def _text(value: object, limit: int) -> str:
    return printable(value[: limit + 1], limit) if isinstance(value, str) else ""


def _add_net(effects: list[Effect], effect: Effect) -> None:
    is_file = effect.kind == EffectKind.FILE
    earlier = next((each for each in effects if each.uri == effect.uri), None) if is_file else None
    if earlier is None:
        effects.append(effect)
        return
    effects.remove(earlier)
    existed, exists = earlier.change != "created", effect.change != "deleted"
    if existed or exists:
        effects.append(replace(effect, change="deleted" if not exists else "modified" if existed else "created"))
