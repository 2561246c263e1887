# The tier in front of the replicas. It keeps no state, so run as many as you like. Pass one route after it:
#   otelcol-contrib --config gateway.yaml --config load-balancing.yaml
#   otelcol-contrib --config gateway.yaml --config kafka-producer.yaml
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

exporters:
  nop:

service:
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
      processors: [memory_limiter]
    # Accepted, so that an SDK sees no errors. The replicas make the metrics of runs from spans.
    # Name your own exporters here to keep other metrics, and logs.
    metrics:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [nop]
    logs:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [nop]
