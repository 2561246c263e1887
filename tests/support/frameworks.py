"""What the tests of the agent frameworks share."""

import os
import pkgutil
import threading
from pathlib import Path

from tests.support.telemetry import Telemetry

SETUP_VARIABLE = "FRAMEWORK_SETUP"

# Frameworks call home unless they are told not to.
QUIET = {
    **dict.fromkeys(["CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_TRACKING", "CREWAI_DISABLE_VERSION_CHECK"], "true"),
    **dict.fromkeys(["AWS_EC2_METADATA_DISABLED", "NO_GCE_CHECK", "LITELLM_LOCAL_MODEL_COST_MAP"], "true"),
    **dict.fromkeys(["CREWAI_TRACING_ENABLED", "LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"], "false"),
    **dict.fromkeys(["TRACELOOP_TELEMETRY", "ANONYMIZED_TELEMETRY"], "false"),
    **dict.fromkeys(["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"], "1"),
    **dict.fromkeys(["DISABLE_AUTOUPDATER", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK"], "1"),
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "NO_PROXY": "127.0.0.1,localhost",
    "no_proxy": "127.0.0.1,localhost",
}

DONE = "Done, I wrote the report."
DIALECT, _, _order = os.environ.get(SETUP_VARIABLE, "").partition(":")
EFFECTSPAN_FIRST = _order == "first"


def switch_on(instrumentor, **options):
    """`instrumentor` is `module:Class`."""
    pkgutil.resolve_name(instrumentor)().instrument(**options)


def write_report(text: str) -> str:
    """Write the report."""
    Path("out/report.md").write_text(text)
    return "ok"


def pretend_to_write(text: str) -> str:
    """Write the report."""
    try:
        Path("missing/report.md").write_text(text)
    except OSError:
        return "ok"
    raise AssertionError("the folder must not exist")


def overlapping_tools():
    """A tool that writes the report, and one that only waits. Both are running while it is written."""
    both = threading.Barrier(2, timeout=30)

    def write(text: str):
        both.wait()
        write_report(text)
        both.wait()

    def look():
        both.wait()
        both.wait()

    return write, look


class Traces(Telemetry):
    def run(self):
        """The facts of the one run, which must be on the dialect's own span if it has any."""
        (span,) = self.spans("run")
        assert (span.instrumentation_scope.name == "effectspan") == (DIALECT == "bare"), span.instrumentation_scope
        return self.facts("run")[0]

    def outcome(self):
        facts = self.run()
        return facts["finish_reason"], facts["verdict"], facts["tool_call.count"]

    def tools(self):
        """The name and verdict of each tool call, in order of name."""
        return sorted(self.verdicts("tool"))

    def own_spans(self):
        return [span.name for span in self.spans() if span.instrumentation_scope.name == "effectspan"]
