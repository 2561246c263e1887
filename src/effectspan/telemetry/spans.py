"""Writing on spans, ours and other people's, in ways that every supported SDK keeps."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from opentelemetry import trace

from effectspan.faults import Guard
from effectspan.telemetry import sdk_internals


def write(span: trace.Span, attributes: Mapping[str, Any]) -> None:
    """Set attributes, even on a span that is full of captured messages, which would drop them or be cut for them."""
    sdk_internals.make_room(span, len(attributes))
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


def after_end(span: trace.Span, callback: Callable[[], None]) -> None:
    """Call back once the span has ended, which may be at once."""
    if not span.is_recording():
        callback()
        return
    end = span.end

    def end_and_call_back(*args: Any, **kwargs: Any) -> None:
        vars(span)["end"] = end
        end(*args, **kwargs)
        callback()

    vars(span)["end"] = end_and_call_back
