# Metrics from judged spans, served for Prometheus. To use it in a configuration of your own, pass it as another
# --config, and add forward/gen_ai_work to the exporters of the unsampled traces pipeline that has transform/gen_ai_work.
connectors:
  forward/gen_ai_work:

  signal_to_metrics/gen_ai_work:
    error_mode: ignore
    spans:
      - name: gen_ai.work.runs
        description: Runs that were judged. A subrun is part of its run, and is not counted.
        unit: "{run}"
        conditions: ['span.attributes["gen_ai.work.level"] == "run"']
        attributes: &name_and_verdict [{ key: gen_ai.work.name }, { key: gen_ai.work.verdict }]
        sum: &one_each { value: "1", monotonic: true }
      - name: gen_ai.work.subruns
        description: Subruns that were judged.
        unit: "{run}"
        conditions: ['span.attributes["gen_ai.work.level"] == "subrun"']
        attributes: *name_and_verdict
        sum: *one_each
      - name: gen_ai.work.tool_calls
        description: Tool calls that were judged.
        unit: "{call}"
        conditions: ['span.attributes["gen_ai.work.level"] == "tool"']
        attributes: *name_and_verdict
        sum: *one_each
      - name: gen_ai.work.effects
        description: Net effects of runs.
        unit: "{effect}"
        conditions: ['span.attributes["gen_ai.work.level"] == "run" and span.attributes["gen_ai.work.effect.count"] > 0']
        attributes: *name_and_verdict
        sum: { value: 'span.attributes["gen_ai.work.effect.count"]', monotonic: true }
      - name: gen_ai.work.last_run.time
        description: When the job's last run or subrun with this verdict ended.
        unit: s
        conditions: ['span.attributes["gen_ai.work.level"] != "tool"']
        attributes: [{ key: gen_ai.work.name }, { key: gen_ai.work.verdict }, { key: ended }]
        gauge: &end_time { value: Double(span.end_time_unix_nano) / 1000000000.0 }
      - name: gen_ai.work.last_effect.time
        description: When the job's last run or subrun with an effect ended.
        unit: s
        conditions: ['span.attributes["gen_ai.work.level"] != "tool" and span.attributes["gen_ai.work.effect.count"] > 0']
        attributes: [{ key: gen_ai.work.name }, { key: ended }]
        gauge: *end_time

  # A counter that is born at 1 never increases, so a page can't rest on one. Each flagged run gets a series of its own.
  signal_to_metrics/gen_ai_work_flagged:
    error_mode: ignore
    spans:
      - name: gen_ai.work.flagged_run
        description: When a flagged run or subrun ended. One short-lived series for each.
        unit: s
        conditions: ['span.attributes["gen_ai.work.level"] != "tool" and span.attributes["gen_ai.work.flagged"] == true']
        attributes:
          - key: gen_ai.work.name
          - key: gen_ai.work.verdict
          - key: gen_ai.work.trace_id
          - key: gen_ai.work.expected
          - { key: gen_ai.work.explanation, optional: true }
        gauge: *end_time

