"""Writing on spans, ours and other people's, in ways that every supported SDK keeps."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from opentelemetry import trace

from effectspan.faults import Guard


def write(span: trace.Span, attributes: Mapping[str, Any]) -> None:
    """A span that is full of captured messages would drop the verdict, or drop those for it. So we make room."""
    stored: Any = getattr(span, "_attributes", None)
    limit = getattr(stored, "maxlen", None)
    if limit is not None and len(stored) + len(attributes) > limit:
        stored.maxlen = len(stored) + len(attributes)
    if getattr(stored, "max_value_len", 0) is None and isinstance(getattr(stored, "_dict", None), dict):
        stored._dict.update(attributes)  # Ours are valid already, and checking them is a fifth of a tool call's cost.
    else:
        span.set_attributes(attributes)


def before_end(span: trace.Span, callback: Callable[[Any], None]) -> None:
    """Call back while the span can still be written. In the SDK's own `_on_ending` hook, 1.45 loses the writes."""
    end = span.end

    def end_after_callback(*args: Any, **kwargs: Any) -> None:
        vars(span).pop("end", None)
        if span.is_recording():
            with Guard("judging a span"):
                callback(span)
        end(*args, **kwargs)

    vars(span)["end"] = end_after_callback


def hold(span: trace.Span) -> Callable[[int | None], None]:
    """Keep a span writable after its owner ends it, until the result is called, with a later end time or None."""
    end = span.end
    ended: list[int] = []
    holding = True

    def end_later(end_time: int | None = None) -> None:
        ended.append(end_time or time.time_ns())
        if not holding and span.is_recording():
            end(ended[0])

    def release(end_time: int | None) -> None:
        nonlocal holding
        holding = False
        if ended and span.is_recording():
            end(end_time or ended[0])

    vars(span)["end"] = end_later
    return release
