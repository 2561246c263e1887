"""What one span says, without its relatives. Nothing that is kept is content."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from effectspan.claims.finish_reasons import asks_for_tool, read_finish_reason
from effectspan.claims.reader import MessageReading, read_message
from effectspan.model import attributes as attr
from effectspan.model.values import ClaimStatus, FinishReason, Level
from effectspan.model.verdict import malformed_fact
from effectspan.recorded import tables
from effectspan.recorded.messages import final_text
from effectspan.recorded.tables import Role

Attributes = Mapping[str, Any]

_RECORDED = (attr.LEVEL, attr.NAME, attr.FINISH_REASON, attr.OBSERVATION_STATUS)
_RECORDED_COUNTS = (attr.EFFECT_COUNT, attr.EFFECT_FORBIDDEN_COUNT)
ATTRIBUTES_READ = frozenset().union(
    tables.ROLES,
    tables.AGENT_NAMES,
    tables.TOOL_NAMES,
    tables.FINISH_REASONS,
    tables.OUTPUTS,
    tables.MODEL_TEXTS,
    tables.TOOL_REQUESTS,
    tables.TOOL_OFFERS,
    tables.TOOL_FAILURES,
    tables.PAUSES,
    tables.ERROR_TYPES,
    _RECORDED,
    _RECORDED_COUNTS,
)
_HOLDS_NO_CONTENT = frozenset(tables.OUTPUTS + tables.MODEL_TEXTS).isdisjoint
_NAMES_NO_ERROR = frozenset(tables.ERROR_TYPES).isdisjoint
_LONGEST_PLACEHOLDER = max(map(len, tables.NOT_CAPTURED))  # spares hashing a long text
_LEVELS: dict[str, Level] = {str(level): level for level in Level}


class SpanSummary(NamedTuple):
    """What judging needs of one span, in the same terms for every instrumentation."""

    role: Role
    name: str = ""
    """The agent's or the tool's own name, where the span gives one."""
    span_name: str = ""
    scope: str = ""
    ending: FinishReason | None = None
    """None when the span says nothing about it, as most that succeed do."""
    asks_for_tool: bool = False
    has_result: bool = False
    claim: ClaimStatus | None = None
    level: Level | None = None
    """Set on spans that carry `gen_ai.work.*` facts, as the two counts are."""
    effects: int | None = None
    """Zero only where the observation was complete."""
    forbidden_effects: int = 0
    offers_tools: bool = False
    is_unread: bool = False
    """Whether its message is in a language that can't be read."""

    def with_message(self, said: MessageReading) -> "SpanSummary":
        """With what its final message tells. A notice in place of an answer is how a span that looks fine ended."""
        if said is _NOTHING_SAID:
            return self
        ending = said.ending if said.ending and self.ending in (None, FinishReason.SUCCESS) else self.ending
        return self._replace(ending=ending, claim=said.status, is_unread=said.is_unread)


_NOTHING_SAID = MessageReading()
_IRRELEVANT = SpanSummary(Role.OTHER)
# An agent's span repeats the message of its last model call, which ended just before it.
_reading_of = lru_cache(maxsize=32)(read_message)


def read_span(name: str, scope: str, attributes: Attributes, error: str | None) -> SpanSummary:
    """Summarises one span.

    `attributes` holds those of `ATTRIBUTES_READ`, with an array or a map as JSON text. `error` is the message of an
    error status.
    """
    if error is None and _HOLDS_NO_CONTENT(attributes):
        return _read_cached(name, scope, tuple(attributes), *attributes.values())
    return _read(name, scope, attributes, error)


@lru_cache(maxsize=4096, typed=True)
def _read_cached(name: str, scope: str, keys: tuple[str, ...], *values: object) -> SpanSummary:
    """Summarises a span that holds no content. An agent's are the same few over and over, so they are cached."""
    return _read(name, scope, dict(zip(keys, values, strict=True)), None)


def _read(name: str, scope: str, attributes: Attributes, error: str | None) -> SpanSummary:
    ending = _raised(attributes, error) if error is not None or not _NAMES_NO_ERROR(attributes) else None
    if attr.LEVEL in attributes and (level := _LEVELS.get(str(attributes[attr.LEVEL]))):
        return _recorded(level, name, scope, attributes)
    for key, roles in tables.ROLES.items():
        if key in attributes and (role := roles.get(str(attributes[key]))):
            return _READERS[role](name, scope, attributes, ending)
    return SpanSummary(Role.OTHER, ending=ending) if ending is FinishReason.PAUSED else _IRRELEVANT


def _agent(name: str, scope: str, attributes: Attributes, raised: FinishReason | None) -> SpanSummary:
    output = _output(attributes)
    stated, wants_tool = _finish_reason(attributes)
    if "final_result" in attributes:  # Pydantic AI's structured output is a request for a tool, and yet an answer
        stated = FinishReason.SUCCESS
    ending = _ending(raised, _marked(Role.AGENT, output) or stated)
    said = _said(final_text(output)) if output else _NOTHING_SAID
    own_name = _first(attributes, tables.AGENT_NAMES)
    return SpanSummary(Role.AGENT, own_name, name, scope, ending, wants_tool).with_message(said)


def _chain(name: str, scope: str, attributes: Attributes, raised: FinishReason | None) -> SpanSummary:
    if tables.LIMIT_STEP_NAME in name and tables.LIMIT_STEP_OUTPUT in _output(attributes):
        raised = FinishReason.LIMIT
    elif any(attributes.get(key) == value for key, value in tables.PAUSES.items()):
        raised = FinishReason.PAUSED
    return SpanSummary(Role.CHAIN, "", name, scope, raised)


