# A complete Collector, of stock components:
#   otelcol-contrib --config verdict.yaml --config metrics.yaml --config collector.yaml
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:EFFECTSPAN_LISTEN_HOST:-127.0.0.1}:${env:EFFECTSPAN_OTLP_GRPC_PORT:-4317}
      http:
        endpoint: ${env:EFFECTSPAN_LISTEN_HOST:-127.0.0.1}:${env:EFFECTSPAN_OTLP_HTTP_PORT:-4318}

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: ${env:EFFECTSPAN_MEMORY_LIMIT_MIB:-512}

connectors:
  forward/export:

exporters:
  # There is no batch processor on the way here, so a span is acknowledged only once it is on disk.
  otlp_grpc/traces:
    endpoint: ${env:EFFECTSPAN_TRACES_ENDPOINT:-127.0.0.1:14317}
    tls:
      insecure: ${env:EFFECTSPAN_TRACES_INSECURE:-true}
    sending_queue:
      storage: file_storage
      queue_size: 10000
    retry_on_failure:
      max_elapsed_time: 0s
  nop:

extensions:
  file_storage:
    directory: ${env:EFFECTSPAN_QUEUE_DIR:-/var/lib/otelcol/queue}
    create_directory: true
    fsync: true

service:
  extensions: [file_storage]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:EFFECTSPAN_LISTEN_HOST:-127.0.0.1}
                port: ${env:EFFECTSPAN_TELEMETRY_PORT:-8888}
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, transform/gen_ai_work]
      exporters: [forward/gen_ai_work, forward/export]
    # Sampling belongs here, after the metrics: see sampling.yaml.
    traces/export:
      receivers: [forward/export]
      exporters: [otlp_grpc/traces]
    metrics:
      receivers: [otlp]
      processors: [memory_limiter, filter/gen_ai_work_sdk_counters]
      exporters: [prometheus/gen_ai_work_recent]
    # Accepted, so that an SDK that sends events sees no errors. Name your log store's exporter here to keep them.
    logs:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [nop]
