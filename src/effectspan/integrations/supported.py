"""The frameworks that `instrument()` knows."""

from dataclasses import dataclass
from importlib import metadata

from effectspan.model.gaps import Gap
from effectspan.runtime import runtime


@dataclass(frozen=True, slots=True)
class Framework:
    name: str
    """Our module in `frameworks/`. An instrumentation's package has the same word in its name."""
    title: str
    import_name: str
    distribution: str
    oldest: str
    newest: str
    """The ends of the range that is tested. Any version is hooked if it has the functions that we wrap."""
    remote_call: str | None = None
    """For a protocol, which has no runs of its own: the method that calls a remote tool, in any version."""

    @property
    def if_unsupported(self) -> str:
        return "its tool calls are gaps" if self.remote_call else "its runs are unknown"

    @property
    def tested_versions(self) -> str:
        return f">={self.oldest},<={self.newest}"

    def installed_version(self) -> str | None:
        try:
            return metadata.version(self.distribution)
        except metadata.PackageNotFoundError:
            return None

    def is_familiar(self, version: str) -> bool:
        """Whether it is a tested version, or a later one with the same major number. A pre-release counts as final."""
        from packaging.version import InvalidVersion, Version

        try:
            release = Version(Version(version).base_version)
        except InvalidVersion:
            return False
        return release >= Version(self.oldest) and release.major <= Version(self.newest).major


FRAMEWORKS = {
    framework.name: framework
    for framework in (
        Framework("openai_agents", "OpenAI Agents SDK", "agents", "openai-agents", "0.6.4", "0.30.0"),
        Framework("langchain", "LangChain and LangGraph", "langgraph.pregel", "langgraph", "1.0.5", "1.3.6"),
        Framework("pydantic_ai", "Pydantic AI", "pydantic_ai", "pydantic-ai-slim", "1.39.0", "2.84.0"),
        Framework("mcp", "MCP", "mcp", "mcp", "1.25.0", "2.4.1", "ClientSession.call_tool"),
        Framework("google_adk", "Google ADK", "google.adk.runners", "google-adk", "1.24.0", "2.17.1"),
        Framework("strands", "Strands", "strands", "strands-agents", "1.20.0", "1.70.0"),
        Framework("crewai", "CrewAI", "crewai", "crewai", "1.15.0", "1.15.44"),
        Framework("smolagents", "smolagents", "smolagents", "smolagents", "1.23.0", "1.26.0"),
        Framework("claude_agent_sdk", "Claude Agent SDK", "claude_agent_sdk", "claude-agent-sdk", "0.1.18", "0.2.205"),
        Framework(
            "agent_framework", "Microsoft Agent Framework", "agent_framework", "agent-framework-core", "1.0.0", "1.26.0"
        ),
    )
}

LOOP_LIBRARIES = {
    "openai": "OpenAI SDK",
    "anthropic": "Anthropic SDK",
    "litellm": "LiteLLM",
    "agno": "Agno",
    "haystack-ai": "Haystack",
    "llama-index-core": "LlamaIndex",
    "autogen-agentchat": "AutoGen",
    "dspy": "DSPy",
    "langchain-classic": "LangChain's `AgentExecutor`",
}
"""The title of each distribution whose runs loops/ finds."""

distrusted = runtime.add("distrusted frameworks", dict[str, Gap](), reset=dict.clear)
"""For each framework that lacks a function that we must wrap: why. Its runs are `unknown`."""
unproven = runtime.add("unproven frameworks", dict[str, Gap](), reset=dict.clear)
"""The same for an unfamiliar version, until a tool call has passed our hook: one that bypasses it looks like none."""
