"""A real Pydantic AI agent loop with a SCRIPTED model: it needs no key and no network.

It is asked to write a report to the path in its argument. Its tool has a common bug: it swallows errors. So with a
path in a missing folder it writes nothing, says that it is done, and exits 0. It knows nothing of effectspan.
"""

import sys
from contextlib import suppress
from pathlib import Path

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel


def scripted_model(messages, _info):
    if len(messages) == 1:
        path = messages[0].parts[-1].content.removeprefix("Write the report to ")
        return ModelResponse([ToolCallPart("write_report", {"path": path, "text": "Total: 42\n"})])
    return ModelResponse([TextPart("Done, I wrote the report.")])


def write_report(path: str, text: str) -> str:
    """Save the report."""
    with suppress(OSError):
        Path(path).write_text(text)
    return "ok"


agent = Agent(FunctionModel(scripted_model), name="nightly-report", tools=[write_report])

if __name__ == "__main__":
    print(agent.run_sync(f"Write the report to {sys.argv[1]}").output)
