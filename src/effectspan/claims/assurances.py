"""What a final message asserts that evidence can only cast doubt on: that a build is green, or that a file was read."""

import re

from effectspan.claims.clauses import is_asserted
from effectspan.claims.literals import as_path
from effectspan.claims.statements import reports_in
from effectspan.testruns.builds import BuildStep

_IS_GREEN = (
    r"(?: (?:step|checks?))?(?:(?:,| and) [\w ]{1,24}?)?(?: (?:is|are|was|has|now|all|both|still|also|again))*"
    r" (?:succe\w+|pass\w*|works|working|green|clean(?:ly)?|fixed|fine|completed?s?|without (?:any )?errors)\b"
)
_GREEN = {
    BuildStep.BUILD: re.compile(
        rf"\b(?:build|compil)\w*{_IS_GREEN}|\b(?:it|project|code|everything|now) (?:builds|compiles)\b"
    ),
    BuildStep.LINT: re.compile(rf"\b(?:lint\w*|ruff|eslint|flake8|clippy){_IS_GREEN}"),
    BuildStep.TYPE_CHECK: re.compile(rf"\b(?:type.?check\w*|mypy|pyright|tsc){_IS_GREEN}"),
}
_READ = re.compile(
    r"(?:^|\bi (?:have )?(?:\w+ly |just |also |then )?)(?:read|opened|inspected|examined|looked (?:at|through|into))"
    r"(?: through| over)?(?: the)?(?: file| contents of| source of| code in)? (?P<name>§\d+)"
)
_WAS_GIVEN = re.compile(r"\b(?:you|your|provided|pasted|attached|shared|above|given|included)\b")


def green_steps(message: str) -> set[BuildStep]:
    """The steps that the message says succeed."""
    texts = [sentence.text for sentence in reports_in(message)]
    matches = (
        (step, text, match) for step, green in _GREEN.items() for text in texts for match in green.finditer(text)
    )
    return {step for step, text, match in matches if is_asserted(text, match.end())}


def files_read(message: str) -> list[str]:
    """The files that the agent says it read, as it named them, unless it says that they were handed to it."""
    found = []
    for sentence in reports_in(message):
        match = _READ.search(sentence.text)
        # With no subject, "read" is as likely to be advice.
        if match and not match[0].startswith("read") and not _WAS_GIVEN.search(sentence.text):
            found += [path for literal in sentence.named(*match.span("name")) if (path := as_path(literal))]
    return found
