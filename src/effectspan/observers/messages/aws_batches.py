"""Counts the entries that AWS accepted. A batch is answered with 200 even when every entry failed.

Which members of a reply list failures, and which list results, is read from the shapes in botocore's models.
"""

import re
from collections.abc import Mapping
from typing import Any

_FAILURE = re.compile(r"fail(?!over)|error|unprocessed|unsuccessful|rejected", re.IGNORECASE)
_ASIDES = re.compile(r"warning|capacity|metrics|tags", re.IGNORECASE)
_UNDER_WAY = re.compile(r"pending|progress|running|queued|started|ing$", re.IGNORECASE)
_FLAGS = ("Success", "success", "IsSuccess", "Return")


def accepted_entries(model: Any, given: Mapping[str, Any], reply: Mapping[str, Any]) -> int | None:
    """1 for a call that is no batch. None if some failed, and the rest can't be told."""
    members = model.output_shape.members if model.output_shape else {}
    if any(reply.get(name) is False for name in _FLAGS):
        return 0
    collections = {name: shape for name, shape in members.items() if shape.type_name in ("list", "map")}
    counters = [name for name, shape in members.items() if shape.type_name in ("integer", "long")]
    failures = [name for name in (*collections, *counters) if _FAILURE.search(name)]
    results = [name for name in collections if name not in failures and not _ASIDES.search(name)]
    size = _batch_size(model.input_shape, given)
    entries = [(each, collections[name]) for name in results for each in _entries(reply.get(name))]
    succeeded = sum(not _has_failed(*each) for each in entries)
    if not failures:
        return succeeded if size and len(entries) == size else 1
    failed = max(value if isinstance(value := reply.get(name), int) else len(_entries(value)) for name in failures)
    if not failed:
        return succeeded or size or 1
    if size and (failed >= size or not results) and not _describes_a_resource(members, reply):
        return succeeded if entries else max(size - failed, 0)
    if results and (succeeded or not (size or _describes_a_resource(members, reply))):
        return succeeded
    return None


def _entries(value: Any) -> list[Any]:
    """A map may hold a list for each key, as DynamoDB's do for each table."""
    if isinstance(value, Mapping):
        return [each for inner in value.values() for each in (inner if isinstance(inner, list) else [inner])]
    return list(value) if isinstance(value, list | tuple) else []


def _batch_size(shape: Any, given: Mapping[str, Any]) -> int:
    """The length of the longest list that the operation requires, or 0."""
    required = shape.required_members if shape else ()
    lists = (name for name in required if shape.members[name].type_name in ("list", "map") and not _ASIDES.search(name))
    return max((len(_entries(given.get(name))) for name in lists), default=0)


def _has_failed(entry: Any, collection: Any) -> bool:
    shape = collection.member if collection.type_name == "list" else collection.value
    if not isinstance(entry, Mapping) or shape.type_name != "structure":
        return False
    if any(value for name, value in entry.items() if name.lower() in ("error", "errorcode", "errormessage")):
        return True
    # A status is the entry's outcome where it can be "success", and can't be anything that is still under way.
    name = next((name for name in ("Status", "status") if name in entry), None)
    choices = [each.lower() for each in shape.members[name].metadata.get("enum", ())] if name else []
    return "success" in choices and not any(map(_UNDER_WAY.search, choices)) and entry[name].lower() != "success"


def _describes_a_resource(members: Mapping[str, Any], reply: Mapping[str, Any]) -> bool:
    """Then its errors may only be remarks on something that was made."""
    names = (name for name in members if reply.get(name) and not _FAILURE.search(name))
    return any(members[name].type_name == "structure" or name.lower().endswith(("arn", "id")) for name in names)
