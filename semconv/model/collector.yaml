file_format: definition/2
attributes:
  - key: gen_ai.work.trace_id
    type: string
    brief: The trace of a flagged run, in hex. A label that the Collector makes, and not on spans.
    examples: [4bf92f3577b34da6a3ce929d0e0e4736]
    stability: development

  - key: gen_ai.work.expected
    type: string
    brief: What a flagged run had to do, for the page. A label that the Collector makes, and not on spans.
    examples: [out/report.md, an effect]
    stability: development

  - key: gen_ai.work.resource
    type: string
    brief: >
      The resource attributes that the Collector was told to keep, as sorted `key=value` pairs. A label that it puts on
      all of its metrics, beside `deployment.environment.name` and `service.namespace`, and not on spans.
    examples: ["k8s.cluster.name=eu-1,team=data"]
    stability: development

  - key: gen_ai.work.host
    type: string
    brief: The `k8s.pod.name` of a flagged run, or else its `host.name`. A label that the Collector makes, and not on spans.
    examples: [nightly-report-29381400-x7k2p]
    stability: development

  - key: gen_ai.work.collector_id
    type: string
    brief: >
      The Collector process that made the metric, and on counters its start time after an `@`. A label on all of its
      metrics but `flagged_run`, and not on spans.
    examples: [627cc493-f310-47de-96bd-71410b7dec09]
    stability: development

metrics:
  - name: gen_ai.work.subruns
    instrument: counter
    unit: "{run}"
    brief: Subruns that were judged. Made by the Collector.
    stability: development
    attributes:
      - ref_group: attributes.gen_ai.work.metric
      - { ref: gen_ai.work.collector_id, requirement_level: required }
      - { ref: gen_ai.work.resource, requirement_level: opt_in }

  - name: gen_ai.work.working_runs
    instrument: counter
    unit: "{run}"
    brief: Runs and subruns that had an effect. Made by the Collector.
    stability: development
    attributes:
      - { ref: gen_ai.work.name, requirement_level: required }
      - { ref: gen_ai.work.collector_id, requirement_level: required }
      - { ref: gen_ai.work.resource, requirement_level: opt_in }

  - name: gen_ai.work.idle_runs
    instrument: counter
    unit: "{run}"
    brief: Runs and subruns that were `no_change` or `verified`, with no effect. Made by the Collector.
    stability: development
    attributes:
      - { ref: gen_ai.work.name, requirement_level: required }
      - { ref: gen_ai.work.collector_id, requirement_level: required }
      - { ref: gen_ai.work.resource, requirement_level: opt_in }

  - name: gen_ai.work.flagged_run
    instrument: gauge
    unit: s
    brief: >
      One short-lived series for each flagged run or subrun. Its value is when that ended, in seconds since the epoch.
      Made by the Collector.
    stability: development
    attributes:
      - ref_group: attributes.gen_ai.work.metric
      - { ref: gen_ai.work.level, requirement_level: required }
      - { ref: gen_ai.work.trace_id, requirement_level: required }
      - { ref: gen_ai.work.expected, requirement_level: required }
      - { ref: gen_ai.work.explanation, requirement_level: recommended }
      - { ref: gen_ai.work.host, requirement_level: recommended }
      - { ref: gen_ai.work.resource, requirement_level: opt_in }
      - { ref: gen_ai.work.test_run, requirement_level: { conditionally_required: On a test run. } }

  - name: gen_ai.work.last_run.time
    instrument: gauge
    unit: s
    brief: When the job's last run or subrun with this verdict ended, in seconds since the epoch. Made by the Collector.
    stability: development
    attributes:
      - ref_group: attributes.gen_ai.work.metric
      - { ref: gen_ai.work.collector_id, requirement_level: required }
      - { ref: gen_ai.work.resource, requirement_level: opt_in }

  - name: gen_ai.work.last_run.node_time
    instrument: gauge
    unit: s
    brief: >
      When the job's last run or subrun ended by its node's clock, in seconds since the epoch, if that clock was from
      30 seconds to an hour ahead. Made by the Collector.
    stability: development
    attributes:
      - { ref: gen_ai.work.name, requirement_level: required }
      - { ref: gen_ai.work.collector_id, requirement_level: required }
      - { ref: gen_ai.work.resource, requirement_level: opt_in }

  - name: gen_ai.work.last_effect.time
    instrument: gauge
    unit: s
    brief: When the job's last run or subrun with an effect ended, in seconds since the epoch. Made by the Collector.
    stability: development
    attributes:
      - { ref: gen_ai.work.name, requirement_level: required }
      - { ref: gen_ai.work.collector_id, requirement_level: required }
      - { ref: gen_ai.work.resource, requirement_level: opt_in }
