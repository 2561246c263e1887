"""Where a notification or a heartbeat goes. An address is a secret, so only its label is ever shown."""

import os
import re
from dataclasses import dataclass, field

from effectspan.model.errors import InputError
from effectspan.parsing import arguments

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")
_SCHEME = re.compile(r"[A-Za-z0-9+]{1,32}://")


@dataclass(frozen=True, slots=True)
class Address:
    """A URL, with `${NAME}` for what the environment holds. That is read only when something is sent."""

    label: str
    _template: str = field(repr=False)

    @classmethod
    def parse(cls, key: str, value: object) -> "Address":
        """Takes a variable's name, or a URL. Raises InputError."""
        text = arguments.text(key, value).strip()
        if _NAME.fullmatch(text):
            return cls(text, f"${{{text}}}")
        if variable := _VARIABLE.match(text):
            return cls(variable[1], text)
        if scheme := _SCHEME.match(text):
            return cls(f"the {scheme[0]} address", text)
        raise InputError(f"{key} takes the name of an environment variable that holds a URL, such as SLACK_URL")

    def url(self) -> str:
        """Raises InputError if a variable is not set."""
        for name in _VARIABLE.findall(self._template):
            if not os.environ.get(name, "").strip():
                raise InputError(f"the environment variable {name} is not set")
        return _VARIABLE.sub(lambda found: os.environ[found[1]].strip(), self._template)
