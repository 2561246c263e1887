"""The final message, from each form in which an agent's or a model's output is captured."""

from typing import Any

import orjson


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
    if isinstance(output, list):  # upstream's messages
        last = output[-1]
        parts = last["parts"] if last["role"] in ("assistant", "model") else ()
        return "\n".join([part["content"] for part in parts if part["type"] == "text"])
    if "raw" in output:  # CrewAI
        return str(output["raw"])
    parts = output["content"]["parts"]  # Gemini
    return "\n".join([part["text"] for part in parts if part.get("text") and not part.get("thought")])
