import enum

import pytest

from effectspan.claims.finish_reasons import asks_for_tool, read_finish_reason

Gemini = enum.Enum("Gemini", ["MAX_TOKENS"])


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("stop", "success"),
        ("STOP", "success"),
        ("endTurn", "success"),
        ("tool_calls", "success"),
        ('["stop"]', "success"),
        ('["stop", "length"]', "limit"),
        (("tool_call", "max_steps"), "limit"),
        (Gemini.MAX_TOKENS, "limit"),
        ("FINISH_REASON_MAX_TOKENS", "limit"),
        ("error_max_turns", "limit"),
        ("content-filter", "refused"),
        ("SAFETY", "refused"),
        ("interrupt", "paused"),
        ("canceled", "cancelled"),
        ("MALFORMED_FUNCTION_CALL", "error"),
        ("FINISH_REASON_UNSPECIFIED", None),
        ("other", None),
        ([], None),
        (None, None),
        (7, None),
    ],
)
def test_each_spelling_has_one_meaning(value, expected):
    assert read_finish_reason(value) == expected


def test_a_request_for_a_tool_is_told_from_an_answer():
    assert asks_for_tool(["tool_use"])
    assert not asks_for_tool("stop")
