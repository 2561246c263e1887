"""Spans to and from files, in OTLP's JSON. It knows nothing of verdicts.

1. `trace_files` opens files, folders and standard input, and reports the damaged parts that it skips.
2. `json_documents` cuts each stream into JSON documents.
3. `exports` brings each document, whether OTLP's, Tempo's or Jaeger's, to OTLP's form. `langfuse` and `console` do
   that for theirs, through `plain_spans`.
4. `spans` decodes a span into a `SpanRecord`, and encodes one for writing.

`locks` lets a reader tell a run in progress from one whose process died. The store takes those locks.
"""
