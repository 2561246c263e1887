"""What a call to AWS did, judged by the operation's name and its reply."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

from effectspan.model.effects import Effect
from effectspan.model.values import EffectKind, Evidence

_PLUMBING = re.compile(
    r"(bedrock-runtime|sagemaker-runtime|sts|sso|sso-oidc|signin|xray):.*|bedrock-agent-runtime:(Retrieve|Rerank).*"
    r"|logs:(PutLogEvents|CreateLogStream)|cloudwatch:PutMetricData"
    r"|s3:(CreateMultipartUpload|UploadPart|UploadPartCopy|AbortMultipartUpload|CreateSession)"
    r"|sqs:(ReceiveMessage|ChangeMessageVisibility.*)|kms:(Encrypt|Decrypt|Sign|Verify|Generate.*)"
)
_READ = re.compile(
    r"(Batch|Transact|Admin)?(Get|List|Describe|Head|Query|Scan|Select|Search|Lookup|Filter|Detect|Estimate|Validate)"
    r"(?![a-z])"
)
_WRITE = re.compile(
    r"(?:Batch|Transact|Admin)?(Put|Create|Delete|Update|Write|Send|Publish|Copy|Complete|Modify|Set|Add|Remove|Attach"
    r"|Detach|Tag|Untag|Register|Deregister|Enable|Disable|Terminate|Stop|Reboot|Purge|Restore|Change)(?![a-z])"
)
_CHANGES = {"Create": "created", "Delete": "deleted", "Purge": "deleted", "Send": "sent", "Publish": "sent"}
_KINDS = {"s3": EffectKind.FILE, "dynamodb": EffectKind.DB} | dict.fromkeys(
    ("sqs", "sns", "ses", "sesv2", "events", "kinesis", "firehose"), EffectKind.MESSAGE
)


def object_uri(bucket: str, key: str = "") -> str:
    return f"s3://{bucket}/{quote(key, safe='/*=')}".removesuffix("/")


def queue_uri(url: str) -> str:
    return f"sqs://{urlsplit(url).path.strip('/')}"


@dataclass(frozen=True, slots=True)
class AwsOperation:
    service: str
    name: str
    parameters: Mapping[str, Any]

    def __str__(self) -> str:
        return f"{self.service}:{self.name}"

    @property
    def is_no_work(self) -> bool:
        return bool(_READ.match(self.name) or _PLUMBING.fullmatch(str(self)))

    @property
    def is_write(self) -> bool:
        """An operation that is neither, such as Invoke or ExecuteStatement, is like a POST."""
        return bool(_WRITE.match(self.name))

    def effects(self, reply: Mapping[str, Any]) -> list[Effect]:
        verb = _WRITE.match(self.name)
        change = _CHANGES.get(verb[1], "modified") if verb else "sent"
        kind = _KINDS.get(self.service, EffectKind.HTTP)
        return [Effect(kind, uri, change, Evidence.ACKNOWLEDGED) for uri in self._targets(reply)]

    def _targets(self, reply: Mapping[str, Any]) -> list[str]:
        given = self.parameters
        if str(self) == "s3:DeleteObjects":
            failed = {error.get("Key") for error in reply.get("Errors", ())}
            keys = [each["Key"] for each in given["Delete"]["Objects"]]
            return [object_uri(given["Bucket"], key) for key in keys if key not in failed]
        if self.service == "s3" and "Bucket" in given:
            return [object_uri(given["Bucket"], given.get("Key", ""))]
        uri = queue_uri(given["QueueUrl"]) if "QueueUrl" in given else f"aws://{self.service}/{self.name}"
        return [uri] * self._accepted_entries(reply)

    def _accepted_entries(self, reply: Mapping[str, Any]) -> int:
        """A batch is answered with 200 even when every entry failed."""
        given = self.parameters
        if "Successful" in reply or "Failed" in reply:
            return len(reply.get("Successful", ()))
        for failures in ("FailedEntryCount", "FailedRecordCount", "FailedPutCount"):
            if failures in reply:
                return len(given.get("Entries") or given.get("Records") or ()) - int(reply[failures])
        if "UnprocessedItems" in reply and "RequestItems" in given:
            return sum(map(len, given["RequestItems"].values())) - sum(map(len, reply["UnprocessedItems"].values()))
        return 1
