"""PyMongo, sync and async, and so Motor and MongoEngine.

Its command monitoring tells of each command and its reply. A listener would only hear clients that are made later, so
the patches sit where the events are published, and switch them on during tool calls.
"""

import sys
from collections.abc import Callable
from functools import partial
from inspect import Signature, signature
from typing import Any, NamedTuple

from effectspan.context import operations
from effectspan.context.hiding import hidden, hidden_async
from effectspan.context.operations import Operation
from effectspan.context.patching import Patches
from effectspan.observers.guards import observing
from effectspan.observers.messages.mongo_commands import MongoCommand
from effectspan.observers.sql.addresses import object_uri, server_uri
from effectspan.observers.sql.transaction import Transaction
from effectspan.runtime import runtime

_MAX_OPEN = 1024
# The functions through which it sends, wherever a version has them.
_SENDERS = {
    "pymongo.synchronous.pool": ("sendall", hidden),
    "pymongo.synchronous.network": ("sendall", hidden),
    "pymongo.asynchronous.pool": ("async_sendall", hidden_async),
    "pymongo.asynchronous.network": ("async_sendall", hidden_async),
}


class _SentCommand(NamedTuple):
    call: Operation | None
    command: MongoCommand
    database: str
    transaction: tuple[str, int] | None
    """Its session and its number, if it is part of one."""


_unanswered = runtime.add("unanswered MongoDB commands", dict[tuple[Any, int], _SentCommand](), reset=dict.clear)
_transactions = runtime.add("open MongoDB transactions", dict[tuple[str, int], Transaction](), reset=dict.clear)


def install(patches: Patches) -> None:
    listeners = sys.modules["pymongo.monitoring"]._EventListeners
    is_enabled = vars(listeners)["enabled_for_commands"].fget
    patches.replace(listeners, "enabled_for_commands", property(lambda self: is_enabled(self) or _is_wanted()))
    for event, hear in (("start", _started), ("success", _succeeded), ("failure", _failed)):
        name = f"publish_command_{event}"
        patches.wrap(listeners, name, partial(_publishing, hear, signature(getattr(listeners, name))))
    for module_name, (name, hide) in _SENDERS.items():
        if hasattr(module := sys.modules.get(module_name), name):
            patches.wrap(module, name, hide)
            if hasattr(module, "Pool"):
                patches.wrap(module.Pool, "connect", hide)  # type: ignore[union-attr]


def _is_wanted() -> bool:
    return bool(_transactions) or operations.current_call() is not None


def _publishing(
    hear: Callable[[dict[str, Any]], None],
    parameters: Signature,
    wrapped: Any,
    listeners: Any,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    with observing("PyMongo", "used a database"):
        hear(parameters.bind(listeners, *args, **kwargs).arguments)
    return wrapped(*args, **kwargs)


def _started(event: dict[str, Any]) -> None:
    call, document = operations.current_call(), event["command"]
    command, address = MongoCommand(document), event["connection_id"]
    transaction = (str(document["lsid"]["id"]), document["txnNumber"]) if document.get("autocommit") is False else None
    if (call and not command.is_no_work) or transaction in _transactions:
        database = server_uri("mongodb", address[0], address[1] or 27017, event["database_name"])
        _unanswered[address, event["request_id"]] = _SentCommand(call, command, database, transaction)
        if len(_unanswered) > _MAX_OPEN:
            _unanswered.pop(next(iter(_unanswered)), None)


def _succeeded(event: dict[str, Any]) -> None:
    if (sent := _unanswered.pop((event["connection_id"], event["request_id"]), None)) is None:
        return
    transaction = _transaction_of(sent)
    if sent.call and not sent.command.is_no_work:
        changes = sent.command.changes(event["reply"])
        if changes is None:
            transaction.add_doubt(sent.call, sent.database)
        for change in sorted(changes or ()):
            collection = (sent.command.collection,) if sent.command.collection else ()
            transaction.add(sent.call, object_uri(sent.database, collection), change)
    if sent.transaction is None or sent.command.name == "commitTransaction":
        transaction.commit()
    _forget_if_ended(sent)


def _failed(event: dict[str, Any]) -> None:
    if (sent := _unanswered.pop((event["connection_id"], event["request_id"]), None)) is None:
        return
    transaction, is_refused = _transaction_of(sent), "code" in event["failure"]
    if sent.call and not (is_refused or sent.command.is_no_work):
        transaction.add_doubt(sent.call, sent.database)
    if not is_refused and (sent.transaction is None or sent.command.name == "commitTransaction"):
        transaction.lose()
    if sent.command.name != "commitTransaction" or "errorLabels" not in event["failure"]:  # It may be tried again.
        _forget_if_ended(sent)


def _transaction_of(sent: _SentCommand) -> Transaction:
    if sent.transaction is None:
        return Transaction()
    if len(_transactions) > _MAX_OPEN:
        _transactions.pop(next(iter(_transactions))).lose()
    return _transactions.setdefault(sent.transaction, Transaction())


def _forget_if_ended(sent: _SentCommand) -> None:
    if sent.transaction and sent.command.name in ("commitTransaction", "abortTransaction"):
        _transactions.pop(sent.transaction, None)
