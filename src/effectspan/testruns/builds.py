"""Builds, linters and type checkers: which command is one, and whether its output shows that it failed."""

import os
import re
from collections.abc import Sequence
from enum import StrEnum


class BuildStep(StrEnum):
    """A check of a project other than its tests."""

    BUILD = "build"
    LINT = "linter"
    TYPE_CHECK = "type check"


_WORDS = {
    BuildStep.LINT: re.compile(r"\w*lint(?:[:-]\w+)?|ruff|flake8|clippy|vet"),
    BuildStep.TYPE_CHECK: re.compile(r"type-?check|mypy|pyright|tsc"),
    BuildStep.BUILD: re.compile(
        r"build(?:[:.-]\w+)?|(?:py_)?compile(?:all)?|package|assemble|tsc|ninja|javac|rustc|g?cc|g\+\+|clang"
    ),
}
_BUILD_TOOLS = frozenset({"make", "gmake", "cmake", "mvn", "mvnw", "gradle", "gradlew", "webpack"})
_FAILURE = re.compile(
    rb"(?m)^(?:\x1b\[[\d;]*m| )*(?:g?make(?:\[\d+\])?: \*\*\* |npm (?:ERR!|error) |ninja: build stopped"
    rb"|error(?:\[E\d+\])?: "
    rb"|(?:\[\w+\] )?(?:BUILD FAIL|Build (?:failed|FAILED))|Failed to compile|error during build|SyntaxError: "
    rb"|Found [1-9]\d* errors?(?! \(\d+ fixed, 0 remaining)|\S+ [1-9]\d* problems? \([1-9]|\S+\.go:\d+:\d+: "
    rb"|\S{1,300}(?:: (?:fatal )?error\b| - error TS))"
)


def steps_of(words: Sequence[str]) -> set[BuildStep]:
    """What a simple command may be, going by its program and first few words."""
    first = [os.path.basename(word) for word in words if not word.startswith("-")][:4]
    steps = {step for step, pattern in _WORDS.items() if any(map(pattern.fullmatch, first))}
    is_plain_build = first and first[0] in _BUILD_TOOLS and not {"test", "check", "clean"}.intersection(first[-1:])
    return steps or ({BuildStep.BUILD} if is_plain_build else set())


def shows_failure(lines: bytes) -> bool:
    """Whether output has a compiler's or a build tool's report of an error. A pipe hides only the exit status."""
    return _FAILURE.search(lines) is not None
