"""Regular expressions that several readers share."""

import re

_TERMINAL_CODE = re.compile(
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[()].|[=>78M])"
)


def without_terminal_codes(text: str) -> str:
    """The text without the codes that set a terminal's colours, cursor or title."""
    return _TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def any_of(*phrases: str, anywhere: bool = False) -> re.Pattern[str]:
    """A pattern for any of these. Unless `anywhere`, one that starts with a letter or a group starts a word."""
    at_words = [] if anywhere else [each for each in phrases if each[0].isalpha() or each.startswith("(?:")]
    others = [phrase for phrase in phrases if phrase not in at_words]
    return re.compile("|".join([rf"\b(?:{'|'.join(at_words)})", *others] if at_words else others))
