# Two filters that divide spans between them, so that agents' spans can go around a sampler of yours.
# docs/collector.md shows the pipelines.
processors:
  filter/keep_agent_spans:
    error_mode: ignore
    trace_conditions:
      - >-
        span.attributes["gen_ai.work.level"] == nil
        and span.attributes["gen_ai.operation.name"] == nil
        and span.attributes["openinference.span.kind"] == nil
        and span.trace_state["effectspan"] != "run"
  filter/drop_agent_spans:
    error_mode: ignore
    trace_conditions:
      - span.attributes["gen_ai.work.level"] != nil
      - span.attributes["gen_ai.operation.name"] != nil
      - span.attributes["openinference.span.kind"] != nil
      # effectspan.KeepRunsSampler marks a run, and every span under it inherits the mark.
      - span.trace_state["effectspan"] == "run"
