# Jaeger 2 for compose.yaml. It keeps traces in memory only.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:JAEGER_LISTEN_HOST:-127.0.0.1}:${env:JAEGER_OTLP_PORT:-14317}

exporters:
  jaeger_storage_exporter:
    trace_storage: memory

extensions:
  jaeger_storage:
    backends:
      memory:
        memory:
          max_traces: 100000
  jaeger_query:
    storage:
      traces: memory
    ui:
      config_file: ${env:JAEGER_UI_CONFIG:-ui.json}
    http:
      endpoint: ${env:JAEGER_LISTEN_HOST:-127.0.0.1}:${env:JAEGER_UI_PORT:-16686}
    grpc:
      endpoint: ${env:JAEGER_LISTEN_HOST:-127.0.0.1}:${env:JAEGER_QUERY_GRPC_PORT:-16685}

service:
  extensions: [jaeger_storage, jaeger_query]
  telemetry:
    metrics:
      level: none
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [jaeger_storage_exporter]
