# Adds the optional gen_ai_work processor, which needs the Collector that `make collector` builds:
#   build/otelcol --config verdict.yaml --config metrics.yaml --config collector.yaml --config processor.yaml
processors:
  gen_ai_work:
    grace_period: ${env:EFFECTSPAN_GRACE_PERIOD:-30s}
    storage: file_storage

service:
  pipelines:
    traces:
      # It comes first, so that the metrics and the pages are made from its verdicts.
      processors: [memory_limiter, gen_ai_work, transform/gen_ai_work]
