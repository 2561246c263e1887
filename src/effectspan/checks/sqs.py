"""The `Sqs` check."""

import re
from collections.abc import Mapping
from typing import Any

from effectspan.checks.aws import AwsAccount
from effectspan.checks.base import CheckContext
from effectspan.checks.readback import ReadBack, refuse_zero
from effectspan.model.effects import CheckResult
from effectspan.model.errors import InputError
from effectspan.model.text import counted
from effectspan.model.values import EffectKind
from effectspan.observers.messages.aws_operations import queue_uri
from effectspan.parsing import arguments
from effectspan.parsing.arguments import Count, CountLike

_QUEUE_URL = re.compile(
    r"(?P<endpoint>https?://(?:(?:.+\.)?sqs\.(?P<region>[a-z]+(?:-[a-z]+)+-\d+)\.)?[^/@]+)/[\w./-]+"
)
_DEPTHS = [f"ApproximateNumberOfMessages{state}" for state in ("", "NotVisible", "Delayed")]


class Sqs(ReadBack):
    """Holds when the queue has gained messages. It reads the queue's depth, since receiving a message would hide it.

    Args:
        queue_url: The queue's URL.
        count: How many it must have gained: a number, a `range`, or `(least, most)`. By default, any but 0.
        region: By default the one in the URL.
        profile: The name of an AWS profile.
        credentials: `access_key_id`, `secret_access_key` and, optionally, `session_token`.
        within: Seconds to keep asking after the run has ended. On AWS the depth lags, so give it a minute.
        timeout: Seconds for one answer.
    """

    kind = EffectKind.MESSAGE

    def __init__(
        self,
        queue_url: str,
        *,
        count: CountLike = (1, None),
        region: str | None = None,
        profile: str | None = None,
        credentials: Mapping[str, str] | None = None,
        within: float = 0,
        timeout: float = 30,
    ) -> None:
        super().__init__(within, timeout)
        self._url = arguments.text("the queue's URL", queue_url).strip()
        if "@" in self._url or not (parts := _QUEUE_URL.fullmatch(self._url)):
            raise InputError("the URL of an Sqs check must look like https://sqs.eu-west-1.amazonaws.com/account/queue")
        self.name = self.uri = queue_uri(self._url)
        self._count = Count.parse("count", count)
        refuse_zero(self._count)
        self._account = AwsAccount(parts["endpoint"], region or parts["region"], profile, credentials)

    def read(self, before: Any, cwd: str = ".") -> int:
        with self._account.client("sqs", self.timeout) as client:
            attributes = client.get_queue_attributes(QueueUrl=self._url, AttributeNames=_DEPTHS)["Attributes"]
        return sum(int(attributes.get(name, 0)) for name in _DEPTHS)

    def compare(self, before: int, after: int, aftermath: CheckContext) -> CheckResult:
        gained = max(after - before, 0)
        sent = sum(self.covers(effect) and effect.change == "sent" for effect in aftermath.observation.effects)
        found, effects = counted(gained, "new message"), self.effect("sent", aftermath) if gained else []
        if self._count.most is not None and sent > self._count.most and gained < sent:
            return self.unknown(f"{found}, but {sent} were accepted, expected {self._count}")
        if gained in self._count:
            return self.passed(found, effects=effects)
        if gained < sent and sent in self._count:
            return self.unknown(f"{found}, but {sent} were accepted: a consumer may have taken them")
        return self.failed(f"{found}, expected {self._count}", effects=effects)
