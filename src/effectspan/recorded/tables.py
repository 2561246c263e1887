"""Everything that is particular to one instrumentation. Where there are several names, the first one present counts."""

from enum import Enum, auto

from effectspan.model import attributes as attr
from effectspan.model.values import FinishReason
from effectspan.otlp import langfuse


class Role(Enum):
    """What a span stands for in an agent's trace."""

    AGENT = auto()
    CHAIN = auto()
    """A step or a wrapper. It is a run only when it is outermost and holds an agent, a model call or a tool call."""
    MODEL = auto()
    TOOL = auto()
    HANDOFF = auto()
    """Recorded as a tool call, but only the framework's own bookkeeping."""
    ANSWER = auto()
    """Recorded as a tool call, but the way that the agent gives its final message."""
    OTHER = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python, and every span is hashed


ROLES: dict[str, dict[str, Role]] = {
    attr.GEN_AI_OPERATION_NAME: {
        "invoke_agent": Role.AGENT,
        "invoke_workflow": Role.CHAIN,
        "chat": Role.MODEL,
        "generate_content": Role.MODEL,
        "text_completion": Role.MODEL,
        "execute_tool": Role.TOOL,
    },
    "openinference.span.kind": {"AGENT": Role.AGENT, "CHAIN": Role.CHAIN, "LLM": Role.MODEL, "TOOL": Role.TOOL},
    "traceloop.span.kind": {"agent": Role.AGENT, "workflow": Role.CHAIN, "task": Role.CHAIN, "tool": Role.TOOL},
    "llm.request.type": {"chat": Role.MODEL, "completion": Role.MODEL},
    "mcp.method.name": {"tools/call": Role.TOOL},
    "span.type": {"tool.execution": Role.TOOL, "tool.blocked_on_user": Role.TOOL},
    "ai.operationId": {
        "ai.generateText": Role.AGENT,
        "ai.streamText": Role.AGENT,
        "ai.generateText.doGenerate": Role.MODEL,
        "ai.streamText.doStream": Role.MODEL,
        "ai.toolCall": Role.TOOL,
    },
    langfuse.TYPE: {"agent": Role.AGENT, "chain": Role.CHAIN, "generation": Role.MODEL, "tool": Role.TOOL},
}
RUN_OPERATIONS = ("invoke_agent", "invoke_workflow")
# What marks a span as a run when it starts, which is when the sampler has to decide.
RUN_KINDS = {
    attr.GEN_AI_OPERATION_NAME: RUN_OPERATIONS,
    "openinference.span.kind": ("AGENT",),
    "traceloop.span.kind": ("agent", "workflow"),
}
NOT_REALLY_TOOLS = {
    "final_answer": Role.ANSWER,
    "(merged tools)": Role.HANDOFF,
    "transfer_to_agent": Role.HANDOFF,
}
UNNAMED_TOOL_SPANS = ("execute_tool", "tools/call")
HANDOFF_SPAN_PREFIX = "handoff to "

AGENT_NAMES = (attr.GEN_AI_AGENT_NAME, "agent.name", "ai.telemetry.functionId")
TOOL_NAMES = (attr.GEN_AI_TOOL_NAME, "tool.name", "tool_name", "ai.toolCall.name", "traceloop.entity.name")
FINISH_REASONS = (
    "gen_ai.response.finish_reasons",
    "llm.finish_reason",
    "gen_ai.completion.0.finish_reason",
    "ai.response.finishReason",
    "finish_reason",
)
OUTPUTS = (
    "final_result",
    "gen_ai.output.messages",
    "gen_ai.tool.call.result",
    "output.value",
    "traceloop.entity.output",
    "gcp.vertex.agent.tool_response",
    "gcp.vertex.agent.llm_response",
    "crewai.crew.result",
    "ai.response.text",
    "ai.toolCall.result",
    "mastra.agent_run.output",
    langfuse.OUTPUT,
    "message",
)
NOT_CAPTURED = frozenset({"", "{}", "[]", "null", "None", "__REDACTED__", "<not specified>"})
MODEL_TEXTS = (
    "llm.output_messages.1.message.content",  # after a reasoning item
    "llm.output_messages.0.message.content",
    "llm.output_messages.0.message.contents.1.message_content.text",  # after a thinking block
    "llm.output_messages.0.message.contents.0.message_content.text",
    "gen_ai.completion.0.content",
)
TOOL_REQUESTS = frozenset(
    {
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.name",
        "llm.output_messages.1.message.tool_calls.0.tool_call.function.name",
        "gen_ai.completion.0.tool_calls.0.name",
    }
)
TOOL_OFFERS = frozenset({"ai.prompt.tools", "gen_ai.tool.definitions"})
TOOL_FAILURES = {"gen_ai.tool.status": "error", "success": False, "decision": "reject"}
PAUSES = {"mastra.workflow_run.status": "suspended"}

