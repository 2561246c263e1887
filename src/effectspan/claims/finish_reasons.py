"""Every provider's and framework's word for why a model, or an agent's loop, stopped."""

import re

from effectspan.model.values import FinishReason

# Lower case, with nothing between words, so that `end_turn`, `END_TURN` and `endTurn` are one spelling.
_SPELLINGS = {
    FinishReason.SUCCESS: "stop stopsequence endturn complete completed success eos eostoken "
    "toolcall toolcalls tooluse functioncall",
    FinishReason.LIMIT: "length modellength maxtokens maxoutputtokens maxcompletiontokens tokenlimit errorlimit "
    "modelcontextwindowexceeded maxsteps maxstepserror maxturns maxiterations maxmessages toomanytoolcalls "
    "limitturns limitoutputtokens limittotaltokens errormaxturns errormaxbudgetusd",
    FinishReason.REFUSED: "refusal refused contentfilter contentfiltered guardrailintervened safety imagesafety "
    "recitation imagerecitation blocklist prohibitedcontent imageprohibitedcontent spii errortoxic",
    FinishReason.PAUSED: "interrupt interrupted pauseturn paused requiresaction checkpoint tooldeferred",
    FinishReason.CANCELLED: "cancelled canceled usercancel abort aborted timeout",
    FinishReason.ERROR: "error failed malformedfunctioncall malformedtooluse malformedmodeloutput unexpectedtoolcall "
    "errorduringexecution errormaxstructuredoutputretries",
}
_REASONS = {spelling: reason for reason, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_TOOL_REQUESTS = frozenset({"toolcall", "toolcalls", "tooluse", "functioncall"})
_NOT_A_LETTER = re.compile("[^a-z]")
_MAX_LENGTH = 256


def read_finish_reason(value: object) -> FinishReason | None:
    """Our word for a string, an enum member, or a list of them (also as JSON text), of which the last counts.

    A turn that ends by asking for a tool is a success, since a good run can end on one. An unknown word is None.
    """
    return _REASONS.get(_spelling(value))


def asks_for_tool(value: object) -> bool:
    """Whether the model stopped so that a tool could be called."""
    return _spelling(value) in _TOOL_REQUESTS


def _spelling(value: object) -> str:
    """The value as `_SPELLINGS` writes it: lower-case letters only."""
    if isinstance(value, list | tuple):
        value = value[-1] if value else ""
    # An enum's text is `FinishReason.MAX_TOKENS`.
    word = str(value)[-_MAX_LENGTH:].rpartition(",")[2].rpartition(".")[2]
    return _NOT_A_LETTER.sub("", word.lower()).removeprefix("finishreason")