def _model(name: str, scope: str, attributes: Attributes, raised: FinishReason | None) -> SpanSummary:
    stated, wants_tool = _finish_reason(attributes)
    # Gemini, and OpenAI's Responses API, say `stop` on a turn that calls a tool.
    if wants_tool or not tables.TOOL_REQUESTS.isdisjoint(attributes):
        return SpanSummary(Role.MODEL, "", "", "", _ending(raised, stated), True)
    output = _output(attributes)
    wants_tool = '"tool_call"' in output or '"function_call":{' in output
    said = _NOTHING_SAID if wants_tool else _said(_first(attributes, tables.MODEL_TEXTS) or final_text(output))
    ending = _ending(raised, _marked(Role.MODEL, output) or stated)
    offers = not tables.TOOL_OFFERS.isdisjoint(attributes)
    return SpanSummary(Role.MODEL, "", "", "", ending, wants_tool, offers_tools=offers).with_message(said)


def _tool(name: str, scope: str, attributes: Attributes, raised: FinishReason | None) -> SpanSummary:
    tool = _first(attributes, tables.TOOL_NAMES)
    if not tool and name.startswith(tables.HANDOFF_SPAN_PREFIX):
        return SpanSummary(Role.HANDOFF, scope=scope)
    is_step = "span.type" in attributes  # of the call around it
    if not (tool or is_step or name.endswith(tables.UNNAMED_TOOL_SPANS)):
        tool = name.rpartition(" ")[2]
    role = tables.NOT_REALLY_TOOLS.get(tool, Role.TOOL)
    output = _output(attributes)
    ending = _marked(Role.TOOL, output) or raised
    for key, failure in tables.TOOL_FAILURES.items():
        if key in attributes and attributes[key] == failure:
            ending = ending or FinishReason.ERROR
    said = _said(output) if role is Role.ANSWER else _NOTHING_SAID
    return SpanSummary(role, tool, name, scope, ending, False, bool(output)).with_message(said)


def _recorded(level: Level, name: str, scope: str, attributes: Attributes) -> SpanSummary:
    """Summarises a span that carries `gen_ai.work.*` facts."""
    role, names = (Role.TOOL, tables.TOOL_NAMES) if level is Level.TOOL else (Role.AGENT, tables.AGENT_NAMES)
    known = SpanSummary(role, _first(attributes, (*names, attr.NAME)), name, scope, has_result=True, level=level)
    if malformed_fact(attributes):
        return known
    ending, effects = attributes.get(attr.FINISH_REASON), attributes.get(attr.EFFECT_COUNT)
    return known._replace(
        ending=FinishReason(ending) if ending else None,
        effects=effects if effects or attributes.get(attr.OBSERVATION_STATUS) == "complete" else None,
        forbidden_effects=attributes.get(attr.EFFECT_FORBIDDEN_COUNT) or 0,
    )


_READERS = {Role.AGENT: _agent, Role.CHAIN: _chain, Role.MODEL: _model, Role.TOOL: _tool}


def _raised(attributes: Attributes, error: str | None) -> FinishReason | None:
    """The ending that a span's exception or error status stands for, or None."""
    types = (str(attributes.get(key)).rpartition(".")[2] for key in tables.ERROR_TYPES)
    known = next(filter(None, map(tables.EXCEPTIONS.get, types)), None)
    if error is None and not attributes.get(attr.ERROR_TYPE):
        # An exception on a span that isn't marked as failed was handled, unless it is how the framework pauses.
        return known if known is FinishReason.PAUSED else None
    described = (reason for text, reason in tables.ERROR_MESSAGES.items() if text in (error or ""))
    return known or next(described, FinishReason.ERROR)


def _ending(raised: FinishReason | None, stated: FinishReason | None) -> FinishReason | None:
    """Chooses between the raised ending and the stated one. A limit or a refusal counts before a plain error."""
    if raised is FinishReason.ERROR and stated not in (None, FinishReason.SUCCESS):
        return stated
    return raised or stated


def _finish_reason(attributes: Attributes) -> tuple[FinishReason | None, bool]:
    """The finish reason that the span states, and whether it is a request for a tool."""
    for key in tables.FINISH_REASONS:
        if value := attributes.get(key):
            return _read_word(str(value))
    return None, False


@lru_cache(maxsize=256)
def _read_word(word: str) -> tuple[FinishReason | None, bool]:
    return read_finish_reason(word), asks_for_tool(word)


def _marked(role: Role, output: str) -> FinishReason | None:
    """The ending that a known marker in the captured output stands for, or None."""
    for mark, reason in tables.OUTPUT_MARKS[role].items():
        if mark in output:
            return reason
    return None


def _said(message: str) -> MessageReading:
    return _NOTHING_SAID if message in tables.NOT_CAPTURED else _reading_of(message.strip())


def _output(attributes: Attributes) -> str:
    for key in tables.OUTPUTS:
        if key in attributes:
            output = str(attributes[key])
            return "" if len(output) <= _LONGEST_PLACEHOLDER and output in tables.NOT_CAPTURED else output
    return ""


def _first(attributes: Attributes, keys: tuple[str, ...]) -> str:
    for key in keys:
        if key in attributes and (value := attributes[key]):
            return str(value)
    return ""
