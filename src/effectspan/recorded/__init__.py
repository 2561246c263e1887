"""Judges the runs in recorded traces, whether or not effectspan was there when they ran.

1. `spans` reduces each span to a `SpanSummary`, with the `tables` of each instrumentation's names, and `messages`.
2. `span_index` groups the summaries by trace, in little memory.
3. `trees` links the spans of a trace, and finds those that are runs.
4. `runs` works out how a run ended, what it claimed, and which tools ran.
5. `stock_facts` judges a run of stock instrumentation, which recorded no `gen_ai.work.*` facts.

`judged_runs.read_runs` does all of that for `effectspan check`, and `trace_history` adapts it for the report.
"""
