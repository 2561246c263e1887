"""What a call to AWS did, judged by botocore's model of the operation and by the reply."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

from effectspan.context.forks import cached_property
from effectspan.model.effects import Effect
from effectspan.model.values import EffectKind, Evidence
from effectspan.observers.http.bodies import fields_of
from effectspan.observers.http.housekeeping import says_dry_run
from effectspan.observers.messages.aws_batches import accepted_entries
from effectspan.observers.verbs import QUALIFIERS, Action, action_of, action_of_statements, is_a_statement, words_of

_PLUMBING = re.compile(
    r"(bedrock-runtime|sagemaker-runtime|sts|sso|sso-oidc|signin|xray):.*|bedrock-agent-runtime:(Retrieve|Rerank).*"
    r"|logs:(PutLogEvents|CreateLogStream)|cloudwatch:PutMetricData"
    r"|s3:(CreateMultipartUpload|UploadPart|UploadPartCopy|AbortMultipartUpload|CreateSession)"
    r"|sqs:(ReceiveMessage|ChangeMessageVisibility.*)|kms:(Encrypt|Decrypt|Sign|Verify|Generate.*)"
)
_STATEMENTS = ("sql", "Sql", "Statement", "QueryString")
_WRITE_METHODS = ("PUT", "PATCH", "DELETE")
_CHANGES = {"create": "created", "delete": "deleted", "purge": "deleted", "send": "sent", "publish": "sent"}
_KINDS = {"s3": EffectKind.FILE, "dynamodb": EffectKind.DB} | dict.fromkeys(
    ("sqs", "sns", "ses", "sesv2", "events", "kinesis", "firehose"), EffectKind.MESSAGE
)


def object_uri(bucket: str, key: str = "") -> str:
    return f"s3://{bucket}/{quote(key, safe='/*=')}".removesuffix("/")


def queue_uri(url: str) -> str:
    return f"sqs://{urlsplit(url).path.strip('/')}"


@dataclass(frozen=True)
class AwsOperation:
    model: Any
    """botocore's `OperationModel`."""
    parameters: Mapping[str, Any]

    def __str__(self) -> str:
        return f"{self._service}:{self.model.name}"

    @property
    def is_no_work(self) -> bool:
        given = self.parameters
        is_dry_run = says_dry_run(fields_of(given)) or given.get("InvocationType") == "DryRun"
        return self.action is Action.READ or is_dry_run or bool(_PLUMBING.fullmatch(str(self)))

    @cached_property
    def action(self) -> Action | None:
        """None for one that may be either, such as Invoke. Only some services' models mark their reads."""
        method, named = self.model.http.get("method"), action_of(self._verb)
        if self.model._operation_model.get("readonly") or (method in ("GET", "HEAD") and not named):
            return Action.READ
        if named:
            return named
        if texts := [text for name in _STATEMENTS if isinstance(text := self.parameters.get(name), str)]:
            reads = all(map(is_a_statement, texts)) and action_of_statements(texts) is Action.READ
            return Action.READ if reads else None  # A statement that writes may match no row.
        # A token is there so that a retry does nothing twice.
        is_guarded = self.model.idempotent_members and "query" not in words_of(self.model.name)
        return Action.WRITE if method in _WRITE_METHODS or is_guarded else None

    def effects(self, reply: Mapping[str, Any]) -> list[Effect] | None:
        """None if the reply lists failures, and leaves open what became of the rest."""
        change = _CHANGES.get(self._verb, "modified") if self.action else "sent"
        kind, targets = _KINDS.get(self._service, EffectKind.HTTP), self._targets(reply)
        return None if targets is None else [Effect(kind, uri, change, Evidence.ACKNOWLEDGED) for uri in targets]

    @property
    def _service(self) -> str:
        return str(self.model.service_model.service_name)

    @property
    def _verb(self) -> str:
        return next((word for word in words_of(self.model.name) if word not in QUALIFIERS), "")

    def _targets(self, reply: Mapping[str, Any]) -> list[str] | None:
        given = self.parameters
        if str(self) == "s3:DeleteObjects":
            failed = {error.get("Key") for error in reply.get("Errors", ())}
            keys = [each["Key"] for each in given["Delete"]["Objects"]]
            return [object_uri(given["Bucket"], key) for key in keys if key not in failed]
        if self._service == "s3" and "Bucket" in given:
            return [object_uri(given["Bucket"], given.get("Key", ""))]
        uri = queue_uri(given["QueueUrl"]) if "QueueUrl" in given else f"aws://{self._service}/{self.model.name}"
        accepted = accepted_entries(self.model, given, reply)
        return None if accepted is None else [uri] * accepted