# The attributes of these events count as the span's own.
EVENTS = frozenset({"exception", "gen_ai.choice", "gen_ai.client.inference.operation.details"})

ERROR_TYPES = (attr.ERROR_TYPE, "exception.type", "pydantic_ai.tool.deferral.name")
_EXCEPTIONS = {
    FinishReason.PAUSED: "GraphInterrupt NodeInterrupt ApprovalRequired CallDeferred InterruptException "
    "NodeInterruptedError UserInputRequiredException GraphDrained",
    FinishReason.LIMIT: "MaxTurnsExceeded GraphRecursionError ModelCallLimitExceededError ToolCallLimitExceededError "
    "LlmCallsLimitExceededError MaxTokensReachedException UsageLimitExceeded AgentMaxStepsError "
    "LengthFinishReasonError WorkflowConvergenceException OutputTokenLimitExceeded",
    FinishReason.REFUSED: "ModelRefusalError ContentFilterError ContentFilterFinishReasonError "
    "AgentContentFilterException ChatClientContentFilterException",
    FinishReason.CANCELLED: "CancelledError KeyboardInterrupt GeneratorExit RunCancelled",
    FinishReason.SUCCESS: "ParentCommand",  # LangGraph's way to jump to another graph
}
EXCEPTIONS = {name: reason for reason, names in _EXCEPTIONS.items() for name in names.split()}
ERROR_MESSAGES = {
    "GraphInterrupt(": FinishReason.PAUSED,
    "Max turns exceeded": FinishReason.LIMIT,
    "reason='max_output_tokens'": FinishReason.LIMIT,
    "error_max_turns": FinishReason.LIMIT,
    "error_max_budget_usd": FinishReason.LIMIT,
    "Model refused to produce output": FinishReason.REFUSED,
    "reason='content_filter'": FinishReason.REFUSED,
}
# Endings that show only in a span's captured output.
OUTPUT_MARKS: dict[Role, dict[str, FinishReason]] = {
    Role.AGENT: {
        '"function_approval_request"': FinishReason.PAUSED,
        '],"approvals":[': FinishReason.PAUSED,
        '{"status":"suspended"': FinishReason.PAUSED,
        "state='max_steps_error'": FinishReason.LIMIT,
    },
    Role.MODEL: {'"normalized_finish_reason": "refusal"': FinishReason.REFUSED},
    Role.TOOL: {"This tool call requires confirmation": FinishReason.PAUSED},
}
LIMIT_STEP_NAME, LIMIT_STEP_OUTPUT = "LimitMiddleware.", '"jump_to": "end"'

AI_SDK_SCOPES = ("ai", "gen_ai")
"""Vercel's AI SDK has an agent's span for every call of a model, and lists the tools where there are any."""

# The rest are prefixes of an instrumentation scope's name.
SCOPES_WITHOUT_TOOL_SPANS = (
    "opentelemetry.instrumentation.crewai",
    "opentelemetry.instrumentation.genai.smolagents",
    "openinference.instrumentation.smolagents",  # has them, but a CodeAgent's can land in another trace
    langfuse.UNTYPED_SCOPE,
)
SCOPES_WITH_SPANS_FOR_PAUSED_TOOLS = (
    "@mastra/",
    "gcp.vertex.agent",
    "openinference.instrumentation.google_adk",
    "openinference.instrumentation.openai_agents",
    "opentelemetry.instrumentation.genai.openai_agents",
    "opentelemetry.instrumentation.openai_agents",
)
SCOPES_WITH_TOOL_SPANS = (
    *SCOPES_WITH_SPANS_FOR_PAUSED_TOOLS,
    "agent_framework",
    "com.anthropic.claude_code",
    "openinference.instrumentation.claude_agent_sdk",
    "openinference.instrumentation.crewai",
    "openinference.instrumentation.langchain",
    "opentelemetry.instrumentation.genai.langchain",
    "opentelemetry.instrumentation.langchain",
    "pydantic-ai",
    "strands.telemetry",
)
