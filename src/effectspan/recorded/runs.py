"""What the spans under a run say together: how it ended, what it claimed, and which tools really ran."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

from effectspan.model.values import ClaimStatus, FinishReason
from effectspan.recorded import tables
from effectspan.recorded.tables import Role
from effectspan.recorded.trees import SpanNode

# Looking a member up on its enum is slow, and these are compared for every span.
_AGENT, _CHAIN, _MODEL, _TOOL, _ANSWER, _OTHER = Role.AGENT, Role.CHAIN, Role.MODEL, Role.TOOL, Role.ANSWER, Role.OTHER
_SUCCESS, _ERROR, _PAUSED = FinishReason.SUCCESS, FinishReason.ERROR, FinishReason.PAUSED


@dataclass(slots=True, eq=False)
class RecordedCall:
    """One tool call. Nested spans of one name, such as an MCP client's and its server's, are the same call."""

    span: SpanNode
    """The one that carries `gen_ai.work.*` facts, or else the outermost."""
    attempt: SpanNode
    """The one that started last, which is nearest to the tool and knows whether it worked."""
    top: SpanNode
    """The outermost."""

    @property
    def ending(self) -> FinishReason:
        return (self.span if self.span.summary.level else self.attempt).summary.ending or _SUCCESS

    def may_have_written(self) -> bool:
        """Whether some attempt worked, and not all that happened inside the call is covered by a report of zero."""
        if not self.span.summary.level:
            return self.ending is _SUCCESS
        worked, covered, pending = self.ending is _SUCCESS, True, [self.top]
        for node in pending:
            if node.summary.level:
                worked |= node.summary.ending is _SUCCESS
                covered &= node.summary.effects == 0
            else:
                covered &= bool(node.children)
                pending += node.children
        return worked and not covered


class RecordedRun:
    """The spans under one run, sorted by their role.

    Spans inside a tool call never say how the run ended, since the run goes on after them.
    """

    __slots__ = (
        "_agents",
        "_marks",
        "_models",
        "_pauses",
        "_scopes",
        "_turns",
        "calls",
        "has_facts",
        "is_unread",
        "root",
    )

    def __init__(self, root: SpanNode) -> None:
        self.root = root
        self.calls: list[RecordedCall] = []
        self.has_facts = False
        """Whether a span inside carries `gen_ai.work.*` facts."""
        self.is_unread = False
        """Whether its final message is in a language that can't be read. It is known once the ending has been read."""
        self._agents: list[SpanNode] = []
        self._models: list[SpanNode] = []
        self._turns: list[SpanNode] = []  # the spans that answer a model's request for a tool
        self._marks: list[SpanNode] = []
        self._pauses: list[SpanNode] = []
        self._scopes = {root.summary.scope}
        self._classify_spans()

    @property
    def agent_name(self) -> str:
        for agent in self._agents:
            if agent.summary.name:
                return agent.summary.name
        return ""

    def conclude(self) -> tuple[FinishReason | None, ClaimStatus | None]:
        """How the run ended, where that can be told, and its claim. Calls that never ran leave `calls`."""
        last = max(self._models, key=_time_order) if self._models else None
        since = last.start if last else max([agent.start for agent in self._agents], default=0)
        closing = [agent for agent in self._agents if agent.end >= since or agent is self.root]
        after = [turn for turn in self._turns if turn.start > since]
        ending = self._stated_ending(last, since, closing) or self._implied_ending(last, closing, after)
        if ending is _SUCCESS:
            speaker = _first_speaker([*reversed(after), *closing, last])
            self.is_unread = bool(speaker and speaker.summary.is_unread)
            return ending, speaker.summary.claim if speaker else None
        if ending is _PAUSED:
            never_ran = set(filter(_may_not_have_run, after))
            self.calls = [call for call in self.calls if call.span not in never_ran and call.ending is not _PAUSED]
        return ending, None

    def shows_tool_calls(self) -> bool:
        """Whether the instrumentation records tool calls, so that a tool with no span here did not run."""
        emitting = {call.span.summary.scope for call in self.calls} | {turn.summary.scope for turn in self._turns}
        if any(scope.startswith(tables.SCOPES_WITHOUT_TOOL_SPANS) for scope in self._scopes - emitting):
            return False
        if emitting or any(scope.startswith(tables.SCOPES_WITH_TOOL_SPANS) for scope in self._scopes):
            return True
        return bool(self._models) and not any(model.summary.asks_for_tool for model in self._models)

    def had_no_tools(self) -> bool:
        """Whether it was a plain call of a model, which owes nothing unless it says that it did something."""
        if self.root.summary.scope not in tables.AI_SDK_SCOPES or self.calls:
            return False
        return not any(model.summary.offers_tools or model.summary.asks_for_tool for model in self._models)

    def has_unanswered_request(self) -> bool:
        """Whether a model asked for a tool, and was called again with no tool span or hand-off in between."""
        answers = sorted(node.start for node in self._turns + self._agents)
        return any(
            bisect_left(answers, model.start) == bisect_left(answers, following.start)
            for model, following in pairwise(sorted(self._models, key=_time_order))
            if model.summary.asks_for_tool and following.start >= model.end
        )

    def was_ever_paused(self) -> bool:
        return bool(self._pauses)

    def _classify_spans(self) -> None:
        """Walks the tree once, and files each span under its role."""
        pending: list[tuple[SpanNode, RecordedCall | None, bool]] = [(self.root, None, False)]
        for node, call, in_tool in pending:
            summary = node.summary
            role = summary.role
            if summary.ending is _PAUSED:
                self._pauses.append(node)
            if summary.level:
                self.has_facts = True
            if role is _AGENT:
                self._scopes.add(summary.scope)
                call = None
            if not in_tool:
                self._classify(node, role)
            if role is _TOOL:
                call, in_tool = self._add_call(node, call), True
            if node.children:
                pending += [(child, call, in_tool) for child in node.children]

    def _classify(self, node: SpanNode, role: Role) -> None:
        if role is _MODEL:
            self._models.append(node)
        elif role is _AGENT or node is self.root:
            self._agents.append(node)
        elif role is _CHAIN:
            if node.summary.ending not in (None, _ERROR):  # a step's error that matters reaches its agent
                self._marks.append(node)
        elif role is not _OTHER:
            self._turns.append(node)

    def _add_call(self, node: SpanNode, around: RecordedCall | None) -> RecordedCall:
        """The call that a tool's span belongs to: the one around it if their names agree, or else a new one."""
        if around is None or node.summary.name not in ("", around.span.summary.name):
            self.calls.append(RecordedCall(node, node, node))
            return self.calls[-1]
        if node.start >= around.attempt.start:
            around.attempt = node
        if node.summary.level and not around.span.summary.level:
            around.span = node
        return around

    def _stated_ending(self, last: SpanNode | None, since: int, closing: list[SpanNode]) -> FinishReason | None:
        """The ending other than success that a span states, or None.

        Only a span counts that was still open at the last model call, or came after it.
        """
        if self._pauses and any(pause.end >= since for pause in self._pauses):
            return _PAUSED
        failure = None
        for node in closing + self._marks + self._models:
            ending = node.summary.ending
            if ending and ending is not _SUCCESS and (node.end > since or node is last or node in closing):
                if ending is not _ERROR:
                    return ending
                failure = ending
        return failure

    def _implied_ending(
        self, last: SpanNode | None, closing: list[SpanNode], after: list[SpanNode]
    ) -> FinishReason | None:
        """The ending of a run that no span marks: a success, unless the model never got to answer."""
        for node in closing + after:
            summary = node.summary
            if summary.role is _ANSWER or (
                summary.role is _AGENT and summary.ending is _SUCCESS and not summary.asks_for_tool
            ):
                return _SUCCESS
        if last is None:
            if any(agent.summary.asks_for_tool for agent in closing):
                return None
            return None if after and _may_not_have_run(max(after, key=_time_order)) else _SUCCESS
        if after and any(map(_may_not_have_run, after)):
            return _PAUSED
        if last.summary.asks_for_tool:
            # After a tool that ran, a limit, a pause for another tool and a direct return all look the same.
            return None if after else _PAUSED
        return _SUCCESS


def _time_order(node: SpanNode) -> tuple[int, int, bool]:
    """A sort key that puts the latest span last. Of two at the same time, an answer comes after a tool request."""
    return node.start, node.end, not node.summary.asks_for_tool


def _may_not_have_run(tool: SpanNode) -> bool:
    """Whether this span may stand for a tool that is only waiting for approval."""
    summary = tool.summary
    return not (summary.has_result or summary.ending) and summary.scope.startswith(
        tables.SCOPES_WITH_SPANS_FOR_PAUSED_TOOLS
    )


def _first_speaker(candidates: list[SpanNode | None]) -> SpanNode | None:
    """The first of these spans whose message says something."""
    for node in candidates:
        if node and (node.summary.claim or node.summary.is_unread):
            return node
    return None
