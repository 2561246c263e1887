"""The `S3` check."""

from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import unquote

from effectspan.checks.aws import AwsAccount, error_code
from effectspan.checks.base import CheckContext
from effectspan.checks.content import Content, Fault, decoded
from effectspan.checks.readback import ANY_BUT_ZERO, MAX_BYTES, MAX_ITEMS, ValueReadBack
from effectspan.model.effects import CheckResult, Effect
from effectspan.model.errors import InputError, Unreadable
from effectspan.model.text import counted
from effectspan.model.values import EffectKind
from effectspan.observers.messages.aws_operations import object_uri
from effectspan.parsing import arguments
from effectspan.parsing.arguments import CountLike


class _ObjectVersion(NamedTuple):
    """What tells one version of an object from another."""

    etag: str
    size: int


class S3(ValueReadBack):
    """Holds when an object that matches `uri` was created or given other bytes by this run, and is not empty.

    Args:
        uri: `s3://bucket/key`. In the key `*` stands for any text, and a final `/` for all that is under it.
        contains: Text that the object must hold, or several such texts.
        equals: Its whole text.
        json: Values that fields of the JSON document must have.
        min_size: The least size in bytes.
        count: How many objects must meet all of that: a number, a `range`, or `(least, most)`. By default, any but 0.
        absent: Objects must have matched before the run, and none may now.
        endpoint_url: For a service other than AWS.
        region: By default from AWS's usual settings, as the next two are.
        profile: The name of an AWS profile.
        credentials: `access_key_id`, `secret_access_key` and, optionally, `session_token`.
        within: Seconds to keep asking after the run has ended.
        timeout: Seconds for one answer.
    """

    kind = EffectKind.FILE

    def __init__(
        self,
        uri: str,
        *,
        contains: str | Iterable[str] = (),
        equals: str | None = None,
        json: Mapping[str, Any] | None = None,
        min_size: int = 1,
        count: CountLike | None = None,
        absent: bool = False,
        endpoint_url: str | None = None,
        region: str | None = None,
        profile: str | None = None,
        credentials: Mapping[str, str] | None = None,
        within: float = 0,
        timeout: float = 30,
    ) -> None:
        super().__init__(Content(equals, contains, json), count, absent, within, timeout)
        scheme, _, path = arguments.text("the URI", uri).strip().partition("://")
        self._bucket, _, key = path.partition("/")
        if scheme != "s3" or not self._bucket or "@" in self._bucket or "*" in self._bucket:
            raise InputError("the URI of an S3 check must look like s3://bucket/key")
        self._key = f"{key}*" if not key or key.endswith("/") else key
        self.name = self.uri = object_uri(self._bucket, self._key)
        self._min_size = arguments.whole_number("min_size", min_size)
        self._account = AwsAccount(endpoint_url, region, profile, credentials)

    def covers(self, effect: Effect) -> bool:
        bucket = f"{object_uri(self._bucket)}/"
        return effect.uri.startswith(bucket) and self._matches(unquote(effect.uri.removeprefix(bucket)))

    def read(self, before: Any, cwd: str = ".") -> dict[str, _ObjectVersion]:
        with self._account.client("s3", self.timeout) as client:
            return self._listing(client) if "*" in self._key else self._one(client)

    def compare(
        self, before: dict[str, _ObjectVersion], after: dict[str, _ObjectVersion], aftermath: CheckContext
    ) -> CheckResult:
        written = [key for key in after if after[key] != before.get(key)]
        changes = dict.fromkeys(before.keys() - after.keys(), "deleted")
        changes |= {key: "modified" if key in before else "created" for key in written}
        effects = [Effect(self.kind, object_uri(self._bucket, key), changes[key]) for key in sorted(changes)]
        if self.absent and (after or not before):
            return self.failed(
                f"{counted(len(after), 'object')} left" if after else "it was absent before the run", effects=effects
            )
        if self.absent:
            return self.passed(f"{counted(len(before), 'object')} deleted", effects=effects)
        faults = self._faults({key: after[key] for key in written})
        good, count = len(written) - len(faults), self.count or ANY_BUT_ZERO
        if good in count:
            return self.passed(f"{counted(good, 'object')} written", effects=effects)
        detail = f"{counted(good, 'object')} written, expected {count}"
        if faults and good < count.least:
            return self.failed(f"{detail}; {faults[0].detail}", values=faults[0].values, effects=effects)
        return self.failed(detail, effects=effects)

    def _matches(self, key: str) -> bool:
        return fnmatchcase(key, self._key.replace("[", "[[]").replace("?", "[?]"))

    def _one(self, client: Any) -> dict[str, _ObjectVersion]:
        """This needs no right to list the bucket."""
        try:
            head = client.head_object(Bucket=self._bucket, Key=self._key)
        except client.exceptions.ClientError as error:
            if error_code(error) not in ("404", "NoSuchKey", "NoSuchBucket"):
                raise
            return {}
        return {self._key: _ObjectVersion(head["ETag"], head["ContentLength"])}

    def _listing(self, client: Any) -> dict[str, _ObjectVersion]:
        pages = client.get_paginator("list_objects_v2").paginate(
            Bucket=self._bucket, Prefix=self._key.partition("*")[0]
        )
        found = {}
        with suppress(client.exceptions.NoSuchBucket):
            for number, each in enumerate(each for page in pages for each in page.get("Contents", ())):
                if number == MAX_ITEMS:
                    raise Unreadable(f"more than {MAX_ITEMS} objects share its prefix")
                if self._matches(each["Key"]):
                    found[each["Key"]] = _ObjectVersion(each["ETag"], each["Size"])
        return found

    def _faults(self, objects: dict[str, _ObjectVersion]) -> list[Fault]:
        small = {key: each.size for key, each in objects.items() if each.size < self._min_size}
        faults = [
            Fault(f"{key} has {counted(size, 'byte')}, expected at least {self._min_size}", "")
            for key, size in small.items()
        ]
        if self.content and len(small) < len(objects):
            with self._account.client("s3", self.timeout) as client:
                for key in sorted(objects.keys() - small.keys()):
                    if objects[key].size > MAX_BYTES:
                        raise Unreadable(f"{key} is larger than {MAX_BYTES >> 20} MiB")
                    with closing(client.get_object(Bucket=self._bucket, Key=key)["Body"]) as body:
                        if fault := self.content.fault(decoded(body.read(MAX_BYTES))):
                            faults.append(Fault(f"in {key}, {fault.detail}", fault.values))
        return faults
