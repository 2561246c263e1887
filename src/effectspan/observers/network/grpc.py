"""gRPC does its I/O in C, and a method's name doesn't tell what it did, so a call is a gap."""

import re
import sys
from functools import partial
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.model.values import GapCause

_PLUMBING = re.compile(rb"/(opentelemetry\.proto\.|grpc\.health\.|xai_api\.|.*\.(Generative|Prediction)Service/)")
_SHAPES = ("UnaryUnary", "UnaryStream", "StreamUnary", "StreamStream")


def install(patches: Patches) -> None:
    for module, prefix in (("grpc._channel", "_"), ("grpc.aio._channel", "")):
        patches.when_imported(module, partial(_install_on, module, prefix, patches))


def _install_on(module: str, prefix: str, patches: Patches) -> None:
    for shape in _SHAPES:
        stub = getattr(sys.modules[module], f"{prefix}{shape}MultiCallable")
        for name in vars(stub).keys() & {"__call__", "with_call", "future"}:
            patches.wrap(stub, name, _calling)


def _calling(wrapped: Any, stub: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if call := operations.current_call():
        method = getattr(stub, "_method", b"")
        if not (isinstance(method, bytes) and _PLUMBING.match(method)):
            call.add_gap(GapCause.UNKNOWN_CLIENT, "used an unknown network client (gRPC)")
    return wrapped(*args, **kwargs)
