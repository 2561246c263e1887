"""What a command to MongoDB changed, from the counts in its reply."""

from collections.abc import Mapping
from typing import Any

from effectspan.observers.verbs import Action, action_of, words_of

Document = Mapping[str, Any]

_NO_WORK = frozenset(
    {"authenticate", "buildinfo", "collstats", "connectionstatus", "currentop", "datasize", "dbstats", "distinct"}
    | {"endsessions", "hello", "ismaster", "killcursors", "ping", "saslcontinue", "saslstart", "serverstatus"}
    | {"replsetgetstatus", "startsession", "refreshsessions", "aborttransaction", "committransaction"}
)
_COUNTS = {
    "insert": {"n": "inserted"},
    "delete": {"n": "deleted"},
    "update": {"nModified": "updated", "upserted": "inserted"},
    "bulkwrite": {"nInserted": "inserted", "nUpserted": "inserted", "nModified": "updated", "nDeleted": "deleted"},
}
_SCHEMA = {"create": "created", "drop": "dropped"}


class MongoCommand:
    """It keeps none of the command's values."""

    def __init__(self, command: Document) -> None:
        self.name, target = next(iter(command.items()))
        self._key = self.name.lower()
        self._removes = bool(command.get("remove"))
        last_stage = next(reversed(command.get("pipeline") or [{}])) if self._key == "aggregate" else {}
        self._output = next((stage for stage in ("$out", "$merge") if stage in last_stage), "")
        target = last_stage[self._output] if self._output else target
        self.collection = target if isinstance(target, str) and not self._key.endswith(("user", "role")) else ""

    @property
    def is_no_work(self) -> bool:
        if self._output or self._key == "findandmodify":
            return False
        return self._key in _NO_WORK or action_of(self.name) is Action.READ

    def changes(self, reply: Document) -> set[str] | None:
        """The kinds of change that it made. None if the reply doesn't tell."""
        if counts := _COUNTS.get(self._key):
            is_acknowledged = any(name in reply for name in counts)
            return {change for name, change in counts.items() if reply.get(name)} if is_acknowledged else None
        if self._key == "findandmodify":
            return self._found_and_modified(reply.get("lastErrorObject"))
        if self._key == "createindexes":
            return {"altered"} if reply.get("numIndexesAfter", 1) > reply.get("numIndexesBefore", 0) else set()
        if self._key == "drop" and "nIndexesWas" not in reply and "raw" not in reply:  # It was not there.
            return set()
        if self._output:
            return {"replaced"} if self._output == "$out" else None
        verb = next(iter(words_of(self.name)), "")
        if verb in _SCHEMA or self._key == "collmod" or action_of(self.name) is Action.WRITE:
            return {_SCHEMA.get(self._key, "altered")}
        return None

    def _found_and_modified(self, outcome: Document | None) -> set[str] | None:
        if outcome is None:
            return None
        change = "deleted" if self._removes else "inserted" if "upserted" in outcome else "updated"
        return {change} if outcome.get("n") else set()
