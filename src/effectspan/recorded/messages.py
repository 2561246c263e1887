"""The final message, from each form in which an agent's or a model's output is captured."""

from typing import Any

import orjson

_SPEAKERS = ("assistant", "model", "ai")


def final_text(output: str) -> str:
    """The final message in a captured output: plain text as it is, or the last assistant's text in JSON.

    JSON in a form that we don't know gives an empty text.
    """
    if not output.startswith(("[{", '{"', "[\n", "{\n")):
        return output
    try:
        return _text(orjson.loads(output))
    except (ValueError, LookupError, TypeError, AttributeError):  # cut short by a length limit, or of another shape
        return ""


def _text(output: Any) -> str:
    if isinstance(output, list):
        last = output[-1]
        return _text_of_parts(output) if last.get("type") == "text" else _text(last)
    if "raw" in output:  # CrewAI
        return str(output["raw"])
    if "text" in output:  # Mastra
        return str(output["text"])
    for envelope in ("messages", "choices", "message"):  # a graph's state, and a whole completion
        if envelope in output:
            return _text(output[envelope][0] if envelope == "choices" else output[envelope])
    if (output.get("role") or output.get("type") or "model") not in _SPEAKERS:
        return ""
    content = output.get("parts") or output["content"]
    if isinstance(content, str):
        return content if "role" in output or "type" in output else ""
    return _text_of_parts(content["parts"] if isinstance(content, dict) else content)  # The first is Gemini's.


def _text_of_parts(parts: list[dict[str, Any]]) -> str:
    """What follows the last use of a tool, since one message may hold all the steps of a run."""
    texts: list[str] = []
    for part in parts:
        kind = part.get("type", "text")
        if kind.startswith("tool"):
            texts.clear()
        elif kind in ("text", "output_text") and not part.get("thought"):
            texts.append(part.get("content") or part.get("text") or "")
    return "\n".join(filter(None, texts))
