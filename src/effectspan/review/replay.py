"""Finds a recorded receipt, and compares it with a replay."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.model.explanation import location, strings
from effectspan.store.finding import spans_by_id
from effectspan.store.folder import Store

Attributes = Mapping[str, Any]

_MAX_FILE = 8 << 20
_INPUTS = {
    "command": attr.PROCESS_COMMAND_ARGS,
    "directory": attr.PROCESS_WORKING_DIRECTORY,
    "executable": attr.PROCESS_EXECUTABLE_PATH,
    "executable's digest": attr.RECEIPT_EXECUTABLE_DIGEST,
    "revision": attr.VCS_REF_HEAD_REVISION,
    "environment": attr.RECEIPT_ENVIRONMENT_DIGEST,
}
_TEST_RESULTS = {
    "tests passed": attr.TEST_PASSED_COUNT,
    "tests failed": attr.TEST_FAILED_COUNT,
    "tests skipped": attr.TEST_SKIPPED_COUNT,
    "tests finished": attr.TEST_COMPLETE,
}
_OUTPUT = {"stdout": attr.RECEIPT_STDOUT_DIGEST, "stderr": attr.RECEIPT_STDERR_DIGEST}


class Difference(NamedTuple):
    """One thing in which a replay differs from its receipt."""

    what: str
    recorded: Any
    replayed: Any
    is_result: bool
    """Otherwise it is a circumstance, which may explain a different result."""


def find_receipt(store: Store, wanted: str) -> Attributes:
    """The attributes of a receipt. `wanted` is a file that `--json` wrote, or the start of a stored receipt's id."""
    if Path(wanted).is_file():
        return _read(Path(wanted))
    found = [span for span in spans_by_id(store, wanted) if attr.RECEIPT_SOURCE in span.attributes]
    if len(found) != 1:
        raise InputError(f"'{wanted}' is not a file, and {len(found) or 'no'} receipts in {store.folder} have that id")
    return found[0].attributes


def _read(path: Path) -> Attributes:
    with path.open("rb") as file:
        data = file.read(_MAX_FILE + 1)
    if len(data) > _MAX_FILE:
        raise InputError(f"{path} is larger than {_MAX_FILE >> 20} MiB, which no receipt is")
    try:
        attributes: Attributes = json.loads(data)["attributes"]
        if strings(attributes, attr.PROCESS_COMMAND_ARGS) and isinstance(
            attributes[attr.PROCESS_WORKING_DIRECTORY], str
        ):
            return attributes
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError(f"{path} is not a receipt that `effectspan receipt --json` wrote")


def artifact_digests(receipt: Attributes) -> dict[str, str]:
    return dict(zip(strings(receipt, attr.ARTIFACT_URIS), strings(receipt, attr.ARTIFACT_DIGESTS), strict=False))


def differences(recorded: Attributes, replayed: Attributes) -> list[Difference]:
    # A runner's output holds timings, so there the counts speak for it. So they do where the streams were joined once.
    same_streams = all((name in recorded) == (name in replayed) for name in _OUTPUT.values())
    output_decides = same_streams and attr.TEST_PASSED_COUNT not in recorded
    groups = (
        (_INPUTS, False),
        ({"exit status": attr.PROCESS_EXIT_CODE} | _TEST_RESULTS, True),
        (_OUTPUT, output_decides),
    )
    found = [
        Difference(what, _plain(recorded.get(name)), _plain(replayed.get(name)), is_result)
        for names, is_result in groups
        for what, name in names.items()
    ]
    before, after = artifact_digests(recorded), artifact_digests(replayed)
    found += [Difference(location(uri), before.get(uri), after.get(uri), True) for uri in before | after]
    return [each for each in found if each.recorded != each.replayed]


def _plain(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value
