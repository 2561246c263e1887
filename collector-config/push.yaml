# Pushes the metrics of metrics.yaml, which then need no scraping. Pass it after that file. For remote write:
#   EFFECTSPAN_PUSH_EXPORTER=prometheus_remote_write EFFECTSPAN_PUSH_ENDPOINT=http://prometheus:9090/api/v1/write
processors:
  # A counter is pushed only when it changes, and the rules remember it for a day. One that has been still for half of
  # that begins a new series, so it is never counted twice.
  delta_to_cumulative/gen_ai_work:
    max_stale: 12h

# Each has one sender, which keeps a series' points in order.
exporters:
  otlp_http/gen_ai_work:
    metrics_endpoint: &endpoint ${env:EFFECTSPAN_PUSH_ENDPOINT:-http://127.0.0.1:9090/api/v1/otlp/v1/metrics}
    sending_queue:
      num_consumers: 1
    retry_on_failure: &retry
      max_elapsed_time: 10m
  prometheus_remote_write/gen_ai_work:
    endpoint: *endpoint
    remote_write_queue:
      num_consumers: 1
    retry_on_failure: *retry
    timeout: 10m # of a request with all its retries
    target_info:
      enabled: false

service:
  pipelines:
    metrics/gen_ai_work:
      processors: [transform/gen_ai_work_points, delta_to_cumulative/gen_ai_work, transform/gen_ai_work_collector_id]
      exporters: &push ["${env:EFFECTSPAN_PUSH_EXPORTER:-otlp_http}/gen_ai_work"]
    metrics/gen_ai_work_flagged:
      exporters: *push
