# Keeps agents' spans and samples the rest. Pass it as a last --config, after collector.yaml.
# For a pipeline of your own, which may sample by tail, see agent-spans.yaml.
processors:
  transform/keep_agents:
    error_mode: ignore
    trace_statements:
      - context: span
        conditions:
          - span.attributes["gen_ai.work.level"] != nil
          - span.attributes["gen_ai.operation.name"] != nil
          - span.attributes["openinference.span.kind"] != nil
          # effectspan.KeepRunsSampler marks a run, and every span under it inherits the mark.
          - span.trace_state["effectspan"] == "run"
        statements:
          - set(span.attributes["sampling.priority"], 1)
  probabilistic_sampler:
    sampling_percentage: ${env:EFFECTSPAN_SAMPLING_PERCENTAGE:-10}

service:
  pipelines:
    traces/export:
      processors: [transform/keep_agents, probabilistic_sampler]
