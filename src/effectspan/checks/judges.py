"""The ways to put a question to a judge. Each takes the prompt and a time limit, and gives the reply."""

import asyncio
import json
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from typing import Any

from effectspan import processes
from effectspan.checks.commands import parse_command
from effectspan.interruptions import pass_on
from effectspan.model.errors import InputError
from effectspan.parsing import arguments, charsets

Ask = Callable[[str, str, float], object]
"""Takes the prompt, the working directory and the seconds allowed."""

_MAX_REPLY = 1 << 20


class NoAnswerError(Exception):
    """A judge gave no usable reply. The message is exported."""


def judge_from(given: object) -> Ask:
    """Makes the function that asks one judge of `by`. Raises InputError."""
    if callable(given):
        return lambda prompt, cwd, seconds: _awaited(given(prompt))
    if isinstance(given, Mapping) and given.keys() == {"command"}:
        return _command(given["command"])
    if isinstance(given, Mapping) and {"url", "model"} <= given.keys() <= {"url", "model", "api_key"}:
        return _endpoint(**{key: arguments.text(key, value) for key, value in given.items()})
    raise InputError("each judge in by must be a function, or have the key command, or have url, model and api_key")


def _awaited(reply: object) -> object:
    return asyncio.run(reply) if asyncio.iscoroutine(reply) else reply  # Each judge has a thread of its own.


def _command(given: object) -> Ask:
    command = parse_command("command", given)

    def ask(prompt: str, cwd: str, seconds: float) -> str:
        done = processes.run(command, cwd=cwd, timeout=seconds, stdin=prompt.encode(), limit=_MAX_REPLY)
        if done.returncode:
            raise NoAnswerError(f"exited with status {done.returncode}")
        return charsets.decode(done.stdout)

    return ask


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Refuses every redirect."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        """The key and the artifacts go only where the user said."""


def _endpoint(url: str, model: str, api_key: str = "") -> Ask:
    if not url.startswith(("http://", "https://")):
        raise InputError("url must start with http:// or https://")
    base, mark, query = url.partition("?")
    address = base.rstrip("/").removesuffix("/chat/completions") + "/chat/completions" + mark + query
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {api_key}"} if api_key else {})

    def ask(prompt: str, cwd: str, seconds: float) -> object:
        body = json.dumps({"model": model, "messages": [{"role": "user", "content": prompt}]}).encode()
        request = urllib.request.Request(address, body, headers)
        try:
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=seconds) as response:
                return json.loads(response.read(_MAX_REPLY))["choices"][0]["message"]["content"]
        except urllib.error.HTTPError as error:
            error.close()
            raise NoAnswerError(f"answered with status {error.code}") from None
        except (ValueError, LookupError, TypeError, RecursionError):
            pass_on()
            raise NoAnswerError("did not answer as a chat completion") from None

    return ask
