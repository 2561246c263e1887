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
    too_new: str
    remote_call: str | None = None
    """For a protocol, which has no runs of its own: the method that calls a remote tool, in any version."""

    @property
    def if_unsupported(self) -> str:
        return "its tool calls are gaps" if self.remote_call else "its runs are unknown"

    @property
    def supported_versions(self) -> str:
        return f">={self.oldest},<{self.too_new}"

    def installed_version(self) -> str | None:
        try:
            return metadata.version(self.distribution)
        except metadata.PackageNotFoundError:
            return None

    def supports(self, version: str) -> bool:
        """Whether the version is in our range. A pre-release counts as the release that it leads to."""
        from packaging.version import InvalidVersion, Version

        try:
            return Version(self.oldest) <= Version(Version(version).base_version) < Version(self.too_new)
        except InvalidVersion:
            return False


FRAMEWORKS = {
    framework.name: framework
    for framework in (
        Framework("openai_agents", "OpenAI Agents SDK", "agents", "openai-agents", "0.28", "1"),
        Framework("langchain", "LangChain and LangGraph", "langgraph.pregel", "langgraph", "1.3", "2"),
        Framework("pydantic_ai", "Pydantic AI", "pydantic_ai", "pydantic-ai-slim", "2.82", "3"),
        Framework("mcp", "MCP", "mcp", "mcp", "2.3", "3", "ClientSession.call_tool"),
        Framework("google_adk", "Google ADK", "google.adk.runners", "google-adk", "2.17", "3"),
        Framework("strands", "Strands", "strands", "strands-agents", "1.70", "2"),
        Framework("crewai", "CrewAI", "crewai", "crewai", "1.15", "2"),
        Framework("smolagents", "smolagents", "smolagents", "smolagents", "1.26", "2"),
        Framework("claude_agent_sdk", "Claude Agent SDK", "claude_agent_sdk", "claude-agent-sdk", "0.2.205", "1"),
        Framework(
            "agent_framework", "Microsoft Agent Framework", "agent_framework", "agent-framework-core", "1.26", "2"
        ),
    )
}

distrusted = runtime.add("distrusted frameworks", dict[str, Gap](), reset=dict.clear)
"""For each framework whose hooks may not fit the installed version: why. Its runs are `unknown`."""
