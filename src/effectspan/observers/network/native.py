"""Clients that do their I/O in native code, where the patches on sockets don't reach. Using one leaves a gap."""

import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.context.sealed import wrap_method
from effectspan.model.values import GapCause
from effectspan.observers.verbs import Action, action_of


def install_pycurl(patches: Patches) -> None:
    pycurl = sys.modules["pycurl"]
    _leave_gaps(patches, "pycurl", pycurl.Curl, ("perform", "perform_rb", "perform_rs"))
    _leave_gaps(patches, "pycurl", pycurl.CurlMulti, ("add_handle",))


def install_curl_cffi(patches: Patches) -> None:
    curl_cffi = sys.modules["curl_cffi"]
    _leave_gaps(patches, "curl_cffi", curl_cffi.Curl, ("perform", "ws_send"))
    _leave_gaps(patches, "curl_cffi", curl_cffi.AsyncCurl, ("add_handle",))


def install_primp(patches: Patches) -> None:
    for name in vars(sys.modules["primp"]).keys() & {"Client", "AsyncClient"}:
        kind = getattr(sys.modules["primp"], name)
        _leave_gaps(patches, "primp", kind, ("request", "post", "put", "patch", "delete"))


def install_kafka(patches: Patches) -> None:
    native = sys.modules["confluent_kafka.cimpl"]
    _leave_gaps(patches, "confluent-kafka", native.Producer, ("produce", "produce_batch"))
    changes = [name for name in vars(native._AdminClientImpl) if name.startswith(("create_", "delete_", "alter_"))]
    _leave_gaps(patches, "confluent-kafka", native._AdminClientImpl, (*changes, "incremental_alter_configs"))


def install_pylibmc(patches: Patches) -> None:
    kind = sys.modules["_pylibmc"].client
    changes = [name for name in vars(kind) if name[0] != "_" and action_of(name) is Action.WRITE]
    _leave_gaps(patches, "pylibmc", kind, {*changes, "prepend", "cas", "incr", "decr", "flush_all"} - {"set_behaviors"})


def install_zmq(patches: Patches) -> None:
    wrap_method(patches, sys.modules["zmq"].Socket, "send", _sending_on_zmq)


def _leave_gaps(patches: Patches, client: str, kind: type, methods: Iterable[str]) -> None:
    """A method that the installed version lacks is passed over."""
    for name in vars(kind).keys() & set(methods):
        wrap_method(patches, kind, name, partial(_using, client))


def _using(client: str, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if call := operations.current_call():
        call.add_gap(GapCause.UNKNOWN_CLIENT, f"used an unknown network client ({client})")
    return method(*args, **kwargs)


def _sending_on_zmq(method: Any, socket: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A notebook's kernel passes all that is printed through a socket within the process."""
    if operations.current_call() is None or socket.closed or socket.last_endpoint.startswith(b"inproc:"):
        return method(socket, *args, **kwargs)
    return _using("ZeroMQ", method, socket, *args, **kwargs)
