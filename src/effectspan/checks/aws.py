"""A client of a check's own, which shares no session, hook or stub with the agent's."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from effectspan.checks.readback import missing_driver
from effectspan.interruptions import pass_on
from effectspan.model.errors import InputError, Unreadable
from effectspan.parsing import arguments

_CREDENTIALS = ("access_key_id", "secret_access_key", "session_token")


class AwsAccount:
    """The settings for reaching AWS. Whatever is not given comes from AWS's usual variables and files."""

    def __init__(self, endpoint_url: object, region: object, profile: object, credentials: object) -> None:
        given = {"endpoint_url": endpoint_url, "region_name": region}
        self._options = {
            name: arguments.text(name.removesuffix("_name"), value) for name, value in given.items() if value
        }
        self._profile = arguments.text("profile", profile) if profile else None
        keys = arguments.text_table("credentials", credentials)
        if keys and not set(_CREDENTIALS[:2]) <= keys.keys() <= set(_CREDENTIALS):
            raise InputError("credentials takes access_key_id, secret_access_key and, optionally, session_token")
        self._options |= {f"aws_{name}": value for name, value in keys.items()}

    @contextmanager
    def client(self, service: str, timeout: float | None) -> Iterator[Any]:
        """Opens a client for a service. Raises Unreadable, also for a request in the block."""
        try:
            from botocore.config import Config
            from botocore.exceptions import BotoCoreError, ClientError
            from botocore.session import Session
        except ImportError:
            raise missing_driver("aws") from None
        config = Config(connect_timeout=timeout, read_timeout=timeout, retries={"total_max_attempts": 1})
        try:
            with closing(
                Session(profile=self._profile).create_client(service, config=config, **self._options)
            ) as client:
                yield client
        except ClientError as error:
            raise Unreadable(f"the service answered with {error_code(error)}") from None
        except (BotoCoreError, ValueError) as error:
            pass_on()
            raise Unreadable(f"the service can't be reached ({type(error).__name__})") from None


def error_code(error: Any) -> str:
    return str(error.response.get("Error", {}).get("Code"))
