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
    operation = AwsOperation(client.meta.service_model.service_name, *args)
    try:
        with operations.muted():
            reply = wrapped(*args, **kwargs)
    except BaseException as error:
        if not operation.is_no_work and _may_have_landed(error):
            call.add_gap(GapCause.UNCONFIRMED_WRITE, f"got no answer to {operation}")
        raise
    if not operation.is_no_work:
        _report(call, operation, reply)
    return reply


def _may_have_landed(error: BaseException) -> bool:
    if isinstance(error, ClientError):
        return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode") in INCONCLUSIVE_STATUSES
    return isinstance(error, HTTPClientError) or not isinstance(error, Exception)


def _report(call: operations.Operation, operation: AwsOperation, reply: Mapping[str, Any]) -> None:
    with observing("a call to AWS", f"called {operation}", call):
        if operation.is_write or (call.access is ToolAccess.WRITE and "FunctionError" not in reply):
            for effect in operation.effects(reply):
                call.add_effect(effect)
        else:
            call.add_gap(GapCause.AMBIGUOUS_REQUEST, f"called {operation}, which may be a read or a write")
