# Pushes the Collector's own metrics by OTLP, in place of serving them. Nothing else shows that a Collector which is not
# scraped is alive. Pass it after push.yaml.
service:
  telemetry:
    resource:
      # This becomes the label `job`, by which the rules know our Collectors from others.
      service.name: effectspan
    metrics:
      readers:
        - periodic:
            interval: 15000
            exporter:
              otlp:
                protocol: http/protobuf
                endpoint: ${env:EFFECTSPAN_PUSH_ENDPOINT:-http://127.0.0.1:9090/api/v1/otlp/v1/metrics}
