"""Which trials of which tasks succeeded, from a table that some other tool wrote."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from effectspan.model.errors import InputError
from effectspan.reliability.result_tables import MAX_BYTES, read_rows

# Each role's usual names, then those that are used only if none of the usual ones is there.
_COLUMNS = {
    "task": (("taskid",), ("task", "taskname"), ("instanceid", "problemid", "scenario", "problem", "case")),
    "trial": (("trial", "trialid", "trialnumber", "trialindex", "trialno"), ("attempt", "epoch", "repeat")),
    "reward": (("reward", "success"), ("passed", "pass", "succeeded", "resolved", "correct"), ("score", "result")),
}
_YES = frozenset({"true", "yes", "y", "t", "pass", "passed", "success", "ok", "wahr", "vrai", "verdadero", "ja", "oui"})
_NO = frozenset(
    {"false", "no", "n", "f", "fail", "failed", "failure", "error", "falsch", "faux", "falso", "nein", "non"}
)
_UNKNOWN = frozenset({"", "-", "none", "null", "nan", "na", "n/a", "#n/a", "unknown"})
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?) ?(%?)")
_TOTAL = re.compile(r"(?i)(?:grand |sub)?totals?:?|(?:average|mean|overall):?")
_TOLERANCE = 1e-6  # as tau-bench has it


@dataclass(slots=True)
class Results:
    """The trials in another tool's table of results."""

    outcomes: list[tuple[str, bool]] = field(default_factory=list)
    """Each trial's task, and whether it succeeded."""
    unknown_count: int = 0
    """Trials with no result. They are not passes."""


def read_results(path: str) -> Results:
    """Reads a file of results, or standard input for `-`. Raises InputError."""
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
        data = file.read(MAX_BYTES + 1)
    results, seen, spellings = Results(), dict[tuple[str, str], str](), dict[str, str]()
    try:
        for place, columns in read_rows(data, _is_header):
            task, trial, succeeded = _trial(place, columns)
            first = spellings.setdefault("".join(filter(str.isprintable, task.casefold())).rstrip("."), task)
            if first != task:
                raise InputError(f"{place}: the task '{task}' may be '{first}'; spell them alike, or further apart")
            if trial is not None and seen.setdefault((task, trial), place) is not place:
                raise InputError(f"{place} repeats trial {trial} of task {task}, from {seen[task, trial]}")
            results.outcomes.append((task, bool(succeeded)))
            results.unknown_count += succeeded is None
        if len(results.outcomes) == results.unknown_count:
            raise InputError("it holds no results")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return results


def _is_header(cells: Sequence[str]) -> bool:
    columns = [(cell, None) for cell in cells]
    return bool(_having_role("task", columns) and _having_role("reward", columns))


def _having_role(role: str, columns: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    for names in _COLUMNS[role]:
        if found := [(name, value) for name, value in columns if re.sub(r"[\W_]|\(.*\)", "", name).lower() in names]:
            return found
    return []


def _trial(place: str, columns: list[tuple[str, Any]]) -> tuple[str, str | None, bool | None]:
    values: dict[str, Any] = {}
    for role, read in (("task", _label), ("trial", _label), ("reward", _success)):
        found = _having_role(role, columns)
        try:
            meanings = {read(value) for _, value in found}
        except ValueError as error:
            raise InputError(f"{place}: {found[0][0].strip()} {error}") from None
        if len(meanings) > 1:
            raise InputError(f"{place}: the columns {' and '.join(name for name, _ in found)} disagree; keep one")
        if not meanings and role != "trial":
            raise InputError(f"{place} has no {'task' if role == 'task' else 'reward or success'}")
        values[role] = meanings.pop() if meanings else None
    if values["trial"] is None and _TOTAL.fullmatch(values["task"]):
        raise InputError(f"{place} looks like a row of totals, which must go")
    return values["task"], values["trial"], values["reward"]


def _cleaned(value: object) -> str:
    text = unicodedata.normalize("NFKC", str(value)).replace("\u200b", "").strip()
    return text.removeprefix('="').removesuffix('"') if text.startswith('="') else text  # a spreadsheet's literal


def _label(value: object) -> str:
    if value is None or isinstance(value, dict | list) or not (text := _cleaned(value)):
        raise ValueError("is empty, or is not a name; every row needs its own, and a row of totals must go")
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def _success(value: object) -> bool | None:
    text = _cleaned(value).lower().removeprefix("'").replace("\u2212", "-")
    if text in _YES or text in _NO or text in _UNKNOWN:
        return None if text in _UNKNOWN else text in _YES
    number = _NUMBER.fullmatch(text)
    if number is None:
        raise ValueError(f"is {text[:40]!r}, which is neither a number nor true or false")
    reward = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
    if reward > 1 + _TOLERANCE:
        raise ValueError(f"is {text[:40]}, but a success is 1; rescale it, or give a success column")
    return reward >= 1 - _TOLERANCE