processors:
  filter/gen_ai_work_judged:
    error_mode: ignore
    trace_conditions:
      - not ContainsValue(["run", "subrun", "tool"], span.attributes["gen_ai.work.level"])

  # This works on a copy of the spans. Labels become bounded, single lines of text, whoever sent them.
  transform/gen_ai_work_labels:
    error_mode: ignore
    trace_statements:
      - context: span
        statements:
          - set(span.cache["name"], "unnamed")
          - set(span.cache["name"], resource.attributes["service.name"]) where IsString(resource.attributes["service.name"])
          - set(span.cache["name"], span.attributes["gen_ai.agent.name"]) where IsString(span.attributes["gen_ai.agent.name"])
          - set(span.cache["name"], span.attributes["gen_ai.tool.name"]) where IsString(span.attributes["gen_ai.tool.name"])
          - set(span.attributes["gen_ai.work.name"], span.cache["name"]) where not IsString(span.attributes["gen_ai.work.name"]) or span.attributes["gen_ai.work.name"] == ""
          - set(span.attributes["gen_ai.work.verdict"], "unknown") where not ContainsValue(["verified", "changed", "no_change", "zero_effect", "contradicted", "forbidden_effect", "stopped_short", "incomplete", "failed", "paused"], span.attributes["gen_ai.work.verdict"])
          - delete_key(span.attributes, "gen_ai.work.effect.count") where not IsInt(span.attributes["gen_ai.work.effect.count"])
          - delete_key(span.attributes, "gen_ai.work.explanation") where not IsString(span.attributes["gen_ai.work.explanation"])
          # One span from a clock that is far ahead would silence the dead man's switch until then.
          - set(span.end_time, Now()) where span.end_time_unix_nano <= 0 or span.end_time > Now() + Duration("1h")
      - context: span
        conditions: ['span.attributes["gen_ai.work.flagged"] == true']
        statements:
          - set(span.attributes["gen_ai.work.trace_id"], span.trace_id.string)
          - set(span.attributes["gen_ai.work.expected"], "an effect")
          - set(span.attributes["gen_ai.work.expected"], Concat(span.attributes["gen_ai.work.check.names"], ", ")) where IsList(span.attributes["gen_ai.work.check.names"]) and Len(span.attributes["gen_ai.work.check.names"]) > 0
          - set(span.attributes["gen_ai.work.expected"], "no forbidden change") where span.attributes["gen_ai.work.verdict"] == "forbidden_effect"
      - context: span
        statements:
          - keep_matching_keys(span.attributes, "^gen_ai\\.work\\.(level|name|verdict|flagged|effect\\.count|trace_id|expected|explanation)\\z")
          - set(span.attributes["ended"], span.end_time_unix_nano)
          - truncate_all(span.attributes, 2048)
          - replace_all_patterns(span.attributes, "value", "\\n", "\\n")
          - replace_all_patterns(span.attributes, "value", "[[:cntrl:]\\x{FFFD}]", "\uFFFD")
      # A cron job is a new process each time. Without its resource, its runs add up in one series.
      - context: resource
        statements:
          - keep_keys(resource.attributes, [])

  # delta_to_cumulative drops a point that is older than the last one, as those of concurrent requests can be.
  # batch hands them on from one goroutine, and they are stamped after it.
  batch/gen_ai_work:
  transform/gen_ai_work_points:
    error_mode: ignore
    metric_statements:
      - set(datapoint.start_time, Now())
      - set(datapoint.time, Now())
      # The exporter keeps a gauge's newest point, so a run that arrives late can't hide a later one.
      - set(datapoint.time_unix_nano, datapoint.attributes["ended"]) where metric.type == METRIC_DATA_TYPE_GAUGE
      - delete_key(datapoint.attributes, "ended")
  delta_to_cumulative/gen_ai_work:
    max_stale: 8760h
    max_streams: 100000
  # Each start of a Collector begins new counters, so a restart can't be mistaken for a count that stood still.
  # The instance id is not enough: it can be set to a pod's name, or removed.
  transform/gen_ai_work_collector_id:
    error_mode: ignore
    metric_statements:
      - set(datapoint.attributes["gen_ai.work.collector_id"], "collector")
      - set(datapoint.attributes["gen_ai.work.collector_id"], resource.attributes["signal_to_metrics.service.instance.id"]) where IsString(resource.attributes["signal_to_metrics.service.instance.id"])
      - set(datapoint.attributes["gen_ai.work.collector_id"], Concat([datapoint.attributes["gen_ai.work.collector_id"], datapoint.start_time_unix_nano], "@")) where metric.type == METRIC_DATA_TYPE_SUM

  # For a pipeline that receives the SDK's metrics. These three are made from spans here, and would be counted twice.
  filter/gen_ai_work_sdk_counters:
    error_mode: ignore
    metric_conditions:
      - scope.name == "effectspan" and ContainsValue(["gen_ai.work.runs", "gen_ai.work.tool_calls", "gen_ai.work.effects"], metric.name)

exporters:
  prometheus/gen_ai_work:
    endpoint: ${env:EFFECTSPAN_LISTEN_HOST:-127.0.0.1}:${env:EFFECTSPAN_METRICS_PORT:-8889}
    metric_expiration: 8760h
    translation_strategy: UnderscoreEscapingWithSuffixes
    without_scope_info: true
  prometheus/gen_ai_work_recent:
    endpoint: ${env:EFFECTSPAN_LISTEN_HOST:-127.0.0.1}:${env:EFFECTSPAN_RECENT_METRICS_PORT:-8890}
    metric_expiration: 30m
    translation_strategy: UnderscoreEscapingWithSuffixes
    without_scope_info: true

service:
  pipelines:
    traces/gen_ai_work:
      receivers: [forward/gen_ai_work]
      processors: [filter/gen_ai_work_judged, transform/gen_ai_work_labels]
      exporters: [signal_to_metrics/gen_ai_work, signal_to_metrics/gen_ai_work_flagged]
    metrics/gen_ai_work:
      receivers: [signal_to_metrics/gen_ai_work]
      processors: [batch/gen_ai_work, transform/gen_ai_work_points, delta_to_cumulative/gen_ai_work, transform/gen_ai_work_collector_id]
      exporters: [prometheus/gen_ai_work]
    metrics/gen_ai_work_flagged:
      receivers: [signal_to_metrics/gen_ai_work_flagged]
      exporters: [prometheus/gen_ai_work_recent]
