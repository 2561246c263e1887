"""boto3 and botocore. One API call is observed as a whole, with its retries."""

from collections.abc import Mapping
from typing import Any

from botocore.client import BaseClient
from botocore.exceptions import ClientError, HTTPClientError

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.model.access import ToolAccess
from effectspan.model.values import GapCause
from effectspan.observers.guards import observing
from effectspan.observers.http.exchange import INCONCLUSIVE_STATUSES
from effectspan.observers.messages.aws_operations import AwsOperation


def install(patches: Patches) -> None:
    patches.wrap(BaseClient, "_make_api_call", _calling)


def _calling(wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (call := operations.current_call()) is None or len(args) != 2:
        return wrapped(*args, **kwargs)
    operation = None
    with observing("a call to AWS", "called AWS", call):
        operation = _work_in(client, *args)
    try:
        with operations.muted():
            reply = wrapped(*args, **kwargs)
    except BaseException as error:
        if operation and _may_have_landed(error):
            call.add_gap(GapCause.UNCONFIRMED_WRITE, f"got no answer to {operation}")
        raise
    if operation:
        _report(call, operation, reply)
    return reply


def _work_in(client: Any, name: str, parameters: Mapping[str, Any]) -> AwsOperation | None:
    operation = AwsOperation(client.meta.service_model.operation_model(name), parameters)
    return None if operation.is_no_work else operation


def _may_have_landed(error: BaseException) -> bool:
    if isinstance(error, ClientError):
        return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode") in INCONCLUSIVE_STATUSES
    return isinstance(error, HTTPClientError) or not isinstance(error, Exception)


def _report(call: operations.Operation, operation: AwsOperation, reply: Mapping[str, Any]) -> None:
    with observing("a call to AWS", f"called {operation}", call):
        if not (operation.action or (call.access is ToolAccess.WRITE and "FunctionError" not in reply)):
            call.add_gap(GapCause.AMBIGUOUS_REQUEST, f"called {operation}, which may be a read or a write")
        elif (effects := operation.effects(reply)) is None:
            call.add_gap(GapCause.UNCONFIRMED_WRITE, f"called {operation}, which failed at least in part")
        else:
            for effect in effects:
                call.add_effect(effect)
