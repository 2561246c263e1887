"""The `File` check."""

import json as json_module
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from effectspan.checks.base import Check, CheckContext
from effectspan.checks.content import LACKS_TEXT, Content
from effectspan.interruptions import pass_on
from effectspan.model.effects import CheckResult
from effectspan.model.errors import InputError
from effectspan.model.text import counted
from effectspan.model.values import CheckStatus
from effectspan.observers.files import reader
from effectspan.observers.files.scope import PathGlob
from effectspan.observers.files.state import FileChange
from effectspan.parsing import arguments, charsets
from effectspan.parsing.arguments import Count, CountLike
from effectspan.parsing.globs import Glob

MAX_CONTENT = 64 << 20


class File(Check):
    """Holds when a regular file that matches `glob` was created or modified by this run, and is not empty.

    Args:
        glob: Relative to the working directory, with git's `*` and `**`.
        contains: Text that the file must hold, or several such texts.
        matches: A regular expression that must be found in it. `^` and `$` match at each line.
        min_size: The least size in bytes.
        json: Values that fields of the JSON document must have, such as `{"status": "ok", "totals.rows": 3}`.
        count: How many files must meet all of that: a number, a `range`, or `(least, most)`. By default, any but 0.
        within: Seconds to keep looking after the run has ended.
    """

    timeout = None

    def __init__(
        self,
        glob: str | os.PathLike[str],
        *,
        contains: str | Iterable[str] = (),
        matches: str | re.Pattern[str] | None = None,
        min_size: int = 1,
        json: Mapping[str, Any] | None = None,
        count: CountLike = (1, None),
        within: float = 0,
    ) -> None:
        self.name = arguments.text("the glob", glob)
        self.globs = (Glob.parse(self.name),)
        self.within = arguments.seconds("within", within)
        self._content = Content(contains=contains, json=json)
        self._pattern = _compiled(matches)
        self._min_size = arguments.whole_number("min_size", min_size)
        self._count = Count.parse("count", count)
        self._is_json = json is not None
        if self._count.most == 0:
            raise InputError("count must allow at least one file; use forbid for files that must not change")

    def before(self, cwd: str) -> list[PathGlob]:
        return PathGlob.expected(self.globs[0], cwd)

    def after(self, before: list[PathGlob], aftermath: CheckContext) -> CheckResult:
        found = aftermath.file_changes()
        matching = [change for change in found.changes if any(glob.matches(change.path) for glob in before)]
        results = [(change, self._inspect(change)) for change in matching]
        good = [change for change, result in results if result.status == CheckStatus.PASSED]
        doubts = [result.detail for _, result in results if result.status == CheckStatus.UNKNOWN]
        doubts += [f"{path} {why}" for path, why in found.unseen.items() if any(glob.touches(path) for glob in before)]

        too_many = self._count.most is not None and len(good) > self._count.most
        if len(good) in self._count and not (doubts and self._count.most is not None):
            return self.passed(f"{counted(len(good), 'file')} written", effects=map(FileChange.effect, good))
        if doubts and not too_many:
            return self.unknown(doubts[0])
        faulty = next((result for _, result in results if result.status == CheckStatus.FAILED), None)
        if faulty and not good:
            return faulty
        if not good and self._count.least == 1:
            return self.failed("no matching file was created or modified")
        return self.failed(f"{counted(len(good), 'file')} written, expected {self._count}")

    def _inspect(self, change: FileChange) -> CheckResult:
        name, state = os.path.basename(change.path), change.after
        if state is None:
            return self.failed(f"{name} was deleted")
        if state.is_link:
            return self.failed(f"{name} is a link, and not a regular file")
        if state.size < self._min_size:
            size = f"has {counted(state.size, 'byte')}, expected at least {self._min_size}"
            return self.failed(f"{name} {size if state.size else 'is empty'}")
        if not (self._content or self._pattern or self._is_json):
            return self.passed()
        try:
            results = [self._inspect_text(name, text) for text in _readings(reader.content(change.path, MAX_CONTENT))]
        except OSError as error:
            pass_on()
            return self.unknown(f"{name} can't be read ({error.strerror})")
        result = next((each for each in results if each.status == CheckStatus.PASSED), results[0])
        if state.size > MAX_CONTENT and result.status != CheckStatus.PASSED:
            return self.unknown(f"only the first {MAX_CONTENT >> 20} MiB of {name} were searched")
        return result

    def _inspect_text(self, name: str, text: str) -> CheckResult:
        unix_text = text.replace("\r\n", "\n").replace("\r", "\n")
        if (wanted := self._content.missing(text, unix_text)) is not None:
            return self.failed(f"{name} {LACKS_TEXT}", values=f"expected to find {wanted!r}")
        if self._pattern and not (self._pattern.search(unix_text) or self._pattern.search(text)):
            return self.failed(f"{name} doesn't match the pattern", values=f"expected {self._pattern.pattern!r}")
        if not self._is_json:
            return self.passed()
        try:
            document = json_module.loads(text)
        except (ValueError, RecursionError):
            pass_on()
            return self.failed(f"{name} is not valid JSON")
        if wrong := self._content.mismatches(document):
            return self.failed(f"in {name}, {wrong[0].detail}", values="; ".join(each.values for each in wrong))
        return self.passed()


def _readings(data: bytes) -> list[str]:
    """A file declares no charset. One that isn't valid Unicode is either damaged, or in Windows-1252."""
    text = charsets.decode(data)
    return [text, charsets.decode(data, "cp1252")] if "\ufffd" in text else [text]


def _compiled(pattern: str | re.Pattern[str] | None) -> re.Pattern[str] | None:
    if pattern is None or (isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str)):
        return pattern
    try:
        return re.compile(arguments.text("matches", pattern), re.MULTILINE)
    except re.error as error:
        raise InputError(f"matches is not a regular expression: {error}") from None
