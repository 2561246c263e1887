"""Tool calls that a model wrote out as text, so that they never ran."""

import re
from typing import Any

from effectspan.claims.phrases import words
from effectspan.claims.wrappers import fields_of, value_of

_NAME_KEYS = words("name tool tool_name function function_name action recipient_name")
_ARGUMENT_KEYS = words("arguments parameters args input tool_input action_input params kwargs tool_args")
_CALL_KEYS = words("tool_calls tool_call function_call functioncall tool_use tooluse tool_uses")
_ENDING = 4096  # characters in which an unfinished call is looked for

_MARKUP = re.compile(
    r"(?<!`)(?:<(?:\w{1,20}:)?(?:function[=( ]|function>|function_?calls?>|tool_?calls?[> ]|tool_use>|tool_code>"
    r"|invoke |use_mcp_tool>|tool_name>|tool name=)"
    r"|<[|\uff5c](?:python_tag|tool[_\u2581]call[\w\u2581]{0,20})[|\uff5c]>"
    r"|\[TOOL_(?:CALLS?|REQUEST)\]|\bto=functions\.|\bfunctools\[)"
    # ReAct: the tool's name and its input, a block of JSON, or a call
    r"|^\**Action(?: \d)?:\**\s{0,8}(?:[\w. `-]{1,80}\s{1,8}\**Action[ _]Input\b|\{|`…`|[\w.]{1,80}[(\[])"
    r"|^\[?(?:tool[ _]call|function[ _]call|calling (?:tool|function)):? `?\w{1,80}(?:[_.]\w|\()"
    r"|^(?:tool|function)(?:_name)?: {0,3}[\w.-]{1,80}\s{1,8}(?:args|arguments|parameters|input):",
    re.MULTILINE | re.IGNORECASE,
)
_TAGGED_CALL = re.compile(r"(?<!`)<([a-z]{1,20}_\w{1,40})>\s{0,20}<(\w{1,40})>.*</\2>\s{0,20}</\1>$", re.DOTALL)
_BARE_CALL = re.compile(
    r"\[?(?:print\()?(?:functions\.\w++|(?=[\w.]{0,80}_)[\w.]++)\(\s{0,20}(?:\w++ ?=|[\"'{)]).*[)\]]$", re.DOTALL
)
_UNINDENTED = re.compile(r"^(?=[^\s)\]}])", re.MULTILINE)
_JSON_CALL = re.compile(
    rf'\{{\s{{0,20}}"(?:{"|".join(sorted(_NAME_KEYS))})": ?"(?!final[ _]answer)[^"]{{1,80}}",'
    rf'\s{{0,20}}"(?:{"|".join(sorted(_ARGUMENT_KEYS))})":',
    re.IGNORECASE,
)
_NAMES_A_TOOL = re.compile(r'\s{0,20}\{\s{0,20}"(?:action|tool|tool_name|function)": ?"(?!final_answer)\w{1,60}[_.]\w')
_ANSWERS = re.compile(r'(?i)"action": ?"final[ _]answer",\s{0,20}"action_input": ?"?(?P<text>(?:[^"\\]++|\\.)*+)')


def is_call(value: Any) -> bool:
    """Whether a JSON value has the shape of a tool call."""
    if isinstance(value, list) and value:
        value = value[0]
    if not isinstance(value, dict):
        return False
    fields = fields_of(value)
    if any(isinstance(fields.get(key), dict | list) and fields[key] for key in _CALL_KEYS):
        return True
    if fields.get("type") in ("function", "function_call", "tool_use", "tool_call"):
        return True
    names = [name for key in _NAME_KEYS if isinstance(name := fields.get(key), str)]
    is_answer = any(name.lower().replace(" ", "_") == "final_answer" for name in names)
    return bool(names) and not is_answer and not _ARGUMENT_KEYS.isdisjoint(fields)


def has_call(prose: str) -> bool:
    """Whether the prose holds a model's markup for a call, or ends in a call, whole or cut short."""
    ending = prose[-_ENDING:].strip()
    last_statement = _UNINDENTED.split(ending)[-1]
    _, brace, rest = last_statement.partition("{")
    return bool(
        _MARKUP.search(prose)
        or _BARE_CALL.match(last_statement)
        or _TAGGED_CALL.search(ending)
        or is_call(value_of(brace + rest))
        or ((call := _JSON_CALL.search(ending)) and "`" not in ending[max(0, call.start() - 1) : call.start()])
    )


def block_is_call(code: str) -> bool:
    """Whether a block of code holds a call. There, JSON that only starts with a tool's name is one too."""
    return is_call(value_of(code)) or has_call(code) or bool(_NAMES_A_TOOL.match(code))


def final_answer_in(text: str) -> str | None:
    """The text of a ReAct step whose action is the final answer, even one that is cut short, or None."""
    answer = _ANSWERS.search(text)
    return answer and answer["text"].replace("\\n", "\n").replace('\\"', '"')
