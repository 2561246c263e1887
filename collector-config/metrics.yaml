# Metrics from judged spans, served for Prometheus. To use it in a configuration of your own, pass it as another
# --config, and export judged spans that no sampler has seen to forward/gen_ai_work, as docs/collector.md shows.
connectors:
  forward/gen_ai_work:

  signal_to_metrics/gen_ai_work:
    error_mode: ignore
    spans:
      - name: gen_ai.work.runs
        description: Runs that were judged. A subrun is part of its run, and is not counted.
        unit: "{run}"
        conditions: ['span.attributes["gen_ai.work.level"] == "run"']
        attributes: &job_and_verdict
          - &name { key: gen_ai.work.name }
          - &environment { key: deployment.environment.name, optional: true }
          - &namespace { key: service.namespace, optional: true }
          - &resource { key: gen_ai.work.resource, optional: true }
          - &verdict { key: gen_ai.work.verdict }
        sum: &one_each { value: "1", monotonic: true }
      - name: gen_ai.work.subruns
        description: Subruns that were judged.
        unit: "{run}"
        conditions: ['span.attributes["gen_ai.work.level"] == "subrun"']
        attributes: *job_and_verdict
        sum: *one_each
      - name: gen_ai.work.tool_calls
        description: Tool calls that were judged.
        unit: "{call}"
        conditions: ['span.attributes["gen_ai.work.level"] == "tool"']
        attributes: *job_and_verdict
        sum: *one_each
      - name: gen_ai.work.effects
        description: Net effects of runs.
        unit: "{effect}"
        conditions: ['span.attributes["gen_ai.work.level"] == "run" and span.attributes["gen_ai.work.effect.count"] > 0']
        attributes: *job_and_verdict
        sum: { value: 'span.attributes["gen_ai.work.effect.count"]', monotonic: true }
      - name: gen_ai.work.working_runs
        description: Runs and subruns that had an effect.
        unit: "{run}"
        conditions: &had_effect ['span.attributes["gen_ai.work.level"] != "tool" and span.attributes["gen_ai.work.effect.count"] > 0']
        attributes: [*name, *environment, *namespace, *resource]
        sum: *one_each
      - name: gen_ai.work.idle_runs
        description: Good runs and subruns that had no effect.
        unit: "{run}"
        conditions: ['span.attributes["gen_ai.work.level"] != "tool" and span.attributes["gen_ai.work.effect.count"] == 0 and ContainsValue(["no_change", "verified"], span.attributes["gen_ai.work.verdict"])']
        attributes: [*name, *environment, *namespace, *resource]
        sum: *one_each
      # A gauge keeps a batch's last value. `ended` keeps them all, for transform/gen_ai_work_points to take the highest.
      - name: gen_ai.work.last_run.time
        description: When the job's last run or subrun with this verdict ended.
        unit: s
        conditions: ['span.attributes["gen_ai.work.level"] != "tool"']
        attributes: [*name, *environment, *namespace, *resource, *verdict, { key: ended }]
        gauge: &end_time { value: Double(span.end_time_unix_nano) / 1000000000.0 }
      - name: gen_ai.work.last_run.node_time
        description: When the job's last run or subrun ended, by its node's clock. Only where that clock is fast.
        unit: s
        conditions: ['span.attributes["gen_ai.work.level"] != "tool" and span.attributes["node_ended"] != nil']
        attributes: [*name, *environment, *namespace, *resource, { key: ended }]
        gauge: { value: 'Double(span.attributes["node_ended"]) / 1000000000.0' }
      - name: gen_ai.work.last_effect.time
        description: When the job's last run or subrun with an effect ended.
        unit: s
        conditions: *had_effect
        attributes: [*name, *environment, *namespace, *resource, { key: ended }]
        gauge: *end_time
      # A list can't be counted by its items, so each code has an entry.
      - &warnings
        name: gen_ai.work.warnings
        description: Warnings of runs. A subrun's are not counted.
        unit: "{warning}"
        sum: *one_each
        conditions: ['ContainsValue(span.attributes["gen_ai.work.warnings"], "missing_place")']
        attributes: [*name, *environment, *namespace, *resource, { key: gen_ai.work.warning.code, default_value: missing_place }]
      - <<: *warnings
        conditions: ['ContainsValue(span.attributes["gen_ai.work.warnings"], "far_less")']
        attributes: [*name, *environment, *namespace, *resource, { key: gen_ai.work.warning.code, default_value: far_less }]
      - <<: *warnings
        conditions: ['ContainsValue(span.attributes["gen_ai.work.warnings"], "nothing_changed")']
        attributes: [*name, *environment, *namespace, *resource, { key: gen_ai.work.warning.code, default_value: nothing_changed }]
      - <<: *warnings
        conditions: ['ContainsValue(span.attributes["gen_ai.work.warnings"], "reply_disagrees")']
        attributes: [*name, *environment, *namespace, *resource, { key: gen_ai.work.warning.code, default_value: reply_disagrees }]
      - <<: *warnings
        conditions: ['ContainsValue(span.attributes["gen_ai.work.warnings"], "repeated_write")']
        attributes: [*name, *environment, *namespace, *resource, { key: gen_ai.work.warning.code, default_value: repeated_write }]
      - <<: *warnings
        conditions: ['ContainsValue(span.attributes["gen_ai.work.warnings"], "write_not_kept")']
        attributes: [*name, *environment, *namespace, *resource, { key: gen_ai.work.warning.code, default_value: write_not_kept }]
      - <<: *warnings
        conditions: ['ContainsValue(span.attributes["gen_ai.work.warnings"], "emptied")']
        attributes: [*name, *environment, *namespace, *resource, { key: gen_ai.work.warning.code, default_value: emptied }]
      - <<: *warnings
        conditions: ['ContainsValue(span.attributes["gen_ai.work.warnings"], "muted_test")']
        attributes: [*name, *environment, *namespace, *resource, { key: gen_ai.work.warning.code, default_value: muted_test }]
      - <<: *warnings
        conditions: ['ContainsValue(span.attributes["gen_ai.work.warnings"], "unbacked_claim")']
        attributes: [*name, *environment, *namespace, *resource, { key: gen_ai.work.warning.code, default_value: unbacked_claim }]
      - <<: *warnings
        conditions: ['ContainsValue(span.attributes["gen_ai.work.warnings"], "harness_only")']
        attributes: [*name, *environment, *namespace, *resource, { key: gen_ai.work.warning.code, default_value: harness_only }]

  # A counter that is born at 1 never increases, so a page can't rest on one. Each flagged run gets a series of its own.
  signal_to_metrics/gen_ai_work_flagged:
    error_mode: ignore
    spans:
      - name: gen_ai.work.flagged_run
        description: When a flagged run or subrun ended. One short-lived series for each.
        unit: s
        conditions: ['span.attributes["gen_ai.work.level"] != "tool" and span.attributes["gen_ai.work.flagged"] == true']
        attributes:
          - *name
          - *environment
          - *namespace
          - *resource
          - *verdict
          - key: gen_ai.work.level
          - key: gen_ai.work.trace_id
          - key: gen_ai.work.expected
          - { key: gen_ai.work.explanation, optional: true }
          - { key: gen_ai.work.host, optional: true }
          - { key: gen_ai.work.test_run, optional: true }
        gauge: *end_time

  forward/gen_ai_work_counted:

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
          - keep_matching_keys(span.attributes, "^gen_ai\\.work\\.(level|name|verdict|flagged|effect\\.count|check\\.names|explanation|warnings|test_run)\\z")
          - set(span.attributes["gen_ai.work.verdict"], "unknown") where not ContainsValue(["verified", "changed", "no_change", "zero_effect", "contradicted", "forbidden_effect", "stopped_short", "incomplete", "failed", "paused"], span.attributes["gen_ai.work.verdict"])
          - delete_key(span.attributes, "gen_ai.work.effect.count") where not IsInt(span.attributes["gen_ai.work.effect.count"])
          - delete_key(span.attributes, "gen_ai.work.explanation") where not IsString(span.attributes["gen_ai.work.explanation"])
          - delete_key(span.attributes, "gen_ai.work.test_run") where span.attributes["gen_ai.work.test_run"] != true
          - set(span.attributes["gen_ai.work.warnings"], []) where span.attributes["gen_ai.work.level"] != "run" or not IsList(span.attributes["gen_ai.work.warnings"])
          # A node's clock may be wrong, so a run ends when it arrives. One that is plainly older was held up, or replayed.
          # A fast node's cron starts its runs early, so its time is kept too: as the end itself, if it is nearly right.
          - set(span.end_time, Now()) where span.end_time > Now() - Duration("90s") and span.end_time < Now()
          - set(span.attributes["node_ended"], span.end_time_unix_nano) where span.end_time > Now() + Duration("30s") and span.end_time < Now() + Duration("1h")
          - set(span.end_time, Now()) where span.end_time_unix_nano <= 0 or span.end_time > Now() + Duration("30s")
          - set(span.attributes["ended"], span.end_time_unix_nano)
      - context: span
        conditions: ['span.attributes["gen_ai.work.flagged"] == true']
        statements:
          - set(span.attributes["gen_ai.work.trace_id"], span.trace_id.string)
          - set(span.attributes["gen_ai.work.expected"], "an effect")
          - set(span.attributes["gen_ai.work.expected"], Concat(span.attributes["gen_ai.work.check.names"], ", ")) where IsList(span.attributes["gen_ai.work.check.names"]) and Len(span.attributes["gen_ai.work.check.names"]) > 0
          - set(span.attributes["gen_ai.work.expected"], "no forbidden change") where span.attributes["gen_ai.work.verdict"] == "forbidden_effect"
          - set(span.attributes["gen_ai.work.host"], resource.attributes["host.name"]) where IsString(resource.attributes["host.name"])
          - set(span.attributes["gen_ai.work.host"], resource.attributes["k8s.pod.name"]) where IsString(resource.attributes["k8s.pod.name"])
      # The job's place. Rules have to name their labels, so the attributes that the user lists share one.
      - context: span
        statements:
          - set(span.attributes["deployment.environment.name"], resource.attributes["deployment.environment"]) where IsString(resource.attributes["deployment.environment"])
          - set(span.attributes["deployment.environment.name"], resource.attributes["deployment.environment.name"]) where IsString(resource.attributes["deployment.environment.name"])
          - set(span.attributes["service.namespace"], resource.attributes["service.namespace"]) where IsString(resource.attributes["service.namespace"])
          - set(span.cache["listed"], resource.attributes)
          - keep_matching_keys(span.cache["listed"], "^(${env:EFFECTSPAN_RESOURCE_LABELS:-})\\z")
          - set(span.attributes["gen_ai.work.resource"], ToKeyValueString(span.cache["listed"], "=", ",", true))
          - delete_key(span.attributes, "deployment.environment.name") where span.attributes["deployment.environment.name"] == ""
          - delete_key(span.attributes, "service.namespace") where span.attributes["service.namespace"] == ""
          - delete_key(span.attributes, "gen_ai.work.resource") where span.attributes["gen_ai.work.resource"] == ""
          - truncate_all(span.attributes, 2048)
          - replace_all_patterns(span.attributes, "value", "\\n", "\\n")
          - replace_all_patterns(span.attributes, "value", "[[:cntrl:]\\x{FFFD}]", "\uFFFD")
      # A cron job is a new process each time. Without its resource, its runs add up in one series.
      - context: resource
        statements:
          - keep_keys(resource.attributes, [])

  # A test run pages, and is counted nowhere.
  filter/gen_ai_work_test_runs:
    error_mode: ignore
    trace_conditions:
      - span.attributes["gen_ai.work.test_run"] == true

  # Each batch gives a series one point, and batches come one after another. delta_to_cumulative and a store that
  # metrics are pushed to both drop a point that is not later than the last.
  batch/gen_ai_work:
  transform/gen_ai_work_points:
    error_mode: ignore
    metric_statements:
      - context: datapoint
        statements:
          - set(datapoint.start_time, Now()) where metric.type == METRIC_DATA_TYPE_SUM
          - set(datapoint.time, Now()) where metric.type == METRIC_DATA_TYPE_SUM
          - delete_key(datapoint.attributes, "ended")
      - context: metric
        statements:
          - aggregate_on_attributes("max") where metric.type == METRIC_DATA_TYPE_GAUGE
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
  # The Prometheus exporter keeps a gauge's newest point, so a run that arrives late can't hide a later one.
  transform/gen_ai_work_newest:
    error_mode: ignore
    metric_statements:
      - set(datapoint.time_unix_nano, Int(datapoint.value_double * 1000000000.0)) where metric.type == METRIC_DATA_TYPE_GAUGE

  # For a pipeline that receives the SDK's metrics. These are made from spans here, and would be counted twice.
  filter/gen_ai_work_sdk_counters:
    error_mode: ignore
    metric_conditions:
      - scope.name == "effectspan" and ContainsValue(["gen_ai.work.runs", "gen_ai.work.tool_calls", "gen_ai.work.effects", "gen_ai.work.warnings"], metric.name)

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
      processors: [filter/gen_ai_work_judged, transform/gen_ai_work_labels, batch/gen_ai_work]
      exporters: [forward/gen_ai_work_counted, signal_to_metrics/gen_ai_work_flagged]
    traces/gen_ai_work_counted:
      receivers: [forward/gen_ai_work_counted]
      processors: [filter/gen_ai_work_test_runs]
      exporters: [signal_to_metrics/gen_ai_work]
    metrics/gen_ai_work:
      receivers: [signal_to_metrics/gen_ai_work]
      processors: [transform/gen_ai_work_points, delta_to_cumulative/gen_ai_work, transform/gen_ai_work_collector_id, transform/gen_ai_work_newest]
      exporters: [prometheus/gen_ai_work]
    metrics/gen_ai_work_flagged:
      receivers: [signal_to_metrics/gen_ai_work_flagged]
      exporters: [prometheus/gen_ai_work_recent]
