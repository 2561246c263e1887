"""Judges the runs in recorded traces, whether or not effectspan was there when they ran.

1. `spans` reduces each span to a `SpanSummary`, with the `tables` of each instrumentation's names, and `messages`.
2. `span_index` groups the summaries by trace, in little memory.
3. `trees` links the spans of a trace, and finds those that are runs.
4. `runs` works out how a run ended, what it claimed, and which tools ran.
5. `stock_facts` judges a run of stock instrumentation, which recorded no `gen_ai.work.*` facts.

`judged_runs.read_runs` does all of that for `effectspan check`, and `trace_history` adapts it for the report.

Of two copies of a span, the one with facts wins, and then the one that ended later. An agent whose parent span is
missing is part of a run that it starts and ends within. Nested tool spans of one name are one call, and hand-offs,
final answers and calls that await approval are none.

The first of these that the spans show is how a run ended:

- an interrupt or a request for approval: `paused`;
- a limit, a refusal or a cancellation; then any other error;
- an agent's own `stop`, or a final answer: `success`;
- a requested tool that never ran: `paused`;
- a tool that ran with no model call after it: not known;
- nothing: `success`.

A write could be hidden, so that the count is absent, when the instrumentation emits no tool spans, a step of Langfuse's
SDK is a plain span or has no output, a piece of the trace is broken off or was on a skipped line, a tool span has no
name, one branch was interrupted while another went on, or a write tool's report covers only part of its call.
"""
