"""The spans of one trace as trees, and which of them are runs."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from effectspan.model.values import Level
from effectspan.recorded.spans import SpanSummary
from effectspan.recorded.tables import Role

_WORK = (Role.AGENT, Role.MODEL, Role.TOOL)


@dataclass(slots=True, eq=False)
class SpanNode:
    """One span in the tree of its trace. `find_runs` fills in its children."""

    start: int
    end: int
    span_id: int
    parent_id: int
    summary: SpanSummary
    origin: int
    """The reader's own handle for the rest of the span."""
    children: list["SpanNode"]


def find_runs(nodes: Mapping[int, SpanNode]) -> list[tuple[SpanNode, bool]]:
    """Links a trace's spans. Gives each run, and whether the trace has a broken-off piece that may belong to it."""
    tops: list[SpanNode] = []
    recorded: list[SpanNode] = []
    for node in nodes.values():
        parent = nodes.get(node.parent_id)
        (tops if parent is None or parent is node else parent.children).append(node)
        if node.summary.level is Level.RUN:
            recorded.append(node)
    found = _runs_among_pieces(tops) if len(tops) != 1 else [(run, False) for run in _outermost_runs(tops[0])]
    if not recorded:
        return found
    # A span that says it is a run is one, and no wrapper around it is another.
    stock = [(run, broken) for run, broken in found if not _holds_recorded_run(run)]
    return sorted(stock + [(run, False) for run in recorded], key=lambda pair: pair[0].start)


def outermost(top: SpanNode, wanted: Callable[[SpanSummary], object]) -> Iterator[SpanNode]:
    """The wanted spans from `top` down, but not those inside another, in the order of their start."""
    pending = [top]
    while pending:
        node = pending.pop()
        if wanted(node.summary):
            yield node
        else:
            pending += reversed(node.children)


def _runs_among_pieces(tops: list[SpanNode]) -> list[tuple[SpanNode, bool]]:
    """The runs of a trace that has several roots, each with whether some of its spans may be missing."""
    siblings = Counter(top.parent_id for top in tops if top.parent_id)
    runs: list[tuple[SpanNode, int]] = []  # each with the missing parent of its piece, or 0
    has_stray_piece = False
    for top in tops:
        # Several steps under one missing parent are what is left of a run, and not a run each.
        found = [] if top.summary.role is Role.CHAIN and siblings[top.parent_id] > 1 else _outermost_runs(top)
        runs += [(run, top.parent_id) for run in found]
        has_stray_piece |= bool(top.parent_id and not found)
    return [(run, has_stray_piece or len(siblings) > bool(missing)) for run, missing in _rejoined(runs)]


def _rejoined(runs: list[tuple[SpanNode, int]]) -> list[tuple[SpanNode, int]]:
    """The runs, after each broken-off agent that starts and ends within another run has become that run's child."""
    kept: list[tuple[SpanNode, int]] = []
    for run, missing in sorted(runs, key=lambda pair: (pair[0].start, -pair[0].end)):
        is_inside = kept and missing not in (0, kept[-1][1]) and 0 < run.end <= kept[-1][0].end
        if is_inside and not _holds_recorded_run(run):
            kept[-1][0].children.append(run)
        else:
            kept.append((run, missing))
    return kept


def _outermost_runs(top: SpanNode) -> list[SpanNode]:
    """The outermost agents and chains from `top` down that are or hold an agent, a model call or a tool call."""
    if top.summary.role is Role.AGENT:
        return [top]
    candidates = outermost(top, lambda summary: summary.role in (Role.AGENT, Role.CHAIN))
    return [node for node in candidates if any(outermost(node, lambda summary: summary.role in _WORK))]


def _holds_recorded_run(top: SpanNode) -> bool:
    return any(outermost(top, lambda summary: summary.level is Level.RUN))
