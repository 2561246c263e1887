"""Warnings from a run's net effects: a file that was emptied, or nothing but a harness's own files."""

import os
import re
from collections.abc import Collection, Iterator

from effectspan.detectors.calls import is_blank
from effectspan.detectors.carried import EMPTY_JSON_DIGESTS
from effectspan.model.effects import Observation
from effectspan.model.text import first_few
from effectspan.model.values import EffectKind, WarningCode
from effectspan.model.warnings import RunWarning
from effectspan.observers.files.paths import names_below, path_of
from effectspan.observers.files.scope import FileScope

# Emptying these is housekeeping, or is how a job says that nothing is left.
_MEANT_TO_BE_EMPTY = re.compile(
    r"(?i)^\.|^__init__\.py$|\.(?:log|lock|pid|err|out|tmp)$|(?<![a-z])"
    r"(?:queue|inbox|outbox|pending|todo|backlog|spool|buffer|cache|retry|errors?|failures?|failed|warnings?)(?![a-z])"
)
_SAYS_IT_EMPTIED = re.compile(r"(?i)\b(?:clear|empt|truncat|reset|wip|purg|rotat|drain|flush|blank|archiv)\w*")
_SAYS_NONE_ARE_LEFT = re.compile(
    r"(?i)\b(?:no|none|not|nothing|zero|0|all|last|removed|deleted|processed|sent|completed|resolved)\b|n't\b"
)
# Hidden files that people keep on purpose, and ask agents to edit.
_CONFIGURATION = re.compile(
    r"\.(?:git(?:hub|lab|ea)|forgejo|circleci|buildkite|ci|devcontainer|vscode|idea|husky|githooks|changeset|config"
    r"|well-known|storybook|cargo|ssh|aws|kube|docker)/"
    r"|\.[\w-]+/(?:settings|config|rules|commands|agents|skills|workflows|hooks)\b"
    r"|\.(?:env\b[^/]*|git\w+|[\w-]*(?:rc|ignore|config|profile|versions?|access)(?:\.\w+)*"
    r"|[\w.-]+\.(?:ya?ml|toml|ini|cfg|conf|[cm]?js|jsonc?))$"
)


def emptied(seen: Observation, files: FileScope, filled: Collection[str], message: str) -> Iterator[RunWarning]:
    """A warning for each file that had something in it, before or during the run, and has nothing now."""
    for effect in seen.effects:
        # An empty list is also how a job says that it found nothing.
        is_empty_json = effect.digest in EMPTY_JSON_DIGESTS and message and not _SAYS_NONE_ARE_LEFT.search(message)
        if effect.kind != EffectKind.FILE or not (is_blank(effect) or (is_empty_json and effect.change == "modified")):
            continue
        path = path_of(effect.uri)
        name = os.path.basename(path)
        is_meant = _MEANT_TO_BE_EMPTY.search(name) and not _is_declared(path, files)
        if (effect.change == "modified" or effect.uri in filled) and not (is_meant or _SAYS_IT_EMPTIED.search(message)):
            yield RunWarning(WarningCode.EMPTIED, f"{name} had something in it, and the run left it empty.")


def harness_only(seen: Observation, files: FileScope, message: str) -> Iterator[RunWarning]:
    """A warning if every change is to hidden files that nobody declared or spoke of, or is a commit of those."""
    hidden = []
    for effect in seen.effects:
        if effect.kind == EffectKind.GIT:
            continue
        path = path_of(effect.uri)
        name = _hidden_part(path, files) if effect.kind == EffectKind.FILE else None
        if name is None or _is_declared(path, files) or os.path.basename(path) in message:
            return
        if _CONFIGURATION.match(name) and name != ".gitignore":
            return
        hidden.append(name)
    if set(hidden) - {".gitignore"} and not seen.gaps:
        detail = f"Work usually shows in ordinary files, but only hidden ones changed: {first_few(hidden)}."
        yield RunWarning(WarningCode.HARNESS_ONLY, detail)


def _hidden_part(path: str, files: FileScope) -> str | None:
    """The path from its first hidden name on. Names above the watched or working folder don't count."""
    below = (names for root in (*files.watch, files.cwd) if (names := names_below(root, path)) is not None)
    names = min(below, key=len, default=[])
    return next(("/".join(names[index:]) for index, name in enumerate(names) if name.startswith(".")), None)


def _is_declared(path: str, files: FileScope) -> bool:
    return path in files.watch or any(glob.matches(path) for glob in files.expect)
