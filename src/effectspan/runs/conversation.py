"""The turns of one conversation, which remember what the earlier ones were seen to do."""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from effectspan.claims.recall import Memory
from effectspan.claims.statements import Statement
from effectspan.interruptions import suppress
from effectspan.model import attributes as attr
from effectspan.model.values import ClaimStatus, Verdict
from effectspan.runtime import runtime
from effectspan.store.folder import Store

_FOLDER = "conversations"
_MOST_IN_PROCESS = 1024
_KEPT_SECONDS = 30 * 24 * 3600

_in_process = runtime.add("conversations' memories", dict[str, Memory](), reset=dict.clear)
_lock = runtime.new_lock("conversations' memories")


@dataclass(frozen=True)
class ConversationTurn:
    """One turn of a thread or session, whose memory is kept in the store, or else in this process."""

    id: str
    prompt: str | None = None
    """What the user said in this turn, where that is known."""

    def memory(self, store: Store | None) -> Memory:
        if store is None:
            return _in_process.get(self._key, Memory())
        try:
            return Memory(tuple((store.folder / _FOLDER / self._key).read_text("ascii", "ignore").split()))
        except FileNotFoundError:
            return Memory()

    def remember(self, store: Store | None, facts: Mapping[str, Any], message: str, said: Iterable[Statement]) -> None:
        """Add a finished turn, if it changed something, or says so and could not be seen."""
        unseen = facts.get(attr.VERDICT) == Verdict.UNKNOWN and facts.get(attr.CLAIM_STATUS) == ClaimStatus.DONE
        if not (facts.get(attr.EFFECT_COUNT) or unseen):
            return
        names, texts = [unquote(uri) for uri in facts.get(attr.ARTIFACT_URIS, ())], []
        if not facts.get(attr.FLAGGED):  # Otherwise some of what it said is false.
            names += [statement.subject for statement in said if statement.subject]
            texts += [self.prompt or "", message]
        memory = self.memory(store).with_turn(texts, names)
        if store:
            _write(store.folder / _FOLDER / self._key, memory)
            return
        with _lock:
            _in_process.pop(self._key, None)
            _in_process[self._key] = memory
            if len(_in_process) > _MOST_IN_PROCESS:
                del _in_process[next(iter(_in_process))]

    @property
    def _key(self) -> str:
        return hashlib.sha256(self.id.encode(errors="replace")).hexdigest()[:32]


def _write(path: Path, memory: Memory) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.name.startswith("0") and not path.exists():  # About one new conversation in sixteen tidies up.
        _remove_old(path.parent)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write("\n".join(memory.digests))
    os.replace(file.name, path)


def _remove_old(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
