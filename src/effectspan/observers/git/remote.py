"""Asks a remote about its branches, with the address and the settings that there were before the run.

The questions are put from outside the repository, so nothing that its configuration names can run or redirect them.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from effectspan.interruptions import suppress
from effectspan.observers.files.paths import file_uri, resolve
from effectspan.observers.git.command import GitError, ask, git
from effectspan.observers.git.history import CommitGraph
from effectspan.observers.git.refs import BRANCHES
from effectspan.observers.git.repository import Repository

_NAME = "effectspan"
_FROM_THE_USER = re.compile(r"(http|credential|ssh|safe)\.|core\.sshcommand$")
# These name no program. CI systems keep their token in the first.
_FROM_THE_REPOSITORY = re.compile(r"http\.(.*\.)?(extraheader|proxy|sslcainfo|sslcapath|sslcert|sslkey)$")
_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?:.*@)?(?P<place>[^?#]*)", re.IGNORECASE | re.DOTALL)
_SCP_LIKE = re.compile(r"(?:[^/]*@)?(?P<host>[^/:@]{2,}):(?P<path>[^?#]*)")
_NO_PROMPTS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}


@dataclass(frozen=True, slots=True)
class Remote:
    uri: str
    """Its address without credentials."""
    timeout: float
    _variables: dict[str, str] = field(repr=False)

    @classmethod
    def find(cls, folder: str, name: str | None, timeout: float) -> "Remote":
        """`name` is a remote's name or an address. By default it is where `git push` would go. Raises GitError."""
        words = ask(folder, "config", "--list", "--null", "--show-scope").split("\0")
        settings = [(scope, *entry.partition("\n")[::2]) for scope, entry in zip(words[::2], words[1::2], strict=False)]
        address = _address(folder, name, {key: value for _, key, value in settings})
        if not (_URL.match(address) or _SCP_LIKE.match(address)):
            address = resolve(os.path.join(folder, os.path.expanduser(address)))
        kept = [
            (key, value)
            for scope, key, value in settings
            if (_FROM_THE_REPOSITORY if scope in ("local", "worktree") else _FROM_THE_USER).match(key)
        ]
        kept.append((f"remote.{_NAME}.url", address))  # and not an argument, which other users could read
        variables = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": str(len(kept))}
        for number, (key, value) in enumerate(kept):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        variables |= _NO_PROMPTS | {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
        return cls(_public(address), timeout, variables)

    def branches(self) -> dict[str, str]:
        variables = self._variables | {"GIT_DIR": os.devnull}
        listed = ask(os.sep, "ls-remote", "--heads", _NAME, timeout=self.timeout, variables=variables)
        return {name.removeprefix(BRANCHES): tip for tip, name in (line.split("\t") for line in listed.splitlines())}

    @contextmanager
    def fetched(self, repository: Repository, branches: Iterable[str]) -> Iterator[CommitGraph]:
        """The repository's history and these branches of the remote, in a scratch repository that borrows from it."""
        with tempfile.TemporaryDirectory(prefix="effectspan-") as scratch:
            algorithm = ask(repository.top, "rev-parse", "--show-object-format").strip()
            ask(scratch, "init", "--quiet", "--template=", f"--object-format={algorithm}")
            with open(f"{scratch}/.git/objects/info/alternates", "wb") as file:
                file.write(os.fsencode(f"{repository.common_dir}/objects\n"))
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{repository.common_dir}/shallow", f"{scratch}/.git/shallow")
            options = ("--quiet", "--no-tags", "--no-auto-gc", "--stdin", _NAME)
            names = [BRANCHES + branch for branch in branches]
            ask(scratch, "fetch", *options, lines=names, timeout=self.timeout, variables=self._variables)
            yield CommitGraph(scratch)


def remotes(folder: str) -> list[str]:
    """Their names. Raises GitError."""
    return ask(folder, "remote").split()


def _address(folder: str, name: str | None, settings: dict[str, str]) -> str:
    known = [found[1] for key in settings if (found := re.fullmatch(r"remote\.(.+)\.url", key))]
    if name is None:
        branch = os.fsdecode(git(folder, "symbolic-ref", "--quiet", "HEAD").stdout).strip().removeprefix(BRANCHES)
        keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
        chosen = (settings[key] for key in keys if settings.get(key, ".") != ".")
        name = next(chosen, known[0] if len(known) == 1 else "origin")
    if name in known:
        return ask(folder, "remote", "get-url", "--push", "--", name).strip()
    if not re.search(r"[/:]", name):
        raise GitError("there was no such remote")
    return ask(folder, "ls-remote", "--get-url", "--", name).strip()


def _public(address: str) -> str:
    if url := _URL.match(address):
        return f"git+{url['scheme']}://{url['place']}"
    if scp := _SCP_LIKE.match(address):
        # What follows `helper::` is that helper's business, and could be anything.
        return f"git+{scp['host']}:" if scp["path"].startswith(":") else f"git+ssh://{scp['host']}/{scp['path']}"
    return f"git+{file_uri(address)}"
